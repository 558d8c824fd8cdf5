"""Gemini CLI appends a message again whenever one of its calls changes state."""

import hashlib
import os
import re
from collections.abc import Iterator
from typing import Any

from handrail.disk import lineage, read_text
from handrail.events import Moment
from handrail.hosts.payload import Payload
from handrail.hosts.settings_files import value_at
from handrail.nested import map_texts, texts_in
from handrail.transcripts.lines import Records
from handrail.transcripts.steps.reader import (
    Reader,
    Step,
    checksum,
    objects_in,
    text_of,
    text_or_empty,
    without_own_notes,
)

_MCP_TITLE = re.compile(r"(.+) \((.+) MCP Server\)")
_WORKSPACE = re.compile(r"Workspace Directories:\W*?- (/.*)|working in the directory: (/.*)")
_REFUSAL = re.compile(r"Tool execution (?:blocked|denied)|\[Operation Cancelled\]")
_PATH = re.compile(r"(?<![\w.])/[\w./@+-]{2,300}")


class GeminiReader(Reader):
    records = Records(dict[str, Any])

    def __init__(self, path: str) -> None:
        super().__init__(path)
        project, is_in_place, self._below = path.rpartition("/chats/")
        self.folder = (read_text(f"{project}/.project_root") or "").strip() if is_in_place else ""
        self._folder_hash = ""

    def read(self, record: dict[str, Any]) -> Iterator[Step]:
        """Repeats are left in: they have the key of the first."""
        if not self.thread and isinstance(record.get("sessionId"), str):
            self._begin(record)
        rewritten = value_at(record, "$set", "messages")
        for message in (record, *objects_in(record.get("messages") or rewritten)):
            self.note_time(message.get("timestamp"))
            if message.get("type") == "user":
                yield from self._prompt(message)
            for call in objects_in(message.get("toolCalls")):
                yield from self._call(call, message)

    def _begin(self, header: dict[str, Any]) -> None:
        self.thread = header["sessionId"]
        is_below_parent = "/chats/" in self.path and "/" in self._below
        self.session = self._below.partition("/")[0] if is_below_parent else self.thread
        self.note_time(header.get("startTime"))
        self.folder = self.folder or next(texts_in(header.get("directories")), "")
        self._folder_hash = text_or_empty(header.get("projectHash"))

    def _prompt(self, message: dict[str, Any]) -> Iterator[Step]:
        text = text_of(message.get("content"))
        if text.startswith("<session_context>"):
            named = _WORKSPACE.search(text)
            self.folder = self.folder or (named[named.lastindex or 0].strip() if named else "")
        elif text:
            payload = Payload(cwd=self.folder, agent_id=self.session != self.thread, prompt=text)
            yield Step(Moment.PROMPT, self.time, f"{message.get('id')} {checksum(text)}", payload)

    def _call(self, call: dict[str, Any], message: dict[str, Any]) -> Iterator[Step]:
        self.folder = self.folder or self._folder_behind(call.get("args"))
        mcp = _MCP_TITLE.fullmatch(text_or_empty(call.get("displayName"))[:300])
        payload = Payload(
            cwd=self.folder,
            tool_name=text_or_empty(call.get("name")),
            tool_input=call.get("args"),
            mcp_context={"tool_name": mcp[1], "server_name": mcp[2]} if mcp else None,
        )
        key = f"{message.get('id') or self.thread} {call.get('id') or checksum(call.get('args'))}"
        step = Step(Moment.BEFORE_TOOL, self.time, key, payload)
        yield step
        if call.get("status") in ("success", "error", "cancelled") or call.get("result"):
            self.note_time(call.get("timestamp"))
            parts = objects_in(call.get("result"))
            responses = [value_at(part, "functionResponse", "response") or part.get("text") for part in parts]
            error = text_of([value_at(response, "error") for response in responses])
            shown = map_texts(responses or call.get("result"), without_own_notes)
            response = {"llmContent": shown, "error": bool(error)}
            yield self.result(step, response, was_refused=bool(_REFUSAL.match(error)))

    def _folder_behind(self, arguments: Any) -> str:
        """Older versions name the project only by a hash of its path."""
        paths = (path for text in texts_in(arguments) for path in _PATH.findall(text[:1000]))
        for folder in (above for path in (os.getcwd(), *paths) for above in lineage(path)):
            if hashlib.sha256(os.fsencode(folder)).hexdigest() == self._folder_hash:
                return folder
        return ""
