"""Text that remembers where it came from."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence


class Source:
    """A text, or an excerpt of one with some characters taken out."""

    __slots__ = ("_shifts", "_starts", "parent", "text")

    def __init__(
        self,
        text: str,
        parent: Source | None = None,
        starts: Sequence[int] = (0,),
        shifts: Sequence[int] = (0,),
    ) -> None:
        self.text = text
        self.parent = parent
        # Each unbroken piece starts at `starts[n]` here, and `shifts[n]` later in the parent.
        self._starts = starts
        self._shifts = shifts

    def excerpt(self, start: int, end: int, without: re.Pattern[str] | None = None) -> Source:
        """The text between two offsets, less whatever the first group of `without` matches."""
        text = self.text[start:end]
        pieces, starts, shifts = [], [0], [start]
        kept = removed = 0
        for match in without.finditer(text) if without else ():
            if match.lastindex:
                pieces.append(text[kept : match.start(1)])
                kept = match.end(1)
                removed += len(match[1])
                starts.append(kept - removed)
                shifts.append(start + removed)
        pieces.append(text[kept:])
        return Source("".join(pieces), self, starts, shifts)

    def to_parent(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._starts, offset) - 1]

    def from_parent(self, offset: int) -> int:
        """The inverse of `to_parent`. A character that was taken out maps to the next one kept."""
        starts, shifts = self._starts, self._shifts
        piece = bisect_right(range(len(starts)), offset, key=lambda n: starts[n] + shifts[n]) - 1
        following = starts[piece + 1] if piece + 1 < len(starts) else len(self.text)
        return min(offset - shifts[piece], following)

    def to_outermost(self, offset: int) -> int:
        source = self
        while source.parent:
            offset = source.to_parent(offset)
            source = source.parent
        return offset
