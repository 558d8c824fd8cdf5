"""How often a loop's body would run. It is played only for the items that differ and can be known."""

import re
from collections.abc import Sequence

from handrail.effects.braces import LONG_RANGE
from handrail.effects.model import Effect, Run
from handrail.shell import syntax

_NUMBER = r"(-?\d{1,18})"
_RANGE = re.compile(rf"\{{{_NUMBER}\.\.{_NUMBER}(?:\.\.-?(\d{{1,18}}))?\}}")
_COUNTER = re.compile(rf"\s*\w+\s*=\s*{_NUMBER}\s*;\s*\w+\s*([<>]=?)\s*{_NUMBER}\s*;\s*[\w+-]+\s*")


def left_out_of_ranges(words: Sequence[syntax.Word]) -> int:
    """Brace expansion yields only the ends of a long range, and takes no step."""
    missing = 0
    for part in (part for word in words for part in word.parts):
        if isinstance(part, syntax.Literal) and not part.quoted and (found := _RANGE.search(part.text)):
            span = abs(int(found[2]) - int(found[1]))
            missing += span // (int(found[3] or 1) or 1) + 1 - (2 if span >= LONG_RANGE else span + 1)
    return missing


def length_of_seq(effects: Sequence[Effect]) -> int:
    """How many numbers the last `seq` among these prints; 0 if there is none."""
    runs = [effect.words for effect in effects if isinstance(effect, Run) and effect.words[:1] == ("seq",)]
    numbers = [int(word) for word in (runs[-1] if runs else ()) if re.fullmatch(_NUMBER, word)]
    if not 0 < len(numbers) <= 3:
        return 0
    first, step = numbers[0] if numbers[1:] else 1, numbers[1] if numbers[2:] else 1
    return max((numbers[-1] - first) // (step or 1) + 1, 0)


def passes_of_counter(header: str) -> int:
    """For `for ((i = 0; i < 20; i++))`; 0 for any other form."""
    found = _COUNTER.fullmatch(header)
    return abs(int(found[3]) - int(found[1])) + found[2].endswith("=") if found else 0
