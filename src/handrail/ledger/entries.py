"""`cost-ledger.jsonl`: costs that no transcript shows, one JSON object a line."""

import json
import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import Struct

from handrail.config.settings import Budget
from handrail.disk import is_within
from handrail.folders import Folders
from handrail.printable import printable
from handrail.transcripts.lines import open_log

FILE_NAME = "cost-ledger.jsonl"
MAX_BYTES = 8 * 1024 * 1024
MAX_USD = 1e9
_MAX_PROBLEMS = 5
_FIRST_IN_MILLISECONDS = 1e11  # the year 1973 in milliseconds, and 5138 in seconds
_LAST_SECOND = 2.5e11
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?=$|[ T,]),?")
_ZONE_NAME = re.compile(r" \(.*\)$|(?<= )(?:GMT|UTC)(?=[+-])")
_WORDED_DAYS = (
    "%a %b %d %Y",
    "%a %d %b %Y",
    "%d %b %Y",
    "%b %d %Y",
    "%d %B %Y",
    "%B %d %Y",
    "%d-%b-%Y",
    "%Y-%m-%d",
)
_CLOCKS = ("", " %H:%M:%S %z", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p")


class Entry(Struct, frozen=True):
    time: float
    usd: float
    project: str
    label: str = ""


class Entries(Struct, frozen=True):
    entries: Sequence[Entry] = ()
    problems: Sequence[str] = ()
    offset: int = 0  # after the last finished line
    checksum: int = 0  # of all before it
    lines: int = 0
    finished: int = 0  # how many of the entries lie before the offset


def ledger_files(project: str, named: Sequence[str], home: Path) -> list[str]:
    """A project's ledgers: the usual one, then those that the config names."""
    names = (f".claude/{FILE_NAME}", *named)
    paths = (f"{home}{name[1:]}" if name.startswith("~/") else os.path.join(project, name) for name in names)
    return list(dict.fromkeys(map(os.path.normpath, paths)))


def own_ledger(folders: Folders) -> str:
    """For the projects that have none. Its entries name their project."""
    return os.path.realpath(folders.state / FILE_NAME)


def ledger_to_write(project: str, budget: Budget, folders: Folders) -> str:
    """An agent may add costs, so no config or link must turn that into a write to some other file."""
    named = ledger_files(project, budget.ledgers, folders.home)[-1]
    path = os.path.realpath(named)
    is_wanted = os.path.isfile(path) or bool(budget.ledgers and not os.path.lexists(path))
    is_ledger = is_within(path, project) or not os.path.exists(path) or read_entries(path, project).entries
    return path if is_wanted and is_ledger and path.endswith(".jsonl") else own_ledger(folders)


def read_entries(path: str, project: str, earlier: Entries | None = None) -> Entries:
    """Goes on from `earlier`, if the file has only grown since."""
    try:
        with open_log(path) as log:
            if os.fstat(log.fileno()).st_size > MAX_BYTES:
                raise OSError(0, f"it is larger than {MAX_BYTES // 2**20} MB")
            content = log.read(MAX_BYTES)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Entries()
    except OSError as error:
        return Entries(problems=[printable(f"{path} is not counted: {error.strerror}.")])
    if b"\0" in content[:4]:
        return Entries(problems=[printable(f"{path}, line 1: it is not saved as UTF-8, and is not counted.")])
    if not earlier or crc32(content[: earlier.offset]) != earlier.checksum:
        earlier = Entries()
    entries, problems = list(earlier.entries[: earlier.finished]), list(earlier.problems)
    lines = content[earlier.offset :].decode("utf-8-sig", errors="replace").split("\n")
    for number, line in enumerate(lines, earlier.lines + 1):
        finished = len(entries)
        try:
            entries += [_entry(line, project)] if line.strip() else []
        except ValueError as error:
            if len(problems) < _MAX_PROBLEMS:
                problems.append(printable(f"{path}, line {number} is not counted: {error}."))
    offset = content.rfind(b"\n") + 1
    return Entries(
        entries,
        list(dict.fromkeys(problems)),
        offset,
        crc32(content[:offset]),
        earlier.lines + len(lines) - 1,
        finished,
    )


def append_entry(path: str, entry: Entry, *, name_project: bool) -> None:
    project = entry.project if name_project else ""
    record = {"ts": round(entry.time * 1000), "cost_usd": entry.usd, "label": entry.label, "project": project}
    line = json.dumps({key: value for key, value in record.items() if value != ""}).encode() + b"\n"
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600), "r+b", 0) as file:
        size = os.fstat(file.fileno()).st_size
        is_open_ended = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" + line if is_open_ended else line)


def _entry(line: str, project: str) -> Entry:
    """Raises ValueError, in our own words."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    usd = _number(record.get("cost_usd"))
    if usd is None or not 0 <= usd <= MAX_USD:
        raise ValueError("cost_usd must be a number of dollars, 0 or more")
    named = record.get("project")
    moment = _seconds(record.get("ts") or record.get("timestamp"))
    return Entry(
        moment, usd, project or (named if isinstance(named, str) else ""), str(record.get("label") or "")
    )


def _number(value: Any) -> float | None:
    if type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value.strip())):
        with suppress(OverflowError):
            return float(value) if math.isfinite(float(value)) else None
    return None


def _seconds(value: Any) -> float:
    """A date with no zone is in local time."""
    if (number := _number(value)) is not None and not re.fullmatch(r"20\d{6}", str(value)):
        seconds = number / 1000 if number >= _FIRST_IN_MILLISECONDS else number
        if 0 < seconds < _LAST_SECOND:
            return seconds
    elif value and len(text := " ".join(str(value).split())) < 100:
        with suppress(ValueError, OverflowError, OSError):
            if 0 < (seconds := _date(text).timestamp()) < _LAST_SECOND:
                return seconds
    raise ValueError("ts must be epoch milliseconds, or a date such as 2026-03-01T09:30:00Z")


def _date(text: str) -> datetime:
    """Refuses 03/01/2026, which is one day in America and another in Europe."""
    text = re.sub(r" ?(?:GMT|UTC|z)$", "Z", _ZONE_NAME.sub("", text))
    if start := _YEAR_FIRST.match(text):
        text = f"{start[1]}-{start[2]:0>2}-{start[3]:0>2}{text[start.end() :]}"
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = re.sub(r"(?<=\d)Z$", " Z", text.replace(",", ""))
    for day in _WORDED_DAYS:
        with suppress(ValueError):
            datetime.strptime(" ".join(text.split()[: day.count(" ") + 1]), day)
            for clock in _CLOCKS:
                with suppress(ValueError):
                    return datetime.strptime(text, day + clock)
    raise ValueError(text)
