"""Writes each answered event to the record and to the outboxes. No fault here may touch a verdict."""

import time
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from handrail.activity.describing import describe
from handrail.activity.entries import Answer, Entry
from handrail.activity.journal import DAY
from handrail.activity.labels import Labels
from handrail.activity.record import journal_of
from handrail.assessment import Assessment
from handrail.config.settings import Settings
from handrail.content.placeholders import Keyring
from handrail.engine import Engine
from handrail.events import TOOL_MOMENTS, Event, Moment
from handrail.export import targets
from handrail.export.outbox import Outbox
from handrail.folders import Folders
from handrail.verdicts import Verdict

_MB = 1_000_000
_ALWAYS = (Moment.START, *TOOL_MOMENTS)


class Recorder:
    """Thread-safe."""

    def __init__(self, folders: Folders, engine: Engine) -> None:
        self._home = folders.home
        self._engine = engine
        self._journal = journal_of(folders)
        self._outboxes = {name: Outbox(folders, name) for name in targets.TITLES}
        self._labels = Labels(Keyring(folders.state).digest)

    def record(
        self,
        event: Event,
        verdict: Verdict,
        assessment: Assessment | None,
        *,
        tool: str,
        started: float | None,
        if_silent: bool = True,
    ) -> None:
        """`started` is a reading of `time.perf_counter`."""
        latency_ms = None if started is None else round((time.perf_counter() - started) * 1000, 2)
        with suppress(Exception):
            entry = describe(
                event,
                verdict,
                assessment,
                tool=tool,
                time=datetime.now(UTC),
                latency_ms=latency_ms,
                labels=self._labels,
            )
            if (if_silent and entry.event in _ALWAYS) or entry.finding is not Answer.SILENT or entry.rules:
                self._keep(entry, assessment.config.settings if assessment else self._engine.settings())

    def _keep(self, entry: Entry, settings: Settings) -> None:
        line = msgspec.json.encode(entry) + b"\n"
        if settings.activity.max_mb:
            with suppress(OSError):
                self._journal.append(line, settings.activity.max_mb * _MB, settings.activity.keep_days * DAY)
        for name in targets.switched_on(settings.export, self._home):
            with suppress(OSError):
                outbox = self._outboxes[name]
                outbox.put(line, settings.export.outbox_mb * _MB)
                if entry.event is Moment.START:
                    outbox.hurry()
                outbox.summon_courier()
