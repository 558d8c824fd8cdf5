"""What the layers find, before it is weighed."""

from bisect import bisect_left
from collections.abc import Iterable
from enum import IntEnum

from msgspec import Struct

Span = tuple[int, int]

CLASSIFIER = "injection/classifier"
SECOND_OPINION = "injection/second-opinion"
HIDDEN_CHARACTERS = "injection/hidden-characters"
HIDDEN_MARKUP = "injection/hidden-markup"
DISGUISED = "injection/disguised-letters"
ENCODED = "injection/encoded"
DANGEROUS_COMMAND = "injection/dangerous-command"


class Weight(IntEnum):
    """A passage is flagged when its different signals add up to TELLING."""

    FAINT = 1  # common in ordinary text; it only ever adds to something stronger
    SUGGESTIVE = 2
    TELLING = 3
    CONCLUSIVE = 4  # it has no innocent reading


class Evidence(Struct, frozen=True, order=True):
    start: int
    end: int
    rule: str
    weight: Weight
    corroborates: bool = False  # together with a strong score it makes a hit sure
    model: int = 0  # which classifier said so, from 1; 0 for a rule
    suffices: bool = False  # it flags a passage alone, whatever its weight


class Hidden(Struct, frozen=True):
    """Text that a model can read and a person does not."""

    start: int
    end: int
    text: str
    rule: str


class Spans:
    """A set of positions, given as spans that may overlap."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.merged: list[Span] = []
        for start, end in sorted(spans):
            if self.merged and start < self.merged[-1][1]:
                self.merged[-1] = self.merged[-1][0], max(end, self.merged[-1][1])
            else:
                self.merged.append((start, end))

    def touching(self, start: int, end: int) -> Span | None:
        """The last span that shares a position with this one."""
        index = bisect_left(self.merged, (end,)) - 1
        return self.merged[index] if index >= 0 and self.merged[index][1] > start else None


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The text with spaces in place of the spans, so that offsets stay as they are."""
    pieces: list[str] = []
    done = 0
    for start, end in Spans(spans).merged:
        pieces += text[done:start], " " * (end - start)
        done = end
    return "".join([*pieces, text[done:]])
