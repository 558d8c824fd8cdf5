"""The report of `handrail check`. It is plain data, so that a running daemon can make it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from handrail.folders import Folders
from handrail.verdicts import Decision, Span, Verdict

if TYPE_CHECKING:
    from handrail.assessment import Assessment

# home, config folder, working folder, environment, command
Question = tuple[str, str, str, dict[str, str], str]

_OFF_DUTY = {
    "paused": "Handrail is paused, so only the self/* rules apply.",
    "ignored": "This project is ignored, so only the self/* rules apply.",
}


class Objection(Struct, frozen=True):
    rule: str
    decision: Decision
    detail: str
    span: Span | None
    reason: str  # completes "This call ..."
    safer: str


class Step(Struct, frozen=True):
    description: str
    span: Span | None


class Report(Struct, frozen=True):
    decision: Decision
    message: str
    note: str
    findings: list[Objection]
    effects: list[Step]
    problems: tuple[str, ...]  # in the config


def answer(question: Question) -> Any:
    """A `Report`, as built-in types. The engine is imported late: with a daemon, the command needs none."""
    from handrail.engine import Engine
    from handrail.events import Event, Moment, ShellCall
    from handrail.policy.messages import reason
    from handrail.rules.catalog import catalog

    home, config, cwd, environment, command = question
    event = Event(moment=Moment.BEFORE_TOOL, cwd=cwd, environment=environment, call=ShellCall(command))
    engine = Engine(Folders(Path(home), Path(config)), typed=True)
    try:
        verdict, assessment = engine.explain(event)
    finally:
        engine.close()
    findings = [
        Objection(
            one.rule,
            assessment.decision_of(one),
            one.detail,
            one.span,
            reason(one),
            catalog()[one.rule].safer,
        )
        for one in verdict.findings
    ]
    effects = [Step(effect.describe(), effect.span) for effect in assessment.effects]
    note, problems = _note(verdict, assessment), tuple(assessment.config.problems)
    return msgspec.to_builtins(Report(verdict.decision, verdict.reason, note, findings, effects, problems))


def _note(verdict: Verdict, assessment: "Assessment") -> str:
    if verdict.decision is not assessment.decision:
        if assessment.config.settings.preset == "observe":
            return f"The observe preset stops nothing. Otherwise the verdict would be: {assessment.decision}."
        return "This call was approved with `handrail allow`, and will pass once."
    if assessment.plan and not assessment.plan.is_empty and assessment.config.settings.preset != "observe":
        return "What it destroys would be saved first, for `handrail undo`."
    return _OFF_DUTY.get(assessment.off_duty, "")
