"""Compiles the user's regular expressions."""

import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

SECONDS_PER_PATTERN = 0.25
SECONDS_PER_LIST = 1.0  # the user's patterns come first in each list, so a project's cannot starve them

_MAX_LENGTH = 1000
_MAX_EXPANSION = 10_000
_REPEAT = re.compile(r"(\)?)(?:\{(\d+)|\+)")


@lru_cache(maxsize=2000)
def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    """Raises ValueError, saying what is wrong."""
    import regex  # slow to load, and most users have no patterns

    if len(pattern) > _MAX_LENGTH or "\n" in pattern:
        raise ValueError(f"it must be one line of at most {_MAX_LENGTH} characters")
    if _expansion(pattern) > _MAX_EXPANSION:
        raise ValueError("its repeat counts are too large")
    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError, KeyError) as error:
        raise ValueError(str(error)) from error


@lru_cache(maxsize=100)
def compile_own_pattern(pattern: str) -> "regex.Pattern[str]":
    """For the rule data, whose patterns are tried beside the user's."""
    import regex

    return regex.compile(pattern, regex.IGNORECASE)


def _expansion(pattern: str) -> int:
    """Compiling unrolls repeats and has no timeout. This bounds the copies, as if all groups were nested."""
    repeats = [(group, int(count or 1) + 1) for group, count in _REPEAT.findall("".join(pattern.split()))]
    largest = max((copies for group, copies in repeats if not group), default=1)
    return largest * math.prod(copies for group, copies in repeats if group)
