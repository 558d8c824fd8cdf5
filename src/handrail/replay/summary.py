"""What a replay has found, all in all."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TypeVar

from msgspec import Struct, field

from handrail.printable import printable
from handrail.replay.notes import Injection, NoteTaker, Pass, Secret, Stop
from handrail.replay.remedies import Remedies, Suggestion
from handrail.replay.running import Advance, Replay
from handrail.transcripts.steps.reader import remember
from handrail.verdicts import Decision

Found = TypeVar("Found", Secret, Injection)


class RuleCount(Struct, frozen=True):
    rule: str
    decision: Decision
    calls: int


class Summary(Struct, kw_only=True):
    calls: int = 0
    sessions: int = 0
    first: datetime | None = None
    last: datetime | None = None
    rules: list[RuleCount] = field(default_factory=list)  # each stopped call counts once, for its strictest
    stopped: list[Stop] = field(default_factory=list)
    uncertain_passes: list[Pass] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    injections: list[Injection] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    config: str = ""  # all the suggestions together
    skipped_lines: int = 0
    unchecked_outputs: int = 0
    problems: list[str] = field(default_factory=list)


def summarise(replay: Replay, advance: Advance = lambda _: None) -> Summary:
    summary, remedies, session, span = Summary(), Remedies(), "", None
    secrets: dict[object, Secret] = {}
    injections: dict[object, Injection] = {}
    awaiting_result: dict[str, Stop] = {}
    for note in replay.observe(NoteTaker, advance):
        if note.is_call:
            summary.calls += 1
            summary.sessions += note.session != session
            session = note.session
            span = (min(span[0], note.time), max(span[1], note.time)) if span else (note.time, note.time)
        if isinstance(note.verdict, Stop):
            summary.stopped.append(note.verdict)
            remember(awaiting_result, note.key, note.verdict)
            remedies.add(note.remedies)
        elif note.verdict:
            summary.uncertain_passes.append(note.verdict)
        elif note.was_refused and note.key in awaiting_result:
            awaiting_result[note.key].ran = False
        summary.unchecked_outputs += note.is_unchecked
        _count(secrets, note.secrets.items())
        _count(injections, ((found.id, found) for found in note.injections))
    if span:
        summary.first, summary.last = (datetime.fromtimestamp(time, UTC) for time in span)
    summary.secrets, summary.injections = list(secrets.values()), list(injections.values())
    for places in (summary.stopped, summary.uncertain_passes, summary.secrets, summary.injections):
        places.sort(key=lambda place: place.time)
    counts = Counter((stop.rule, stop.decision) for stop in summary.stopped)
    summary.rules = [RuleCount(*rule, calls) for rule, calls in counts.most_common()]
    summary.suggestions, summary.config = remedies.suggestions()
    summary.skipped_lines = replay.mishaps.skipped_lines
    summary.problems = list(map(printable, replay.mishaps.problems))
    return summary


def _count(known: dict[object, Found], found: Iterable[tuple[object, Found]]) -> None:
    for identity, each in found:
        first = known.setdefault(identity, each)
        first.times += first is not each
