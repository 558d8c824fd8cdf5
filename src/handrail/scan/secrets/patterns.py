"""Compiling all the patterns takes longer than most scans, so each is compiled when it is first needed."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def ending_at(pattern: str, text: str, end: int, reach: int) -> re.Match[str] | None:
    """The longest match that ends at `end` and starts at most `reach` characters before it."""
    return compiled(rf"(?:{pattern})\Z").search(text, max(0, end - reach), end)
