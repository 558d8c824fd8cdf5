"""Inputs of any size. The text is Python's own manual and source, to which nothing was tuned."""

import json
import os
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from pathlib import Path
from pydoc_data.topics import topics

FIVE_COMMANDS = "cd src && grep -rn TODO . | head -20 && python -m pytest -q tests 2>&1 | tail -5"
_COMMANDS = [
    "git status --short",
    "sed -n 1,{0}p src/app.py",
    "grep -rn 'handler_{0}' src | head -20",
    "python -m pytest -q tests/test_{0}.py 2>&1 | tail -5",
    "ls -la src/part_{0}",
    "git log --oneline -{0}",
]
_serial = count()


@cache
def _manual():
    return "\n".join(topics.values())


@cache
def _source():
    return "\n".join(file.read_text() for file in sorted(Path(os.__file__).parent.glob("[a-o]*.py")))


def _new_part(text, size):
    """No scan cache has seen it."""
    number = next(_serial)
    start = number * 10_007 % len(text)
    if start + size > len(text):
        text *= size // len(text) + 2
    return f"# {number}\n{text[start : start + size]}"


def prose(size):
    return _new_part(_manual(), size)


def source(size):
    return _new_part(_source(), size)


def fill(bench, folder, files, size=2000):
    for number in range(files):
        bench.write(f"{folder}/{number // 100}/{number}.txt", source(size))


def transcripts(bench, calls):
    """Claude Code sessions of 200 shell calls, each with its usage and a short output."""
    folder = bench.home / ".claude" / "projects" / "project"
    folder.mkdir(parents=True, exist_ok=True)
    began = datetime.now(UTC) - timedelta(seconds=calls)
    for number in range(calls):
        session = f"session-{number // 200}"
        shared = {
            "sessionId": session,
            "cwd": str(bench.project),
            "timestamp": (began + timedelta(seconds=number)).strftime("%FT%T.000Z"),
        }
        command = _COMMANDS[number % len(_COMMANDS)].format(number)
        use = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {"command": command}}
        usage = {"input_tokens": 9, "output_tokens": 120, "cache_read_input_tokens": 40_000}
        reply = {"id": f"msg_{number}", "model": "claude-sonnet-4-5", "usage": usage, "content": [use]}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": f"{number} passed in 0.4s"}
        lines = [
            {"type": "assistant", "requestId": f"req_{number}", "message": reply | {"role": "assistant"}},
            {"type": "user", "message": {"role": "user", "content": [result]}},
        ]
        with (folder / f"{session}.jsonl").open("a") as log:
            log.writelines(json.dumps(line | shared, separators=(",", ":")) + "\n" for line in lines)
