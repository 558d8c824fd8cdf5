"""One line of the activity record. A replay makes the same entries, so one report serves both."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from handrail.events import Moment

FORMAT = 1


class Answer(StrEnum):
    """What Handrail did about an event, from the least intrusive to the most."""

    SILENT = "silent"
    NOTE = "note"  # the model or the user was told something
    MASK = "mask"  # parts of the input or output were replaced
    ASK = "ask"
    DENY = "deny"


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A tool call has one entry before it runs and one after. Names pass through `activity.labels`."""

    v: int  # FORMAT
    id: str  # unique, and the same in every export of the entry
    time: Annotated[datetime, Meta(tz=True)]
    host: str
    event: Moment
    session: str = ""
    project: str = ""
    tool: str = ""
    input_bytes: int  # the tool's arguments, as JSON
    output_bytes: int  # the text that the tool returned to the model
    verdict: Answer
    rules: tuple[str, ...] = ()  # strictest first
    would: Answer | None = None  # the verdict that the `observe` preset held back
    snapshot: int = 0  # the id of what was saved first, for `handrail undo`
    approved: bool = False  # `handrail allow` let the call pass
    off_duty: str = ""  # "paused" or "ignored"
    latency_ms: float | None = None  # from payload to verdict; None in a replay

    @property
    def finding(self) -> Answer:
        """The verdict, given or held back."""
        return self.would or self.verdict


_decoder = msgspec.json.Decoder(Entry)


def entries_in(lines: Iterable[bytes]) -> Iterator[Entry]:
    """Leaves out what a full disk or a crash has cut short."""
    for line in lines:
        try:
            yield _decoder.decode(line)
        except (msgspec.DecodeError, ValueError, RecursionError):
            continue
