"""The hook protocol of any runner that sends Claude-style fields. The known hosts refine it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from handrail.events import Event, Moment
from handrail.hosts.payload import Caller, Payload
from handrail.nested import labelled_texts, map_texts
from handrail.verdicts import Decision, Verdict

Reply = dict[str, Any]

_DID_RUN = "Handrail: this call did run and must not be repeated. Its output follows, with parts replaced."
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
    replaces_failed_output = False

    def event(self, payload: Payload, caller: Caller, home: Path) -> Event:
        """The event without its tool call, which a broken payload may not yield."""
        cwd = payload.cwd or caller.cwd
        if not os.path.isabs(cwd):
            cwd = os.path.normpath(os.path.join(caller.cwd, cwd))
        moment, prompt = self.moment(payload, caller), payload.prompt or ""
        shown = list(labelled_texts(_without_media(self.shown(payload))))
        start_folder = self.start_folder(cwd, payload, caller)
        return Event(
            moment=moment,
            cwd=cwd,
            environment=caller.environment,
            host=self.name,
            session=payload.session_id or "",
            call_id=self.call_id(payload),
            arguments=payload.tool_input,
            output=tuple(text for _, text in shown),
            output_labels={text: label for label, text in shown},
            output_can_be_replaced=moment is not Moment.FAILED_TOOL or self.replaces_failed_output,
            prompt="" if payload.agent_id or prompt.startswith("<task-notification>") else prompt,
            is_fork=payload.source == "fork",
            is_compacted=payload.source == "compact",
            by_sub_agent=bool(payload.agent_id),
            transcript=payload.transcript_path or "",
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

    def shown(self, payload: Payload) -> Any:
        """The part of a tool's result that the model gets."""
        return payload.error if payload.tool_response is None else payload.tool_response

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
        elif verdict.output:
            reply = self.replace_output(verdict, payload)
        if verdict.arguments is not None and verdict.decision is not Decision.DENY:
            reply.setdefault("hookSpecificOutput", {}).update(self.replace_input(verdict.arguments))
        if verdict.user_note:
            reply["systemMessage"] = verdict.user_note
        is_in_reason = verdict.output and "reason" in reply
        if verdict.model_note and moment in _TAKES_CONTEXT and not is_in_reason:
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

    def replace_input(self, arguments: Any) -> Reply:
        return {"updatedInput": arguments}

    def replace_output(self, verdict: Verdict, payload: Payload) -> Reply:
        return self.output_as_reason(verdict, payload) | output_in_place(verdict, payload)

    def output_as_reason(self, verdict: Verdict, payload: Payload) -> Reply:
        """For hosts on which only a block keeps output from the model. They show it as an error."""
        changed = map_texts(self.shown(payload), lambda text: verdict.output.get(text, text))
        return block("\n".join(filter(None, [_DID_RUN, verdict.model_note, _as_text(changed)])))


def output_in_place(verdict: Verdict, payload: Payload) -> Reply:
    changed = map_texts(payload.tool_response, lambda text: verdict.output.get(text, text))
    return {"hookSpecificOutput": {"updatedToolOutput": changed}}


def _without_media(response: Any) -> Any:
    """Without the bytes of images and the like, and the fields that the model never sees as text."""
    if isinstance(response, list):
        return [_without_media(item) for item in response]
    if not isinstance(response, dict):
        return response
    unseen = ["inlineData", "originalFile", "base64", *["blob"] * ("uri" in response)]
    unseen += ["data"] * (response.get("type") in ("image", "audio")) + ["stdout"] * (
        response.get("isImage") is True
    )
    unseen += ["type"] * (response.get("type") in ("text", "create", "update", "resource", "image", "audio"))
    return {key: _without_media(item) for key, item in response.items() if key not in unseen}


def _as_text(result: Any) -> str:
    match result:
        case str():
            return result
        case {"content": list(blocks)}:
            rest = {key: item for key, item in result.items() if key != "content" and item}
            return _as_text([*blocks, rest] if rest else blocks)
        case {"text": str(text)} if result.keys() <= {"type", "text", "annotations", "_meta"}:
            return text
        case {"type": "image" | "audio"} | {"inlineData": _}:
            return "[An image or sound stood here. This agent cannot show it beside replaced text.]"
        case list():
            return "\n".join(dict.fromkeys(_as_text(item) for item in result if item is not None))
    return json.dumps(result, ensure_ascii=False)


def block(reason: str) -> Reply:
    return {"decision": "block", "reason": reason}


def permission(decision: Decision, reason: str) -> Reply:
    return {"hookSpecificOutput": {"permissionDecision": decision.value, "permissionDecisionReason": reason}}
