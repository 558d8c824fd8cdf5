"""Runs the guards on an event. Every finding is kept, and the strictest decides."""

import os
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from handrail import effects as analyser
from handrail import guards
from handrail.assessment import UNFINISHED, Assessment, cause_of, treated, unfinished, weigh
from handrail.budget import BudgetGuards
from handrail.config.settings import Settings
from handrail.content import ContentGuards
from handrail.content.visit import Treatment, Visit
from handrail.effects.model import Effect
from handrail.events import AFTER_TOOL, Event, Moment, OtherCall, ShellCall
from handrail.folders import Folders
from handrail.guards import custom
from handrail.guards.context import Context
from handrail.limits import SECONDS_AFTER_TOOL, SECONDS_BEFORE_TOOL, Deadline
from handrail.policy import messages, records
from handrail.policy.approvals import Approvals
from handrail.policy.notices import Notices
from handrail.policy.sources import Sources
from handrail.policy.standing import is_ignored, pause_end
from handrail.projects import project_root
from handrail.snapshots.keeper import Keeper, findings_for
from handrail.snapshots.planning import Plan
from handrail.store import ForgivingStore, Store, StoreError
from handrail.verdicts import Decision, Finding, Verdict

_NOTED_MOMENTS = (Moment.START, Moment.PROMPT, Moment.BEFORE_TOOL)  # every host shows notes for these


class Engine:
    """Thread-safe. `typed` is for commands that the user types, which honour the environment fully."""

    def __init__(
        self,
        folders: Folders,
        *,
        typed: bool = False,
        store: ForgivingStore | None = None,
        content: ContentGuards | None = None,
    ) -> None:
        self._folders = folders
        self._store = store or ForgivingStore(Store(folders.state))
        self._sources = Sources(folders, self._store, typed=typed)
        self._content = content or ContentGuards(folders, self._store)
        self._budget = BudgetGuards(folders)
        self._snapshots = Keeper(folders.state)
        self._approvals = Approvals(self._store.strict)
        self._notices = Notices(self._store, self._sources.files, folders.home)

    def judge(self, event: Event) -> Verdict:
        return self.decide(event)[0]

    def decide(self, event: Event) -> tuple[Verdict, Assessment | None]:
        """The verdict, with what led to it unless that is what failed."""
        try:
            assessment = self._with_snapshot(event, self._assess(event, live=True))
            return self._answer(event, assessment, b""), assessment
        except Exception as error:
            return unfinished(event, cause_of(error)), None

    def unchecked(self, event: Event, cause: str, identity: bytes) -> tuple[Verdict, Assessment | None]:
        """For a call that could not be checked. If the event has no call, `identity` stands for it."""
        try:
            assessment = weigh(self._situation(event), [Finding(UNFINISHED, cause)], event, identity)
            return self._answer(event, assessment, identity), assessment
        except Exception:
            return unfinished(event, cause), None

    def preview(self, event: Event) -> Verdict:
        """What `judge` would answer, without saving or using up anything."""
        return self.explain(event)[0]

    def explain(self, event: Event) -> tuple[Verdict, Assessment]:
        """A preview, with what led to it."""
        assessment = self._assess(event, live=False)
        return treated(self._verdict(event, assessment, b"", live=False), assessment.treatment), assessment

    def warm_up(self) -> None:
        """Loads the models that reading a tool's output needs."""
        self._content.warm_up()

    def close(self) -> None:
        """Ends the process that follows transcripts, which otherwise ends with this one."""
        self._budget.close()

    def settings(self) -> Settings:
        """The user's own settings, with no project's."""
        return self._sources.config([], {}).settings

    def _assess(self, event: Event, *, live: bool) -> Assessment:
        situation = self._situation(event)
        if event.moment in (Moment.CONFIG_CHANGE, Moment.OTHER):
            return situation
        findings: list[Finding] = []
        try:
            situation = self._inspect(event, situation, findings, live)
        except Exception as error:  # a fault of ours must look neither like a pass nor like a crash
            findings.append(Finding(UNFINISHED, cause_of(error)))
        return weigh(situation, findings, event, b"") if findings else situation

    def _situation(self, event: Event) -> Assessment:
        roots: list[str] = []
        for folder in dict.fromkeys((event.start_folder, event.cwd)):
            with suppress(OSError, ValueError):  # a payload may name a folder that cannot exist
                if os.path.isabs(folder) and (root := project_root(folder)) not in roots:
                    roots.append(root)
        config = self._sources.config(roots, event.environment, event.cwd)
        off_duty = ""
        if pause_end(self._store):
            off_duty = "paused"
        elif roots and is_ignored(self._store, roots, config.settings, self._folders.home):
            off_duty = "ignored"
        if off_duty and config.floor_only:
            config, off_duty = config.floor_only, ""
        return Assessment(config=config, project=roots[0] if roots else "", off_duty=off_duty)

    def _inspect(
        self, event: Event, situation: Assessment, findings: list[Finding], live: bool
    ) -> Assessment:
        """Adds to `findings` as it goes, so that a late failure loses none of them."""
        settings = situation.config.settings
        deadline = Deadline(SECONDS_AFTER_TOOL if event.moment in AFTER_TOOL else SECONDS_BEFORE_TOOL)
        context = self._context(event, situation, deadline)
        if event.moment is Moment.BEFORE_TOOL and event.call:
            try:
                situation = self._inspect_effects(context, situation, findings)
            except Exception as error:
                findings.append(Finding(UNFINISHED, cause_of(error)))
        observing = settings.preset == "observe"
        visit = self._content.visit(context, situation.project, live=live and not observing)
        try:
            self._content.inspect(visit, situation.effects, on_duty=not situation.off_duty)
            if not situation.off_duty and not event.is_proxied:
                self._inspect_budget(visit)
        except Exception as error:  # what was restored stays so, should the user let the call run
            findings.append(Finding(UNFINISHED, cause_of(error)))
        treatment = visit.result
        findings += treatment.findings
        if observing:
            situation = replace(situation, forgone=treatment)
            treatment = Treatment(
                arguments=None if isinstance(event.call, OtherCall) else treatment.arguments
            )
        situation = replace(situation, treatment=treatment)
        is_denied = findings and weigh(situation, findings, event, b"").decision is Decision.DENY
        if situation.off_duty or is_denied:
            return situation
        try:
            plan = self._plan(situation.effects, context)
        except Exception as error:
            findings.append(Finding(UNFINISHED, cause_of(error)))
            return situation
        findings += findings_for(plan.shortfall) if plan else ()
        return replace(situation, plan=plan)

    def _context(self, event: Event, situation: Assessment, deadline: Deadline) -> Context:
        return Context(event, situation.config.settings, self._folders, deadline)

    def _inspect_budget(self, visit: Visit) -> None:
        self._budget.inspect(visit)

    def _plan(self, effects: Sequence[Effect], context: Context) -> Plan | None:
        return self._snapshots.plan(effects, context)

    def _with_snapshot(self, event: Event, assessment: Assessment) -> Assessment:
        """Saves for a call that asks too, since people approve by reflex."""
        settings = assessment.config.settings
        if event.moment is Moment.START:
            self._snapshots.expire(settings)
        if assessment.plan is None or assessment.plan.is_empty or settings.preset == "observe":
            return assessment
        if self._verdict(event, assessment, b"", live=False).decision is Decision.DENY:
            return assessment
        number, losses = self._snapshots.save(assessment.plan, assessment.project)
        return weigh(replace(assessment, snapshot=number), [*assessment.findings, *losses], event, b"")

    def _inspect_effects(
        self, context: Context, situation: Assessment, findings: list[Finding]
    ) -> Assessment:
        event = context.event
        command = event.call.command if isinstance(event.call, ShellCall) else ""
        staged = records.staged_in(self._store, event)
        effects: Sequence[Effect] = ()
        try:
            effects = analyser.analyse(event, context.deadline, staged)
            findings += guards.judge_effects(effects, context)
        finally:
            if not situation.off_duty:
                findings += custom.inspect(effects, command, context.settings)
        filled = guards.staged_files(effects, context)
        changes = {path: label for path, label in filled.items() if label != staged.get(path, "")}
        return replace(situation, effects=effects, staged=changes)

    def _answer(self, event: Event, assessment: Assessment, identity: bytes) -> Verdict:
        records.record_firing(self._store, event.host)
        verdict = self._verdict(event, assessment, identity, live=True)
        self._remember(event, assessment, verdict.decision)
        if event.moment in AFTER_TOOL and event.call and not event.call_id:
            with suppress(StoreError):
                self._approvals.finish(event)
        config, project, treatment = assessment.config, assessment.project, assessment.treatment
        if event.moment is Moment.BEFORE_TOOL and verdict.decision is not Decision.DENY:
            self._content.receipts.leave(event, treatment.arguments)
        if event.moment in _NOTED_MOMENTS:
            treatment.model_notes += (
                [self._notices.for_model(event, project, config.settings)] if project else []
            )
            treatment.user_notes.append(self._notices.for_user(config))
        return treated(verdict, treatment)

    def _remember(self, event: Event, assessment: Assessment, decision: Decision) -> None:
        """What later verdicts depend on."""
        if decision is Decision.DENY:
            return
        if assessment.staged:
            # A question may be answered with no, and then what the call would have emptied is still there.
            runs = decision is Decision.SILENT
            changes = {path: label for path, label in assessment.staged.items() if label or runs}
            records.record_staged(self._store, event, changes)
        if assessment.treatment.asks_about_project:
            self._content.question_was_put(event, assessment.project)

    def _verdict(self, event: Event, assessment: Assessment, identity: bytes, *, live: bool) -> Verdict:
        decision, findings = assessment.decision, assessment.findings
        if decision is Decision.SILENT:
            return Verdict()
        if assessment.config.settings.preset == "observe":
            return Verdict(findings=findings)
        if event.moment is not Moment.BEFORE_TOOL and findings[0].rule == UNFINISHED:
            return unfinished(event, findings[0].detail)
        deciding = [finding for finding in findings if assessment.decision_of(finding) is decision]
        verdict = Verdict(decision=decision, reason=messages.objection(deciding), findings=findings)
        if decision is Decision.ASK and event.moment is Moment.BEFORE_TOOL:
            return self._put_question(event, verdict, identity, live=live)
        return verdict

    def _put_question(self, event: Event, verdict: Verdict, identity: bytes, *, live: bool) -> Verdict:
        with suppress(StoreError):
            if self._approvals.lets_pass(event, verdict.findings, identity, use_up=live):
                return Verdict(findings=verdict.findings)
        if event.can_ask:
            return verdict
        try:
            code = self._approvals.request(event, verdict.findings, identity) if live else "CODE"
            way_on = messages.how_to_approve(code)
        except StoreError:
            way_on = messages.NO_APPROVALS
        return replace(verdict, decision=Decision.DENY, reason=f"{verdict.reason}\n{way_on}")
