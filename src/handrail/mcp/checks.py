"""Puts what passes through the proxy to the engine."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from handrail.assessment import UNFINISHED
from handrail.content.placeholders import Keyring
from handrail.content.receipts import Receipts, sealed
from handrail.engine import Engine
from handrail.events import Event, Moment, OtherCall
from handrail.folders import Folders
from handrail.limits import UncheckedError
from handrail.mcp.wrapped import Server
from handrail.policy import messages
from handrail.recording import Recorder
from handrail.store import ForgivingStore, Store
from handrail.verdicts import Decision, Finding, Verdict

HOST = "proxy"


class RefusedError(Exception):
    """The message is the whole reason, in our own words."""

    @classmethod
    def by(cls, rule: str, detail: str = "") -> "RefusedError":
        return cls(messages.objection([Finding(rule, detail)]))


class Passage(Struct, frozen=True):
    """A call that may go to the server."""

    event: Event
    arguments: Any  # as the server gets them
    note: str = ""  # for the model, with the result


class Checks:
    def __init__(
        self, folders: Folders, server: Server, environment: Mapping[str, str], tell: Callable[[str], None]
    ) -> None:
        self.store = ForgivingStore(Store(folders.state))
        self._engine = Engine(folders)
        self._recorder = Recorder(folders, self._engine)
        self._keyring = Keyring(folders.state)
        self._receipts = Receipts(self.store, self._keyring)
        self._receipts.ask_for()
        self._server = server.name
        self._tell = tell
        self._idleness = ""
        self._event = Event(
            moment=Moment.OTHER,
            cwd=os.getcwd(),
            environment=environment,
            host=HOST,
            session=f"client-{os.getppid()}",  # so that what one server plants cannot steer another
            granted_folders=server.folders(),
            can_ask=False,
            is_proxied=True,
        )

    def warm_up(self) -> None:
        self._engine.warm_up()

    def call(self, tool: str, arguments: Any) -> Passage:
        self._report_idleness()
        event = replace(
            self._event,
            moment=Moment.BEFORE_TOOL,
            call=OtherCall(tool, arguments, self._server),
            arguments=arguments,
            call_id=os.urandom(8).hex(),
        )
        if agent := self._receipts.take(tool, arguments):
            # The hook has judged this very call, and may have asked. The result belongs to its session.
            return Passage(replace(event, host=agent.host, session=agent.session), arguments)
        verdict = self._judge(event)
        rewritten = arguments if verdict.arguments is None else verdict.arguments
        return Passage(event, rewritten, verdict.model_note)

    def output(self, texts: Sequence[str], passage: Passage | None, *, instructs: bool) -> Verdict:
        """Without a passage, the texts answer no call: they are a list, a log line or a request."""
        event = passage.event if passage else replace(self._event, call=OtherCall("", None))
        event = replace(event, moment=Moment.AFTER_TOOL, output=tuple(texts), output_instructs=instructs)
        # Of a call that the hook sees too, the record gets only what the proxy alone has found.
        return self._judge(event, record_silence=passage is not None and event.host == HOST)

    def refuse(self, tool: str, rule: str) -> RefusedError:
        """For a call that the proxy's own rules stop."""
        event = replace(self._event, moment=Moment.BEFORE_TOOL, call=OtherCall(tool, None, self._server))
        verdict = Verdict(decision=Decision.DENY, findings=(Finding(rule),))
        self._recorder.record(event, verdict, self._engine.explain(self._event)[1], tool="", started=None)
        return RefusedError.by(rule)

    def description(self, texts: Sequence[str]) -> tuple[str, Mapping[str, str]]:
        """The rule that a planted instruction in it meets, and what to mask. Nothing is tainted."""
        event = replace(self._event, moment=Moment.AFTER_TOOL, call=OtherCall("", None))
        verdict, assessment = self._engine.explain(replace(event, output=tuple(texts), output_instructs=True))
        for finding in verdict.findings:
            if finding.rule == UNFINISHED and verdict.decision is not Decision.SILENT:
                raise UncheckedError(finding.detail)
        rules = (rule for rule in assessment.treatment.noted_rules if rule.startswith("injection/"))
        return next(rules, ""), verdict.output

    def seal(self, note: str) -> str:
        return sealed(note, self._keyring)

    def enforces(self, rule: str) -> bool:
        assessment = self._engine.explain(self._event)[1]
        return not self._report_idleness() and assessment.decision_of(Finding(rule)) is not Decision.SILENT

    def _judge(self, event: Event, *, record_silence: bool = True) -> Verdict:
        started = time.perf_counter()
        verdict, assessment = self._engine.decide(event)
        self._recorder.record(event, verdict, assessment, tool="", started=started, if_silent=record_silence)
        if verdict.user_note:
            self._tell(verdict.user_note)
        if verdict.decision is not Decision.SILENT:
            raise RefusedError(verdict.reason)
        return verdict

    def _report_idleness(self) -> str:
        assessment = self._engine.explain(self._event)[1]
        idleness = assessment.off_duty or "observing" * (assessment.config.settings.preset == "observe")
        if idleness and idleness != self._idleness:
            self._tell(f"Handrail is not guarding this server ({idleness}). Only --allow and --deny apply.")
        self._idleness = idleness
        return idleness
