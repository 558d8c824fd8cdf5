"""Tells the agent when a prompt, its context or its transcript has grown too large."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from handrail.content.visit import Visit
from handrail.events import Event, Moment
from handrail.ledger.link import Link
from handrail.rules.catalog import catalog
from handrail.store import Shelf
from handrail.transcripts.finding import transcript_at
from handrail.transcripts.lines import batches, open_log
from handrail.transcripts.usage import Progress, reader_for

_TAIL_BYTES = 512 * 1024
_SECONDS_BETWEEN_READINGS = 5.0  # after tools; every prompt gets one
_SMALLEST_WINDOW = 128_000
_USUAL_WINDOW = 200_000
_LARGE_WINDOW = 1_000_000
_CHARS_PER_TOKEN = 4
_MAX_SESSIONS = 200


class _Told(Struct, frozen=True):
    since: int = 0  # the offset of the latest compaction in the transcript
    levels: dict[str, int] = field(default_factory=dict)  # by rule


class _Reading(Struct):
    progress: Progress = field(default_factory=Progress)
    offset: int = 0
    size: int = 0
    compacted_at: int = 0
    time: float = -_SECONDS_BETWEEN_READINGS


_TOLD = Shelf("context-levels", _Told, limit=_MAX_SESSIONS, lifetime=30 * 86_400)  # by agent session


class ContextMeter:
    """Reads only the end of a transcript, so its size does not matter."""

    def __init__(self, home: Path, link: Link) -> None:
        self._home = home
        self._link = link
        self._readings: dict[str, _Reading] = {}
        self._lock = threading.Lock()

    def judge(self, visit: Visit) -> None:
        event, limits = visit.event, visit.settings.context
        if event.moment is Moment.BEFORE_TOOL or event.by_sub_agent:
            return
        with self._lock:
            reading = self._read(event)
        if reading is None:
            return
        if event.is_compacted:
            reading.compacted_at, reading.progress.context_tokens = reading.size, 0
        saved = visit.store.get(_TOLD, visit.session) or _Told()
        is_reset = event.is_compacted or reading.compacted_at > saved.since or reading.size < saved.since
        told = _Told(reading.compacted_at) if is_reset else saved
        length, size, tokens = len(event.prompt), reading.size - told.since, reading.progress.context_tokens
        window = self._window(visit, reading.progress)
        percent = 100 * tokens / window
        notes = {
            "context/prompt": (
                _doublings(length, limits.max_prompt_chars),
                f"this prompt has {length:,} characters, about {-(-length // _CHARS_PER_TOKEN):,} tokens "
                f"(the limit is {limits.max_prompt_chars:,} characters).",
            ),
            "context/window": (
                _fullness(percent, limits.warn_percent),
                f"the context holds {tokens:,} tokens, {percent:.0f}% of the model's window of {window:,}.",
            ),
            "context/transcript": (
                _doublings(size, limits.max_transcript_bytes),
                f"the transcript has grown by {size:,} bytes (the limit is {limits.max_transcript_bytes:,}).",
            ),
        }
        for rule, (level, note) in notes.items():
            if level > told.levels.get(rule, 0) and event.moment is not Moment.START and visit.is_on(rule):
                told = replace(told, levels=told.levels | {rule: level})
                visit.tell_model(rule, f"{note} {catalog()[rule].safer}")
                if rule != "context/prompt":
                    visit.tell_user(rule, note)
        if told != saved and visit.live:
            visit.store.put(_TOLD, visit.session, told)

    def _read(self, event: Event) -> _Reading | None:
        """None if it is too soon to look again."""
        if len(self._readings) > _MAX_SESSIONS:
            self._readings.clear()
        reading = self._readings.setdefault(event.transcript, _Reading())
        is_after_tool = event.moment not in (Moment.START, Moment.PROMPT)
        if is_after_tool and time.monotonic() - reading.time < _SECONDS_BETWEEN_READINGS:
            return None
        reading.time = time.monotonic()
        with suppress(OSError, ValueError), open_log(event.transcript) as log:
            size = os.fstat(log.fileno()).st_size
            if size < reading.offset:
                reading = self._readings[event.transcript] = _Reading(time=reading.time)
            reading.size = size
            if transcript := transcript_at(event.host, event.transcript, self._home):
                progress, offset = reading.progress, log.seek(max(reading.offset, size - _TAIL_BYTES))
                reader = reader_for(transcript, progress)
                lines, reading.offset, rest = next(batches(log, _TAIL_BYTES))
                for line in (*lines, rest):
                    compactions, progress.replayed_thread = (
                        progress.compactions,
                        "",
                    )  # a replay is context too
                    reader.read([line])
                    if progress.compactions > compactions:
                        reading.compacted_at = offset
                    offset += len(line)
        return reading

    def _window(self, visit: Visit, progress: Progress) -> int:
        limits, tokens = visit.settings.context, progress.context_tokens
        if stated := limits.window or progress.window:
            return stated
        if progress.model not in self._link.totals.windows:
            if (
                visit.event.moment is Moment.PROMPT
                and 100 * tokens >= _SMALLEST_WINDOW * limits.warn_percent > 0
            ):
                self._link.wait()
            if progress.model not in self._link.totals.windows:
                return _LARGE_WINDOW  # no false alarm while the model is being looked up
        listed = self._link.totals.windows.get(progress.model) or _USUAL_WINDOW
        return listed if tokens <= listed * 1.05 else max(listed, _LARGE_WINDOW)  # it runs with a larger one


def _doublings(size: int, limit: int) -> int:
    return ((size - 1) // limit).bit_length() if size > limit > 0 else 0


def _fullness(percent: float, warn_percent: float) -> int:
    """The second level is halfway from the first to a full window."""
    return (
        sum(percent >= level for level in (warn_percent, (warn_percent + 100) / 2))
        if percent >= warn_percent > 0
        else 0
    )
