"""Turns the model's ratings of words into spans."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from handrail.rules.personal import personal_rules
from handrail.scan.hits import Sensitive
from handrail.scan.personal.features import KINDS
from handrail.scan.personal.words import STAND_INS, Word

Rated = tuple[Word, list[float]]

# A span needs one word that the model is sure of, and then takes in doubtful neighbours:
# half a name hidden is a name given away.
_SURE = 0.7
_SURE_OF_ONE_WORD = 0.8
_SURE_OF_A_NAMESAKE = 0.98
_POSSIBLE = 0.25
_FOUND_ALREADY = frozenset(STAND_INS.values())
_IDENTIFIER_BEFORE = re.compile(r"(?:(?<!\\)\w|[$`]|\w[_\\]|[a-z]{2}\.|(?<![^\W\d])/|\b[a-z]+/)\Z")
_IDENTIFIER_AFTER = re.compile(r"[^\W_]|_\w|`|\(\)|\.[a-z]{2}|/[a-z]|=|::|['\u2019]t\b")


def find_spans(text: str, rated: Iterable[Rated]) -> Iterator[Sensitive]:
    for is_possible, run in groupby(rated, _is_possible):
        if not is_possible:
            continue
        for part in _parts(list(run)):
            words = [word for word, _ in part if word[2][0].isalnum()]
            if not words or min(chances[0] for _, chances in part) > 1 - _certainty_needed(words):
                continue
            kind = KINDS[max(range(1, len(KINDS)), key=lambda at: sum(chances[at] for _, chances in part))]
            start, end = words[0][0], words[-1][1]
            if kind == "ADDRESS":
                start -= text[start - 1 : start] == "#"
                end += text[end : end + 1] == ")" and text.count("(", start, end) > text.count(
                    ")", start, end
                )
            elif end - start < 2 or (len(words) == 1 and _is_in_identifier(text, start, end)):
                continue
            yield Sensitive(start, end, kind)


def _certainty_needed(words: list[Word]) -> float:
    if len(words) > 1:
        return _SURE
    is_namesake = words[0][2].lower() in personal_rules().namesakes.split()
    return _SURE_OF_A_NAMESAKE if is_namesake else _SURE_OF_ONE_WORD


def _is_possible(rated: Rated) -> bool:
    return rated[1][0] < 1 - _POSSIBLE and rated[0][2] not in _FOUND_ALREADY


def _parts(run: list[Rated]) -> Iterator[list[Rated]]:
    """Splits a run where a name gives way to an address, but only at a comma or a line's end."""
    part: list[Rated] = []
    for _, group in groupby(run, lambda rated: rated[1][1] > rated[1][2] + rated[1][3]):
        words = list(group)
        if part and {part[-1][0][2], words[0][0][2]} & {",", "\n"}:
            yield part
            part = []
        part += words
    yield part


def _is_in_identifier(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 16) : start]
    is_handle = before.endswith("@") and text[start].islower()
    return is_handle or bool(_IDENTIFIER_BEFORE.search(before) or _IDENTIFIER_AFTER.match(text, end))
