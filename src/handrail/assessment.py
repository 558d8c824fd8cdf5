"""What the guards found in one event, and which of it counts."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from handrail.config.decisions import decision_for
from handrail.content.visit import Treatment
from handrail.effects.model import Effect
from handrail.events import AFTER_TOOL, Event, Moment
from handrail.limits import UncheckedError
from handrail.policy import messages
from handrail.policy.sources import Config
from handrail.rules.catalog import catalog
from handrail.snapshots.planning import Plan
from handrail.verdicts import Decision, Finding, Verdict

UNFINISHED = "check/unfinished"


class Assessment(Struct, frozen=True, kw_only=True):
    """What the guards make of an event, before approvals and before `observe` lets it through."""

    config: Config
    project: str = ""
    off_duty: str = ""  # "paused" or "ignored"
    effects: Sequence[Effect] = ()
    findings: tuple[Finding, ...] = ()  # those in force, strictest first
    staged: Mapping[str, str] = {}  # changes to the staged files, should the call run
    treatment: Treatment = field(default_factory=Treatment)
    forgone: Treatment | None = None  # what `observe` left undone
    plan: Plan | None = None  # what to save, should the call run
    snapshot: int = 0  # the id under which that was saved

    def decision_of(self, finding: Finding) -> Decision:
        return decision_for(catalog()[finding.rule], self.config.settings)

    @property
    def decision(self) -> Decision:
        return self.decision_of(self.findings[0]) if self.findings else Decision.SILENT


def treated(verdict: Verdict, treatment: Treatment) -> Verdict:
    """A call that is refused is not rewritten, and the notes on rewriting it would mislead."""
    runs = verdict.decision is not Decision.DENY
    if not runs and treatment.arguments is not None:
        return verdict
    return replace(
        verdict,
        arguments=treatment.arguments,
        output=treatment.output if runs else {},
        model_note="\n".join(filter(None, treatment.model_notes)),
        user_note="\n".join(filter(None, treatment.user_notes)),
    )


def weigh(situation: Assessment, findings: Sequence[Finding], event: Event, identity: bytes) -> Assessment:
    """Keeps the findings that are in force, strictest first."""
    no_rule = Finding(UNFINISHED, "a guard named a rule that does not exist")
    known = dict.fromkeys(finding if finding.rule in catalog() else no_rule for finding in findings)
    in_force = [
        finding
        for finding in known
        if situation.decision_of(finding) is not Decision.SILENT
        and (not situation.off_duty or _protects_handrail(finding, event, identity))
    ]
    in_force.sort(key=lambda finding: -situation.decision_of(finding).strictness)
    return replace(situation, findings=tuple(in_force))


def _protects_handrail(finding: Finding, event: Event, identity: bytes) -> bool:
    """A pause must free the user from Handrail's own faults, without opening a way to switch it off."""
    if finding.rule == UNFINISHED:
        return event.moment is Moment.BEFORE_TOOL and "handrail" in repr(event.call or identity).lower()
    return finding.rule.startswith(("self/", "secrets/placeholder"))


def unfinished(event: Event, cause: str) -> Verdict:
    """The answer to a failed check that needs no config or approvals, which may be what failed."""
    findings = (Finding(UNFINISHED, cause),)
    if event.moment in AFTER_TOOL:
        return Verdict(decision=Decision.DENY, reason=messages.withheld(findings[0]), findings=findings)
    if event.moment is not Moment.BEFORE_TOOL:
        return Verdict(findings=findings)
    decision = Decision.ASK if event.can_ask else Decision.DENY
    return Verdict(decision=decision, reason=messages.objection(findings), findings=findings)


def cause_of(error: Exception) -> str:
    """Other errors' messages may quote the call."""
    return str(error) if isinstance(error, UncheckedError) else f"an internal error, {type(error).__name__}"
