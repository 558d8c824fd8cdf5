"""What every host's reader yields, and the part of reading that they share."""

import os
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from handrail.events import Moment
from handrail.hosts.payload import Payload
from handrail.transcripts.lines import MAX_LINE_BYTES, Records, open_log, whole_lines
from handrail.transcripts.usage.reader import seconds

_REMEMBERED = 2000
_LATEST_TIME = 2.5e11  # within the years that a datetime holds
_OWN_NOTES = re.compile(
    r"\AHandrail: this call did run.*\n(?:Handrail \[.*\n)*|<hook_context>Handrail[^<]*</hook_context>\s*\Z"
)

Key = TypeVar("Key")
T = TypeVar("T")


class Step(Struct, frozen=True):
    moment: Moment
    time: float
    key: str  # the same for a call and its result, and in every copy of them
    payload: Payload
    seen: str | None = None  # what the model was given, where that is not all of the payload's result
    is_hooked: bool = True  # false for text that reaches the model past any hook
    was_refused: bool = False  # in place of a result: the call did not run


class Reader(ABC):
    """Reads one file, once. What it says of the session is known from the first step on."""

    records: ClassVar[Records[Any]]

    def __init__(self, path: str) -> None:
        self.path = path
        self.thread = ""  # this file's own id, if it has one
        self.session = ""  # for a sub-agent, its parent's
        self.folder = ""  # where the agent was started
        self.may_hold_copies = True  # of another thread's steps
        self.time = 0.0
        self.position = 0  # in bytes
        self.skipped_lines = 0
        self._awaited: dict[str, Step] = {}  # calls by id, until their results come

    def steps(self) -> Iterator[Step]:
        """Raises OSError."""
        with open_log(self.path) as log:
            self.time = os.fstat(log.fileno()).st_mtime
            # Early versions kept a session as one JSON document.
            is_document = self.path.endswith(".json")
            if is_document and (document := self.records.decode(log.read(MAX_LINE_BYTES))) is not None:
                yield from self._read_safely(document)
            else:
                log.seek(0)
                for line in whole_lines(log):
                    self.position += len(line or b"")
                    if line and (record := self.records.decode(line)) is not None:
                        yield from self._read_safely(record)
                    elif line is None or line.strip():
                        self.skipped_lines += 1
        yield from self.finish()

    def _read_safely(self, record: Any) -> Iterator[Step]:
        try:
            yield from self.read(record)
        except RecursionError:
            self.skipped_lines += 1

    @abstractmethod
    def read(self, record: Any) -> Iterator[Step]:
        """The steps that this record completes. A record of an unknown shape has none."""

    def finish(self) -> Iterator[Step]:
        return iter(())

    def note_time(self, stamp: Any) -> None:
        with suppress(TypeError, ValueError):
            self.time = min(max(seconds(datetime.fromisoformat(stamp)), 0), _LATEST_TIME)

    def expect(self, call_id: str, call: Step) -> Step:
        remember(self._awaited, call_id, call)
        return call

    def call_with(self, call_id: Any) -> Step | None:
        return self._awaited.pop(text_or_empty(call_id), None)

    def result(self, call: Step, response: Any, moment: Moment = Moment.AFTER_TOOL, **fields: Any) -> Step:
        return Step(moment, self.time, call.key, replace(call.payload, tool_response=response), **fields)


def remember(recent: dict[Key, T], key: Key, value: T) -> None:
    """Only the latest stay, so that a long session needs no more memory than a short one."""
    if len(recent) >= _REMEMBERED:
        del recent[next(iter(recent))]
    recent[key] = value


def checksum(value: Any) -> int:
    return zlib.crc32(repr(value).encode())


def text_or_empty(value: Any) -> str:
    return value if isinstance(value, str) else ""


def text_of(content: Any) -> str:
    """Of a string, or a list of blocks."""
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else block for block in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return text_or_empty(content)


def without_own_notes(text: str) -> str:
    """Where the hook was installed, its notes stand in the output, and would read like planted ones."""
    return _OWN_NOTES.sub("", text) if "Handrail" in text else text


def objects_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
