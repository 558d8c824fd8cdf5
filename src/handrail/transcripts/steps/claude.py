"""Claude Code logs a call in an assistant's line and its result in a user's. A fork copies both."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from handrail.events import Moment
from handrail.hosts.payload import Payload
from handrail.transcripts.lines import Records
from handrail.transcripts.steps.reader import Reader, Step, checksum, objects_in, text_of, text_or_empty

# Older versions mark a refusal by these words alone.
_REFUSAL = re.compile(
    r"The user doesn't want to (?:proceed|take this action)|PreToolUse:|Permission (?:to use|for this)"
    r"|Claude requested permissions|Hook PreToolUse|<tool_use_error>"
)
_LINE_NUMBER = re.compile(r"(?m)^ {0,8}\d{1,7}[\t→]")
_ATTACHED_FILES = ("file", "edited_text_file")


class _Line(Struct, rename="camel"):
    type: Any = None
    message: Any = None
    attachment: Any = None
    timestamp: Any = None
    uuid: Any = None
    session_id: Any = None
    cwd: Any = None
    is_sidechain: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    tool_use_result: Any = None
    permission_decision: Any = None


class ClaudeReader(Reader):
    records = Records(_Line)
    _cwd = ""

    def read(self, record: _Line) -> Iterator[Step]:
        if record.type not in ("user", "assistant", "attachment"):
            return
        self.note_time(record.timestamp)
        self._cwd = text_or_empty(record.cwd) or self._cwd
        self.folder = self.folder or self._cwd
        self.session = text_or_empty(record.session_id) or self.session
        if isinstance(record.attachment, dict) and record.attachment.get("type") in _ATTACHED_FILES:
            yield self._attached_file(record)
        content = record.message.get("content") if isinstance(record.message, dict) else None
        for block in objects_in(content):
            if block.get("type") == "tool_use":
                yield self._call(block, record)
            elif block.get("type") == "tool_result":
                yield self._result(block, record)
        is_written_by_host = record.is_meta or record.is_compact_summary
        if record.type == "user" and not is_written_by_host and (prompt := text_of(content)):
            key = f"{record.uuid} {record.timestamp} {checksum(prompt)}"
            yield Step(Moment.PROMPT, self.time, key, self._payload(record, prompt=prompt))

    def _payload(self, line: _Line, **fields: Any) -> Payload:
        return Payload(cwd=self._cwd, agent_id=line.is_sidechain, **fields)

    def _call(self, block: dict[str, Any], line: _Line) -> Step:
        call_id, arguments = text_or_empty(block.get("id")), block.get("input")
        name = text_or_empty(block.get("name"))
        payload = self._payload(line, tool_name=name, tool_input=arguments, tool_use_id=call_id)
        key = f"{call_id} {line.uuid} {line.timestamp} {checksum(arguments)}"
        return self.expect(call_id, Step(Moment.BEFORE_TOOL, self.time, key, payload))

    def _result(self, block: dict[str, Any], line: _Line) -> Step:
        content, whole = block.get("content"), line.tool_use_result
        text = text_of(content)
        call = self.call_with(block.get("tool_use_id"))
        if call is None:  # its line is lost, yet the model has read this
            key = f"{block.get('tool_use_id')} {line.uuid} {line.timestamp}"
            call = Step(Moment.BEFORE_TOOL, self.time, key, self._payload(line, tool_name="unknown"))
        if block.get("is_error"):
            decision = line.permission_decision
            is_rejected = isinstance(decision, dict) and decision.get("decision") == "reject"
            is_refused = is_rejected or bool(_REFUSAL.match(text))
            return self.result(call, text, Moment.FAILED_TOOL, was_refused=is_refused)
        tool = call.payload.tool_name
        # `whole` is what the hook gets: without the host's own framing, which reads like an instruction.
        if isinstance(whole, dict) and tool != "Bash":
            return self.result(call, whole, seen=text)
        return self.result(call, _LINE_NUMBER.sub("", text) if tool == "Read" else content)

    def _attached_file(self, line: _Line) -> Step:
        file = line.attachment
        payload = self._payload(
            line,
            tool_name="Read",
            tool_input={"file_path": text_or_empty(file.get("filename"))},
            tool_response=file.get("content") or file.get("snippet"),
        )
        return Step(Moment.AFTER_TOOL, self.time, f"{line.uuid} {line.timestamp}", payload, is_hooked=False)
