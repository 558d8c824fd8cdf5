"""Transcripts as the three hosts write them, and the reports on them."""

import json
from datetime import UTC, datetime

NOON = "2026-03-20T12:00:00.000Z"
OPUS = "claude-opus-4-6"  # $5 in and $25 out per million tokens


def now():
    return datetime.now(UTC).isoformat()


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as log:
        log.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path


def claude(name, time=NOON, model=OPUS, session="first", cwd="/srv/shop", request="req", **usage):
    line = {"type": "assistant", "timestamp": time, "sessionId": session, "cwd": cwd}
    line["message"] = {
        "id": name,
        "model": model,
        "content": [{"type": "text", "text": "a\u2028b"}],
        "usage": usage,
    }
    return line | ({"requestId": request} if request else {})


def codex(kind, time=NOON, **payload):
    return {"timestamp": time, "type": kind, "payload": payload}


def codex_start(thread, model="gpt-5.5", **meta):
    return [codex("session_meta", id=thread, cwd="/srv/shop", **meta), codex("turn_context", model=model)]


def codex_count(total, last=None, time=NOON):
    """Counts are (input, cached, output)."""

    def usage(counts):
        return counts and dict(
            zip(("input_tokens", "cached_input_tokens", "output_tokens"), counts, strict=True)
        )

    info = {
        "total_token_usage": usage(total),
        "last_token_usage": usage(last),
        "model_context_window": 258_400,
    }
    return codex("event_msg", time, type="token_count", info=info)


def gemini(name, time=NOON, **tokens):
    return {"id": name, "type": "gemini", "timestamp": time, "model": "gemini-2.5-pro", "tokens": tokens}


def report(bench, *options):
    done = bench.run("costs", "--json", "--timezone", "UTC", *options)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def total(bench, field="usd"):
    return sum(row[field] for row in report(bench))
