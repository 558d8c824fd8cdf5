"""Gives each step of a past session to the engine, as the host's hook would have."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from handrail.assessment import Assessment
from handrail.events import TOOL_MOMENTS, Event, Moment
from handrail.folders import Folders
from handrail.hosts import HOSTS
from handrail.hosts.payload import Caller
from handrail.hosts.tools import tool_call
from handrail.installation.servers import is_own_call
from handrail.limits import UncheckedError
from handrail.replay.engine import PastEngine
from handrail.replay.history import Log, Selection, cannot_read
from handrail.replay.seen import Seen
from handrail.transcripts.steps import READERS, Step
from handrail.verdicts import Verdict


class Setup(Struct, frozen=True):
    folders: Folders
    environment: Mapping[str, str]
    selection: Selection = Selection()
    thorough: bool = False


class Played(Struct, frozen=True):
    log: Log
    step: Step
    event: Event
    verdict: Verdict
    assessment: Assessment

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.step.time, UTC)


class Mishaps(Struct):
    skipped_lines: int = 0
    problems: dict[str, None] = {}

    def add(self, other: "Mishaps") -> None:
        self.skipped_lines += other.skipped_lines
        self.problems |= other.problems


class Player:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.engine = PastEngine(setup.folders, skims=not setup.thorough)
        self._granted_folders = lru_cache(maxsize=64)(self._look_up_grants)

    def play(
        self, session: Sequence[Log], mishaps: Mishaps, advance: Callable[[int], None]
    ) -> Iterator[Played]:
        """Steps from before the selection are played too, since later verdicts may depend on them."""
        selection = self.setup.selection
        streams = (_timed_steps(log, mishaps, advance) for log in session)
        with closing(Seen()) as seen:
            for time, log, step in heapq.merge(*streams, key=lambda timed: timed[0]):
                if step is None or time >= selection.until or not seen.is_new(step.moment, step.key):
                    continue
                try:
                    event = self._event(log, step)
                except (UncheckedError, RecursionError):  # the host itself refuses a call of the wrong shape
                    mishaps.skipped_lines += step.moment is Moment.BEFORE_TOOL
                    continue
                verdict, assessment = self.engine.replay(event, step.key, is_hooked=step.is_hooked)
                mishaps.problems |= dict.fromkeys(assessment.config.problems)
                if time >= selection.since:
                    yield Played(log, step, event, verdict, assessment)

    def _event(self, log: Log, step: Step) -> Event:
        payload = replace(step.payload, tool_response=None) if step.was_refused else step.payload
        host, folders = HOSTS[log.host], self.setup.folders
        # Before a tool, the host would look up the granted folders each time.
        caller = Caller(environment=self.setup.environment, cwd=log.folder, moment=Moment.AFTER_TOOL)
        event = host.event(payload, caller, folders.home)
        moment = event.moment if step.moment is Moment.AFTER_TOOL else step.moment
        event = replace(
            event,
            moment=Moment.OTHER if step.was_refused else moment,
            call=tool_call(payload) if moment in TOOL_MOMENTS else None,
            session=log.session,
            start_folder=log.folder,
            granted_folders=self._granted_folders(log.host, log.folder)
            if moment is Moment.BEFORE_TOOL
            else (),
            output_can_be_replaced=moment is not Moment.FAILED_TOOL or host.replaces_failed_output,
        )
        return replace(event, call=None, arguments=None) if is_own_call(event, payload, folders) else event

    def _look_up_grants(self, host: str, folder: str) -> tuple[str, ...]:
        caller = Caller(environment=self.setup.environment, cwd=folder)
        return HOSTS[host].granted_folders(folder, caller, self.setup.folders.home)


def _timed_steps(
    log: Log, mishaps: Mishaps, advance: Callable[[int], None]
) -> Iterator[tuple[float, Log, Step | None]]:
    yield log.start, log, None  # so that a sub-agent's file stays closed until its turn
    reader, reported = READERS[log.host](log.path), 0
    try:
        for step in reader.steps():
            advance(reader.position - reported)
            reported = reader.position
            yield step.time, log, step
    except OSError as error:
        mishaps.problems[cannot_read(log.path, error)] = None
    advance(max(log.size - reported, 0))
    mishaps.skipped_lines += reader.skipped_lines
