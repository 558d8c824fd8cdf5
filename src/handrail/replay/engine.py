"""The hook's engine, turned to the past: it saves nothing, and takes the disk to stand still."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from msgspec.structs import replace

from handrail.assessment import Assessment
from handrail.budget import dispatch
from handrail.content import ContentGuards
from handrail.content.placeholders import PLACEHOLDER, WITHHELD
from handrail.content.visit import Visit
from handrail.effects.model import Delete, Effect
from handrail.engine import Engine
from handrail.events import Event, Moment, ShellCall
from handrail.folders import Folders
from handrail.git import Repository
from handrail.guards.context import Context
from handrail.guards.places import Places
from handrail.limits import SECONDS_AFTER_TOOL, Deadline
from handrail.policy.records import session_of, staged_in
from handrail.policy.taints import add_taint
from handrail.replay.memory import PassingStore
from handrail.snapshots.planning import Plan
from handrail.store import Store
from handrail.transcripts.steps.reader import remember
from handrail.verdicts import Finding, Verdict

T = TypeVar("T")

_MAX_LOOKS = 5000
_SHORT_COMMAND = 200
_FEW_EFFECTS = 20


class _Looks:
    """What the disk has answered so far."""

    def __init__(self) -> None:
        self._answers: dict[object, Any] = {}

    def once(self, question: object, look: Callable[[], T]) -> T:
        if question not in self._answers:
            if len(self._answers) >= _MAX_LOOKS:
                self._answers.clear()
            self._answers[question] = look()
        answer: T = self._answers[question]
        return answer


class _StillRepository(Repository):
    looks: _Looks

    def _start(self, arguments: tuple[str, ...], *rest: Any) -> bytes | None:
        start = super()._start
        return self.looks.once((self._folder, arguments), lambda: start(arguments, *rest))


class _StillContext(Context):
    looks: _Looks

    @cached_property
    def places(self) -> Places:
        event = self.event
        question = (event.start_folder, event.cwd, event.granted_folders, self.settings.paths)
        return self.looks.once(question, lambda: Places(event, self.settings, self.home))

    @cached_property
    def linked_files(self) -> dict[str, str]:
        return self.looks.once("linked files", lambda: super(_StillContext, self).linked_files)

    def repository(self, folder: str) -> Repository:
        repository = _StillRepository(folder, self.home, self.deadline)
        repository.looks = self.looks
        return repository


class _PastContent(ContentGuards):
    owes_audit = False
    effects_of_call: Sequence[Effect] | None = None  # after a tool: as they were worked out before it

    def visit(self, context: Context, project: str, *, live: bool) -> Visit:
        visit = super().visit(context, project, live=live)
        if self.effects_of_call is not None:
            visit.effects = self.effects_of_call
        return visit

    def _audit(self, visit: Visit) -> None:
        """The hook asks about a project's files once, and they do not change during a replay."""
        if self.owes_audit and visit.event.moment is Moment.BEFORE_TOOL:
            self.owes_audit = False
            super()._audit(visit)


class PastEngine(Engine):
    """For one thread. Questions stay questions: no approval is asked for or used."""

    def __init__(self, folders: Folders, *, skims: bool) -> None:
        store = PassingStore(Store(folders.state))
        self._past_content = _PastContent(folders, store, saves=False, skims=skims)
        super().__init__(folders, typed=True, store=store, content=self._past_content)
        self._looks = _Looks()
        self._judged: dict[object, tuple[Assessment, tuple[Finding, ...]]] = {}
        self._latest_call: tuple[str, Sequence[Effect]] = ("", ())

    def ties_sessions(self, folders: Iterable[str], environment: Mapping[str, str]) -> bool:
        """Whether a session's verdicts depend on other sessions, in any of these folders."""
        starts = (Event(moment=Moment.START, cwd=folder, environment=environment) for folder in folders)
        return any(self._situation(start).config.settings.injection.lockdown for start in starts)

    def begin_session(self, *, audits: bool) -> None:
        self._past_content.owes_audit = audits

    def replay(self, event: Event, call_key: str, *, is_hooked: bool) -> tuple[Verdict, Assessment]:
        """What no hook would have seen is looked at all the same, but leaves the session as it was."""
        latest_key, effects = self._latest_call
        self._past_content.effects_of_call = effects if call_key == latest_key else None
        assessment = self._assess(event, live=is_hooked)
        if event.moment is Moment.BEFORE_TOOL:
            self._latest_call = (call_key, assessment.effects)
        self._remember(event, assessment, assessment.decision)
        if any(found[1] == WITHHELD for text in event.output for found in PLACEHOLDER.finditer(text)):
            add_taint(self._store, session_of(event), assessment.project, (), ())  # as the hook did then
        return Verdict(decision=assessment.decision, findings=assessment.findings), assessment

    def context_of(self, event: Event, assessment: Assessment) -> Context:
        return self._context(event, assessment, Deadline(SECONDS_AFTER_TOOL))

    def without_secrets(self, text: str, context: Context, known: Iterable[str] = ()) -> str:
        visit = self._content.visit(context, "", live=False)
        for span in reversed(self._content.secret_spans(text, visit)):
            text = f"{text[: span.start]}[{span.kind}]{text[span.end :]}"
        for value in known:
            text = text.replace(value, "[hidden]")
        return text

    def _situation(self, event: Event) -> Assessment:
        return self._looks.once((event.start_folder, event.cwd), lambda: self._first_situation(event))

    def _first_situation(self, event: Event) -> Assessment:
        """Under `observe`, what matters is what would happen without it."""
        situation = super()._situation(event)
        config = situation.config
        if config.settings.preset != "observe":
            return situation
        return replace(situation, config=replace(config, settings=replace(config.settings, preset="default")))

    def _context(self, event: Event, situation: Assessment, deadline: Deadline) -> Context:
        context = _StillContext(event, situation.config.settings, self._folders, deadline)
        context.looks = self._looks
        context.credentials = self._looks.once(situation.config, dict)
        if len(context.credentials) > _MAX_LOOKS:
            context.credentials.clear()
        return context

    def _inspect_effects(
        self, context: Context, situation: Assessment, findings: list[Finding]
    ) -> Assessment:
        """Agents repeat their short commands all day."""
        event, inspect = context.event, super()._inspect_effects
        if not isinstance(event.call, ShellCall) or len(event.call.command) > _SHORT_COMMAND:
            return inspect(context, situation, findings)
        staged = tuple(staged_in(self._store, event).items())
        question = (event.call, event.host, event.start_folder, event.cwd, staged)
        if question not in self._judged:
            assessment = inspect(context, situation, findings)
            if len(assessment.effects) <= _FEW_EFFECTS:
                remember(self._judged, question, (assessment, tuple(findings)))
            return assessment
        assessment, found = self._judged[question]
        findings += found
        return assessment

    def _plan(self, effects: Sequence[Effect], context: Context) -> Plan | None:
        """Only a folder is likely to be too large to save, and planning for the rest takes time."""
        folders = [effect for effect in effects if isinstance(effect, Delete) and effect.recursive]
        return super()._plan(folders, context)

    def _inspect_budget(self, visit: Visit) -> None:
        """The other budgets go by today's spending."""
        if visit.event.moment is Moment.BEFORE_TOOL:
            dispatch.judge(visit)
