"""One hook call from end to end: the host's payload in, the host's reply out."""

import os
import signal
import time
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from handrail import client
from handrail.assessment import UNFINISHED, Assessment, cause_of
from handrail.config.decisions import decision_for
from handrail.engine import Engine
from handrail.events import TOOL_MOMENTS, Event, Moment
from handrail.folders import Folders
from handrail.hosts import HOSTS, recognise
from handrail.hosts.examples import COMMANDS, example_payload
from handrail.hosts.payload import Caller, Payload, decode, salvage
from handrail.hosts.runner import Reply
from handrail.hosts.tools import tool_call
from handrail.installation.servers import is_own_call
from handrail.installation.tampering import is_harmed
from handrail.limits import UncheckedError
from handrail.recording import Recorder
from handrail.rules.catalog import catalog
from handrail.verdicts import Decision, Finding, Verdict

_HOOK_RULE = "self/hook"
_HOOK_LOST = (
    f"Handrail [{_HOOK_RULE}]: this change to the settings removes or switches off Handrail's hook, so "
    "this session keeps its old settings. The file itself is still changed: the user can check it with "
    "`handrail doctor`, or remove Handrail with `handrail uninstall`."
)
_KEEP_SETTINGS = Verdict(
    decision=Decision.DENY, reason=_HOOK_LOST, findings=(Finding(_HOOK_RULE),), user_note=_HOOK_LOST
)


class Outcome(Struct, frozen=True):
    event: Event
    verdict: Verdict
    reply: Reply


class Hook:
    def __init__(self, folders: Folders) -> None:
        self.engine = Engine(folders)
        self._folders = folders
        self._recorder = Recorder(folders, self.engine)

    def answer(self, request: client.Request, failure: str = "") -> bytes:
        """The bytes for the host: none at all when there is nothing to say."""
        host, moment, preview, pid, cwd, environment, raw = request
        caller = Caller(
            host=host,
            moment=Moment(moment) if moment else None,
            pid=pid,
            cwd=os.fsdecode(cwd),
            environment={os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()},
        )
        reply = self.decide(raw, caller, preview, failure).reply
        return msgspec.json.encode(reply) + b"\n" if reply else b""

    def answer_alone(self, request: client.Request, seconds: float, failure: str) -> bytes:
        """For a client without a daemon. Nobody else is there to keep the deadline, so an alarm does."""

        def give_up(*_: object) -> None:
            signal.signal(signal.SIGALRM, lambda *_: os._exit(client.EXIT_UNCHECKED))
            signal.alarm(2)
            raise UncheckedError("the check took too long")

        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        return self.answer(request, failure)

    def warm_up(self) -> None:
        """Loads the rules and code that calls would otherwise wait for."""
        home = str(self._folders.home)
        for name in COMMANDS:
            payload = example_payload(name, HOSTS["claude"], home)
            self.decide(payload, Caller(environment={"HOME": home}, cwd=home), preview=True)

    def decide(self, raw: bytes, caller: Caller, preview: bool = False, failure: str = "") -> Outcome:
        """A failure is why the call cannot be checked. A preview leaves no trace, and raises it instead."""
        started = time.perf_counter()
        try:
            payload = decode(raw)
        except UncheckedError as error:
            payload, failure = salvage(raw), str(error)
        runner = HOSTS.get(caller.host) or recognise(payload)
        event = runner.event(payload, caller, self._folders.home)
        try:
            if failure:
                raise UncheckedError(failure)
            if event.moment in TOOL_MOMENTS:
                event = replace(event, call=tool_call(payload))
                if is_own_call(event, payload, self._folders):  # its arguments are only looked at
                    event = replace(event, call=None, arguments=None)
            verdict, assessment = self._judge(event, preview)
        except Exception as error:
            if preview:
                raise
            verdict, assessment = self.engine.unchecked(event, cause_of(error), _identity(payload, raw))
        if not preview:
            as_sent = replace(event, arguments=payload.tool_input)
            self._recorder.record(as_sent, verdict, assessment, tool=payload.tool_name, started=started)
        return Outcome(event, verdict, runner.reply(verdict, event.moment, payload))

    def _judge(self, event: Event, preview: bool) -> tuple[Verdict, Assessment | None]:
        verdict, assessment = self.engine.explain(event) if preview else self.engine.decide(event)
        loses_hook = event.moment is Moment.CONFIG_CHANGE and self._loses_hook(event)
        return _KEEP_SETTINGS if loses_hook else verdict, assessment

    def _loses_hook(self, event: Event) -> bool:
        settings, file = self.engine.settings(), Path(event.cwd, event.changed_file)
        if settings.preset == "observe" or decision_for(catalog()[_HOOK_RULE], settings) is Decision.SILENT:
            return False
        return file.suffix == ".json" and is_harmed(file, self._folders)


def _identity(payload: Payload, raw: bytes) -> bytes:
    """What stays the same when the agent repeats a call. Its ids and times do not."""
    if payload.tool_input is None:
        return raw.partition(b'"tool_input"')[2].partition(b'"tool_use_id"')[0] or raw
    return msgspec.json.encode((payload.tool_name, payload.tool_input), order="sorted")


def load(home: str) -> Hook:
    """Raises if the package is incomplete: it could then neither judge a call nor say why."""
    if UNFINISHED not in catalog():
        raise ImportError("the rules are missing")
    return Hook(Folders.for_hook(Path(home)))
