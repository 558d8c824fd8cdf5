"""Gemini CLI appends a message again whenever it changes. Older versions keep one JSON document."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct, field

from handrail.disk import read_text
from handrail.transcripts.lines import Records
from handrail.transcripts.usage.reader import UNNAMED_MODEL, Count, Reader, Reply, seconds


class _Tokens(Struct, gc=False):
    input: Count = 0
    prompt: Count = 0  # in a run's totals, this is the count that includes `cached`
    output: Count = 0
    candidates: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0
    total: Count = 0


class _Stats(Struct):
    models: "dict[str, _Record]" = field(default_factory=dict)


class _Record(Struct, rename="camel"):
    id: str | None = None
    type: str | None = None
    timestamp: datetime | None = None
    start_time: datetime | None = None
    model: str | None = None
    tokens: _Tokens | None = None
    session_id: str | None = None
    messages: "list[_Record] | None" = None
    stats: _Stats | None = None


_RECORDS = Records(_Record)


class GeminiReader(Reader):
    def read(self, lines: Iterable[bytes]) -> list[Reply]:
        replies: list[Reply] = []
        for record in filter(None, map(_RECORDS.decode, lines)):
            if record.session_id and not self.progress.thread:
                self._begin(record.session_id)
            for message in (record, *(record.messages or ())):
                if message.type == "gemini" and message.tokens and message.timestamp:
                    reply = self._reply(message.id or str(message.timestamp), message, message.timestamp)
                    self.note_context(reply.model, reply.prompt + reply.output)
                    self.progress.has_records = True
                    replies.append(reply)
            if not self.progress.has_records:
                replies += self._totals_of_run(record)
        return replies

    def _begin(self, thread: str) -> None:
        project, _, below = self.transcript.path.rpartition("/chats/")
        self.progress.thread = thread
        self.progress.session = below.partition("/")[0] if "/" in below else thread
        self.progress.folder = (read_text(f"{project}/.project_root") or project.rpartition("/")[2]).strip()

    def _totals_of_run(self, record: _Record) -> Iterator[Reply]:
        if record.stats and (moment := record.timestamp or record.start_time):
            for model, totals in record.stats.models.items():
                yield self._reply(model, _Record(model=model, tokens=totals.tokens), moment)

    def _reply(self, name: str, record: _Record, moment: datetime) -> Reply:
        tokens = record.tokens or _Tokens()
        prompt, read, tool = tokens.prompt or tokens.input or 0, tokens.cached or 0, tokens.tool or 0
        output = (tokens.output or tokens.candidates or 0) + (tokens.thoughts or 0)
        is_apart = tokens.total == prompt + read + output + tool
        fresh = prompt if is_apart else max(prompt - read, 0)
        key = f"{self.progress.thread or self.transcript.path} {name}"
        return Reply(key, seconds(moment), record.model or UNNAMED_MODEL, fresh + tool, output, 0, 0, read)
