"""The hook protocol of any runner that sends Claude-style fields. The known hosts refine it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from handrail.events import Event, Moment
from handrail.hosts.payload import Caller, Payload
from handrail.verdicts import Decision, Verdict

Reply = dict[str, Any]

_TAKES_CONTEXT = (Moment.START, Moment.PROMPT, Moment.BEFORE_TOOL, Moment.AFTER_TOOL, Moment.FAILED_TOOL)


class Runner:
    name = "other"
    events: ClassVar[Mapping[Moment, str]] = {
        Moment.START: "SessionStart",
        Moment.PROMPT: "UserPromptSubmit",
        Moment.BEFORE_TOOL: "PreToolUse",
        Moment.AFTER_TOOL: "PostToolUse",
        Moment.FAILED_TOOL: "PostToolUseFailure",
        Moment.CONFIG_CHANGE: "ConfigChange",
    }
    reports_shell_folder = True
    checks_typed_input = True

    def event(self, payload: Payload, caller: Caller, home: Path) -> Event:
        """The event without its tool call, which a broken payload may not yield."""
        cwd = payload.cwd or caller.cwd
        if not os.path.isabs(cwd):
            cwd = os.path.normpath(os.path.join(caller.cwd, cwd))
        moment = self.moment(payload, caller)
        start_folder = self.start_folder(cwd, payload, caller)
        return Event(
            moment=moment,
            cwd=cwd,
            environment=caller.environment,
            host=self.name,
            session=payload.session_id or "",
            call_id=self.call_id(payload),
            prompt=payload.prompt or "",
            changed_file=payload.file_path or "",
            start_folder=start_folder,
            granted_folders=(
                self.granted_folders(start_folder or cwd, caller, home)
                if moment is Moment.BEFORE_TOOL
                else ()
            ),
            can_ask=self.can_ask(payload, caller),
            cwd_is_certain=self.reports_shell_folder,
            typed_input_is_checked=self.checks_typed_input,
        )

    def moment(self, payload: Payload, caller: Caller) -> Moment:
        if not payload.hook_event_name:
            return caller.moment or Moment.BEFORE_TOOL
        named = (moment for moment, name in self.events.items() if name == payload.hook_event_name)
        # A tool call under a name that we do not know is still what its entry was installed for.
        return next(named, caller.moment if caller.moment and payload.tool_name else Moment.OTHER)

    def call_id(self, payload: Payload) -> str:
        # Codex shows a patch in a shell command twice, the second time under an id of its own.
        is_repeat = payload.tool_name == "apply_patch"
        return (is_repeat and payload.parent_tool_use_id) or payload.tool_use_id or ""

    def can_ask(self, payload: Payload, caller: Caller) -> bool:
        return False

    def start_folder(self, cwd: str, payload: Payload, caller: Caller) -> str:
        return ""

    def granted_folders(self, start_folder: str, caller: Caller, home: Path) -> tuple[str, ...]:
        return ()

    def reply(self, verdict: Verdict, moment: Moment, payload: Payload) -> Reply:
        """Holds no empty or unknown key: over either, some host discards the reply and runs the call."""
        reply: Reply = {}
        if verdict.decision is not Decision.SILENT:
            reply = self.objection(verdict, moment, payload)
        if verdict.user_note:
            reply["systemMessage"] = verdict.user_note
        if verdict.model_note and moment in _TAKES_CONTEXT:
            reply.setdefault("hookSpecificOutput", {})["additionalContext"] = verdict.model_note
        if "hookSpecificOutput" in reply:
            reply["hookSpecificOutput"]["hookEventName"] = self.events.get(moment, payload.hook_event_name)
        return reply

    def objection(self, verdict: Verdict, moment: Moment, payload: Payload) -> Reply:
        match moment:
            case Moment.BEFORE_TOOL:
                return self.stop_call(verdict)
            case Moment.AFTER_TOOL | Moment.FAILED_TOOL:
                return self.withhold_output(verdict.reason, moment, payload)
            case Moment.CONFIG_CHANGE:
                return block(verdict.reason)
        return {"systemMessage": verdict.reason}

    def stop_call(self, verdict: Verdict) -> Reply:
        # Runners differ in which of the two forms they read.
        return block(verdict.reason) | permission(Decision.DENY, verdict.reason)

    def withhold_output(self, reason: str, moment: Moment, payload: Payload) -> Reply:
        return block(reason)


def block(reason: str) -> Reply:
    return {"decision": "block", "reason": reason}


def permission(decision: Decision, reason: str) -> Reply:
    return {"hookSpecificOutput": {"permissionDecision": decision.value, "permissionDecisionReason": reason}}
