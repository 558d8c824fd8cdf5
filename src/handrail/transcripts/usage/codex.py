"""Codex logs running totals, and a fork opens with a replay of its parent's."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from handrail.disk import read_text
from handrail.transcripts.finding import transcripts_in
from handrail.transcripts.lines import Records, batches, open_log
from handrail.transcripts.usage.reader import UNNAMED_MODEL, Count, Reader, Reply, seconds

_FAST_TIERS = ("priority", "fast")


class _Usage(Struct, gc=False):
    input_tokens: Count = 0  # includes the next two
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0

    def counts(self) -> tuple[int, ...]:
        return tuple(count or 0 for count in astuple(self))


class _Info(Struct, gc=False):
    total_token_usage: _Usage | None = None
    last_token_usage: _Usage | None = None
    model_context_window: Count = 0


class _Payload(Struct):
    type: str | None = None
    id: str | None = None
    session_id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    source: Any = None
    cwd: str | None = None
    model: str | None = None
    turn_id: str | None = None
    response_id: str | None = None
    usage: _Usage | None = None
    info: _Info | None = None
    thread_settings: dict[str, Any] | None = None


class _Line(Struct):
    type: str
    payload: _Payload
    timestamp: datetime | None = None


_LINES = Records(_Line)


class CodexReader(Reader):
    def read(self, lines: Iterable[bytes]) -> list[Reply]:
        progress = self.progress
        replies = []
        for line in filter(None, map(_LINES.decode, lines)):
            payload = line.payload
            if line.type == "session_meta" and not progress.thread:  # a later one is part of a replay
                self._begin(payload)
            elif line.type == "turn_context":
                progress.model = payload.model or progress.model
            elif line.type == "compacted":
                self.note_compaction()
            elif payload.thread_settings and "service_tier" in payload.thread_settings:
                progress.fast = payload.thread_settings["service_tier"] in _FAST_TIERS
            elif line.type == "token_usage_record" and payload.usage and line.timestamp:
                progress.has_records = True
                key = f"{payload.turn_id} {payload.response_id or line.timestamp}"
                replies.append(self._reply(key, line.timestamp, payload.usage.counts(), payload.model))
            elif payload.type == "token_count" and payload.info and line.timestamp:
                progress.window = payload.info.model_context_window or progress.window
                if not progress.has_records and (counts := self._growth(payload.info)):
                    thread = progress.thread or os.path.basename(self.transcript.path)
                    replies.append(
                        self._reply(f"{thread} {line.timestamp} {progress.total}", line.timestamp, counts)
                    )
        return replies

    def _begin(self, meta: _Payload) -> None:
        spawner = meta.parent_thread_id
        with suppress(KeyError, TypeError):
            spawner = spawner or str(meta.source["subagent"]["thread_spawn"]["parent_thread_id"])
        progress = self.progress
        progress.thread, progress.folder = meta.id or "", meta.cwd or ""
        progress.session = (spawner and (meta.session_id or spawner)) or progress.thread
        progress.replayed_thread = meta.forked_from_id or spawner or ""

    def _growth(self, info: _Info) -> tuple[int, ...]:
        """Empty for a repeat or a replay."""
        progress, last = self.progress, info.last_token_usage
        if info.total_token_usage is None:
            return last.counts() if last else ()
        before, total = progress.total, info.total_token_usage.counts()
        progress.total = total
        if total == before or not any(total) or (progress.replayed_thread and total in self._inherited):
            return ()
        progress.replayed_thread = ""
        if last:
            return last.counts()
        rise = tuple(now - then for now, then in zip(total, before, strict=False))
        return rise if rise and min(rise) >= 0 else total  # a total that falls has been reset

    @cached_property
    def _inherited(self) -> set[tuple[int, ...]]:
        """Every running total in the parent's file."""
        totals = set()
        ending = f"{self.progress.replayed_thread}.jsonl"
        for parent in transcripts_in(self.transcript.archive):
            if parent.path.endswith(ending) and parent != self.transcript:
                with suppress(OSError), open_log(parent.path) as log:
                    for lines, _, rest in batches(log):
                        found = (
                            _LINES.decode(text) for text in (*lines, rest) if b"total_token_usage" in text
                        )
                        infos = (line.payload.info for line in found if line and line.payload.info)
                        totals |= {
                            info.total_token_usage.counts() for info in infos if info.total_token_usage
                        }
        return totals

    @cached_property
    def _is_fast_by_default(self) -> bool:
        import tomllib

        with suppress(ValueError, RecursionError):
            config = tomllib.loads(read_text(f"{self.transcript.archive.folder}/config.toml") or "")
            return config.get("service_tier") in _FAST_TIERS
        return False

    def _reply(self, key: str, moment: datetime, counts: tuple[int, ...], model: str | None = None) -> Reply:
        prompt, read, written, output = counts
        model = model or self.progress.model
        self.note_context(model, prompt + output)
        fast = self._is_fast_by_default if self.progress.fast is None else self.progress.fast
        fresh = max(prompt - read - written, 0)
        return Reply(key, seconds(moment), model or UNNAMED_MODEL, fresh, output, written, 0, read, fast=fast)
