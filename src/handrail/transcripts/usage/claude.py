"""Claude Code logs a reply once per content block, and copies it into resumed and side sessions."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from handrail.transcripts.lines import Records
from handrail.transcripts.usage.reader import UNNAMED_MODEL, Count, Reader, Reply, seconds


class _Lifetimes(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0


class _ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class _Usage(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation: _Lifetimes | None = None
    server_tool_use: _ServerTools | None = None
    speed: str | None = None
    iterations: "list[_Usage] | None" = None
    type: str | None = None
    model: str | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None


class _Echo(Struct, gc=False):
    message: "_Line | None" = None


class _Line(Struct, gc=False, rename="camel"):
    type: str = "assistant"
    subtype: str | None = None
    message: _Message | None = None
    data: _Echo | None = None
    timestamp: datetime | None = None
    request_id: str | None = None
    uuid: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    is_sidechain: bool | None = None


_LINES = Records(_Line)


class ClaudeReader(Reader):
    def read(self, lines: Iterable[bytes]) -> list[Reply]:
        progress, decode = self.progress, _LINES.decode
        replies = []
        for text in lines:
            if (outer := decode(text)) is None:
                continue
            line = (outer.data and outer.data.message) or outer
            message = line.message
            if line.type != "assistant" or not message or not (usage := message.usage):
                if line.subtype == "compact_boundary":
                    self.note_compaction()
                continue
            moment = line.timestamp or outer.timestamp
            if moment is None or message.model == "<synthetic>":
                continue
            reply = _reply(usage, message.id or line.uuid or str(moment), seconds(moment), message.model)
            if not line.request_id:  # a gateway, which may give every reply the same id
                written = reply.cache_write + reply.cache_write_hour
                reply.key += f" {reply.model} {reply.input} {written} {reply.cache_read}"
            replies.append(reply)
            for number, step in enumerate(usage.iterations or ()):
                if step.type == "advisor_message":
                    replies.append(_reply(step, f"{reply.key} advice {number}", reply.time, step.model))
            progress.session = outer.session_id or progress.session
            progress.folder = progress.folder or outer.cwd or ""
            if line is outer and not line.is_sidechain:
                self.note_context(reply.model, reply.prompt + reply.output)
        return replies


def _reply(usage: _Usage, key: str, time: float, model: str | None) -> Reply:
    written, hourly = usage.cache_creation_input_tokens or 0, 0
    if lifetimes := usage.cache_creation:
        hourly = lifetimes.ephemeral_1h_input_tokens or 0
        written = max(lifetimes.ephemeral_5m_input_tokens or 0, written - hourly)
    fresh, output, read = (
        usage.input_tokens or 0,
        usage.output_tokens or 0,
        usage.cache_read_input_tokens or 0,
    )
    searches = (usage.server_tool_use.web_search_requests or 0) if usage.server_tool_use else 0
    fast = usage.speed == "fast"
    completeness = fresh + output + written + hourly + read + searches + fast
    model = model or UNNAMED_MODEL
    return Reply(key, time, model, fresh, output, written, hourly, read, searches, fast, completeness)
