"""Codex logs what the model said, and what then ran. In code mode the model says only a script."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from handrail.events import Moment
from handrail.hosts.payload import Payload
from handrail.hosts.settings_files import value_at
from handrail.transcripts.lines import Records
from handrail.transcripts.steps.codex_calls import Call, item_call, named_call, script_calls
from handrail.transcripts.steps.reader import (
    Reader,
    Step,
    checksum,
    objects_in,
    remember,
    text_of,
    text_or_empty,
    without_own_notes,
)

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_UNHOOKED_TOOLS = ("write_stdin", "wait")
_REFUSAL = re.compile(r"(?:Command|Tool call) blocked by PreToolUse hook|[\w ]{0,30}rejected by user")
_SCRIPT_ERROR = "Script error:\n"
_HEADING = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process \w+ with|Original token count|Total output lines|Script \w+)"
    r".*\n)+Output:\n?"
)
_OLD_FOLDER = re.compile(r"<environment_context>.*?(?:<cwd>|working directory: )([^<\n]+)", re.DOTALL)
_WRITTEN_BY_HOST = re.compile(r"<[a-z_]+>|# AGENTS\.md instructions")
_MAX_HELD_RESULTS = 100


class _Script(Struct):
    """A script of code mode whose output has yet to come."""

    call: Step
    ran: list[Call] = field(default_factory=list)
    results: list[Step] = field(default_factory=list)


class CodexReader(Reader):
    records = Records(dict[str, Any])

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.may_hold_copies = False
        self._cwd = ""
        self._logs_items = False
        self._direct_ids: dict[str, None] = {}
        self._script: _Script | None = None

    def read(self, record: dict[str, Any]) -> Iterator[Step]:
        self.note_time(record.get("timestamp"))
        match record:
            case {"type": "response_item", "payload": dict(item)}:
                yield from self._said(item)
            case {"type": "event_msg", "payload": {"type": "item_completed", "item": dict(item)}}:
                yield from self._ran(item)
            case {"type": "turn_context", "payload": {"cwd": str(cwd)}}:
                self._move_to(cwd)
            case {"type": "session_meta", "payload": dict(meta)}:
                self._begin(meta)
            # The oldest versions have no envelope, and the first keeps one document.
            case {"session": dict(meta), "items": items}:
                self._begin(meta)
                yield from (step for item in objects_in(items) for step in self._said(item))
            case {"type": str()}:
                yield from self._said(record)
            case {"id": str()}:
                self._begin(record)

    def finish(self) -> Iterator[Step]:
        script, self._script = self._script, None
        return iter(script.results if script else ())

    def _begin(self, meta: dict[str, Any]) -> None:
        if self.thread:  # a later one is part of a copied history
            return
        self.note_time(meta.get("timestamp"))
        self.thread = text_or_empty(meta.get("id"))
        spawner = meta.get("parent_thread_id") or value_at(
            meta, "source", "subagent", "thread_spawn", "parent_thread_id"
        )
        self.session = text_or_empty(spawner and (meta.get("session_id") or spawner)) or self.thread
        self.may_hold_copies = bool(spawner or meta.get("forked_from_id"))
        self._logs_items = meta.get("history_mode") == "paginated"
        self._move_to(text_or_empty(meta.get("cwd")))

    def _move_to(self, cwd: str) -> None:
        self._cwd = cwd or self._cwd
        self.folder = self.folder or cwd

    def _said(self, item: dict[str, Any]) -> Iterator[Step]:
        kind, call_id = item.get("type"), text_or_empty(item.get("call_id") or item.get("id"))
        if kind in _CALLS:
            yield from self._model_call(item, call_id)
        elif kind in _OUTPUTS:
            yield from self._output(call_id, _plain_output(item.get("output")))
        elif kind == "message" and item.get("role") == "user":
            text = text_of(item.get("content"))
            if folder := _OLD_FOLDER.match(text):
                self._move_to(folder[1].strip())
            elif text and not _WRITTEN_BY_HOST.match(text):
                payload = replace(self._step(Call("", None), "").payload, prompt=text)
                yield Step(Moment.PROMPT, self.time, f"prompt {checksum(text)}", payload)

    def _model_call(self, item: dict[str, Any], call_id: str) -> Iterator[Step]:
        name = text_or_empty(item.get("name")) or "local_shell"
        arguments = item.get("input", item.get("action", item.get("arguments")))
        if item["type"] == "function_call":
            with suppress(TypeError, ValueError, RecursionError):
                arguments = json.loads(arguments or "{}")
        if (namespace := text_or_empty(item.get("namespace"))).startswith("mcp__"):
            name = f"{namespace.removesuffix('__')}__{name}"
        call = self._step(named_call(name, arguments), call_id)
        if name == "exec" and isinstance(arguments, str):
            yield from self.finish()
            self._script = _Script(call)
            self.expect(call_id, call)
            return
        remember(self._direct_ids, call_id, None)
        self.expect(call_id, call)
        if name not in _UNHOOKED_TOOLS:
            yield call

    def _ran(self, item: dict[str, Any]) -> Iterator[Step]:
        item_id = text_or_empty(item.get("id"))
        if item_id in self._direct_ids or not (found := item_call(item)):
            return
        self._logs_items = True
        call = self._step(found[0], item_id)
        yield call
        result = self.result(call, found[1], was_refused=item.get("status") == "declined")
        if self._script and len(self._script.results) < _MAX_HELD_RESULTS:
            self._script.ran.append(found[0])
            self._script.results.append(result)
        else:
            yield result

    def _output(self, call_id: str, text: str) -> Iterator[Step]:
        call = self.call_with(call_id) or self._step(Call("unknown", None), call_id)
        if self._script and call is self._script.call:
            script, self._script = self._script, None
            yield from self._script_output(script, text)
        else:
            is_hooked = call.payload.tool_name not in _UNHOOKED_TOOLS
            yield self.result(call, text, is_hooked=is_hooked, was_refused=bool(_REFUSAL.match(text)))

    def _script_output(self, script: _Script, text: str) -> Iterator[Step]:
        """The hook sees each call's own result, and the model only what the script prints."""
        yield from (replace(result, seen=text) for result in script.results)
        ran = [(call.tool, call.arguments) for call in script.ran]
        written = script_calls(script.call.payload.tool_input)
        # A patch is logged by its outcome, so any that ran stands for the next one in the script.
        unlogged = [call for call in written if not _take(ran, call)]
        steps = [self._step(call, f"{script.call.key} {number}") for number, call in enumerate(unlogged)]
        steps = [step for step in steps if step.payload.tool_name not in _UNHOOKED_TOOLS]
        if _REFUSAL.match(text.rpartition(_SCRIPT_ERROR)[2]):
            for step in steps[:1]:  # a refused call has no record of its own, and ends the script
                yield from (step, self.result(step, text, was_refused=True))
        elif steps and not self._logs_items:
            yield from (*steps, self.result(steps[-1], text))
        elif not script.results:
            yield self.result(script.call, text, is_hooked=False)

    def _step(self, call: Call, call_id: str) -> Step:
        payload = Payload(
            cwd=os.path.normpath(os.path.join(self._cwd, call.folder)) if call.folder else self._cwd,
            agent_id=self.session != self.thread,
            tool_name=call.tool,
            tool_input=call.arguments,
            tool_use_id=call_id,
        )
        return Step(Moment.BEFORE_TOOL, self.time, f"{call_id} {checksum(call)}", payload)


def _take(ran: list[tuple[str, Any]], call: Call) -> bool:
    for index, (tool, arguments) in enumerate(ran):
        if tool == call.tool and (tool == "apply_patch" or arguments == call.arguments):
            del ran[index]
            return True
    return False


def _plain_output(output: Any) -> str:
    """Without what the host puts around it."""
    text = text_of(output.get("content") if isinstance(output, dict) else output)
    if text.startswith('{"output"'):
        with suppress(ValueError, RecursionError):
            text = text_or_empty(json.loads(text)["output"]) or text
    heading = _HEADING.match(text)
    return without_own_notes(text[heading.end() :] if heading else text)
