"""Turns an event and its verdict into an entry, leaving all content behind."""

import hashlib
import os
from datetime import UTC, datetime

import msgspec

from handrail.activity.entries import FORMAT, Answer, Entry
from handrail.activity.labels import Labels
from handrail.assessment import Assessment
from handrail.content.tokenizing import RULE as TOKENIZING
from handrail.content.visit import Treatment
from handrail.events import Event, Moment, OtherCall
from handrail.verdicts import Decision, Verdict

_PASSING_KEY = os.urandom(16)
# For entries that are not kept. Unlike the user's own key, this one leaves nothing on the disk.
_PASSING_LABELS = Labels(
    lambda text: hashlib.blake2b(text.encode(errors="surrogatepass"), key=_PASSING_KEY).hexdigest()[:10]
)


def describe(
    event: Event,
    verdict: Verdict,
    assessment: Assessment | None,
    *,
    tool: str,
    time: datetime,
    latency_ms: float | None = None,
    labels: Labels = _PASSING_LABELS,
) -> Entry:
    """`tool` is the host's name for it. Without an assessment, the engine failed before it had one."""
    if isinstance(event.call, OtherCall) and event.call.server:  # the hosts spell these differently
        tool = f"mcp__{event.call.server}__{event.call.tool}"
    treatment = assessment.treatment if assessment else Treatment()
    forgone = assessment.forgone if assessment else None
    held_back = assessment.decision if assessment and verdict.decision is Decision.SILENT else Decision.SILENT
    is_observed = assessment is not None and assessment.config.settings.preset == "observe"
    would = _answer(held_back, forgone or Treatment()) if is_observed else Answer.SILENT
    rules = (*(finding.rule for finding in verdict.findings), *(forgone or treatment).noted_rules)
    return Entry(
        v=FORMAT,
        id=os.urandom(8).hex(),
        time=time.astimezone(UTC),
        host=event.host,
        event=event.moment,
        session=labels.session(event.session),
        project=labels.project(assessment.project) if assessment else "",
        tool=labels.tool(tool),
        input_bytes=0 if event.arguments is None else len(msgspec.json.encode(event.arguments)),
        output_bytes=sum(map(_size, event.output)),
        verdict=_answer(verdict.decision, treatment),
        rules=tuple(dict.fromkeys(rules)),
        would=None if would is Answer.SILENT else would,
        snapshot=assessment.snapshot if assessment else 0,
        approved=held_back is Decision.ASK and not is_observed and event.moment is Moment.BEFORE_TOOL,
        off_duty=assessment.off_duty if assessment else "",
        latency_ms=latency_ms,
    )


def _answer(decision: Decision, treatment: Treatment) -> Answer:
    if decision is not Decision.SILENT:
        return Answer(decision)
    if not treatment.noted_rules:  # a placeholder that gets its value back is no intervention
        return Answer.SILENT
    return Answer.MASK if treatment.output or TOKENIZING in treatment.noted_rules else Answer.NOTE


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))
