"""What every host's reader yields, and what it must remember between two readings."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, Struct

from handrail.transcripts.finding import Transcript

UNNAMED_MODEL = "unknown"
_COMPACTED_SHARE = 0.6

Count = Annotated[int, Meta(ge=0, le=10**12)] | None


class Reply(Struct, gc=False):
    """One billed response. No count includes another."""

    key: str  # the same in every copy and revision of it
    time: float
    model: str
    input: int
    output: int
    cache_write: int  # kept for five minutes
    cache_write_hour: int
    cache_read: int
    searches: int = 0
    fast: bool = False
    completeness: int = 0  # a revision replaces one that is no more complete

    @property
    def prompt(self) -> int:
        return self.input + self.cache_write + self.cache_write_hour + self.cache_read


class Progress(Struct, omit_defaults=True):
    session: str = ""  # for a sub-agent, its parent's
    folder: str = ""
    model: str = ""
    context_tokens: int = 0
    window: int = 0  # where the transcript states it
    compactions: int = 0
    thread: str = ""  # this file's own id
    replayed_thread: str = ""  # set until the replay of that thread's events is over
    total: tuple[int, ...] = ()  # the latest running total
    has_records: bool = False  # each reply has a record of its own, which totals only repeat
    fast: bool | None = None


class Reader(ABC):
    def __init__(self, transcript: Transcript, progress: Progress) -> None:
        self.transcript = transcript
        self.progress = progress

    @abstractmethod
    def read(self, lines: Iterable[bytes]) -> list[Reply]:
        """The replies in these lines, which follow those read before."""

    def note_context(self, model: str, tokens: int) -> None:
        if tokens < self.progress.context_tokens * _COMPACTED_SHARE:  # not every host logs a compaction
            self.note_compaction()
        self.progress.model, self.progress.context_tokens = model, tokens

    def note_compaction(self) -> None:
        self.progress.compactions += 1
        self.progress.context_tokens = 0


def seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
