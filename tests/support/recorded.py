"""Entries for tests, and the record as its readers find it."""

import json
import os
from datetime import UTC, datetime

import msgspec

from handrail.activity.entries import FORMAT, Answer, Entry
from handrail.events import Moment


def entry(**fields):
    usual = {
        "v": FORMAT,
        "id": os.urandom(8).hex(),
        "time": datetime.now(UTC),
        "host": "claude",
        "event": Moment.BEFORE_TOOL,
        "tool": "Bash",
        "input_bytes": 20,
        "output_bytes": 0,
        "verdict": Answer.SILENT,
    }
    return msgspec.convert(usual | fields, Entry)


def line(**fields):
    return msgspec.json.encode(entry(**fields)) + b"\n"


def recorded(folders):
    files = [*sorted(folders.state.glob("activity.jsonl.*")), *folders.state.glob("activity.jsonl")]
    return [json.loads(text) for file in files for text in file.read_text().splitlines()]
