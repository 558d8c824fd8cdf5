"""The files that a patch changes. It may be in Codex's format, or a unified diff."""

import re

from handrail.effects.machine import Machine
from handrail.effects.model import WriteMode
from handrail.effects.values import ANYTHING, Value

_CODEX_HEADER = re.compile(r"^[ \t]*\*\*\* (Add|Update|Delete) File: *+([^\n]*\S)[ \t\r]*+$", re.MULTILINE)
_CODEX_MOVE = re.compile(r"^[ \t]*\*\*\* Move to: *+([^\n]*\S)", re.MULTILINE)
_DIFF_HEADER = re.compile(r'^--- "?([^\t\r\n"]+).*\n\+\+\+ "?([^\t\r\n"]+).*', re.MULTILINE)
_HUNK_HEADER = re.compile(r"^@@.*\n?", re.MULTILINE)


def apply_patch(machine: Machine, patch: str) -> None:
    if len(pieces := _CODEX_HEADER.split(patch)) > 1:
        for action, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            _change(machine, action, name, body)
            if move := _CODEX_MOVE.search(body):
                machine.write(Value(move[1]), machine.read(Value(name)).opaque())
                machine.delete(Value(name), moved=True)
        return
    pieces = _DIFF_HEADER.split(patch)
    for old, new, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        action = "Add" if old == "/dev/null" else "Delete" if new == "/dev/null" else "Update"
        _change(machine, action, re.sub("^[ab]/", "", old if action == "Delete" else new), body)


def sections(patch: str) -> list[tuple[str, str]]:
    """A patch in Codex's format, in pieces. Each comes with the file that it edits in place, if any."""
    starts = list(_CODEX_HEADER.finditer(patch))
    pieces, position = [], 0
    for header, end in zip(starts, [*(start.start() for start in starts[1:]), len(patch)], strict=False):
        body = patch[header.end() : end]
        name = "" if _CODEX_MOVE.search(body) else header[2]
        pieces += [("", patch[position : header.end()]), (name, body)]
        position = end
    return pieces or [("", patch)]


def would_apply(section: str, content: str) -> bool:
    """Whether the lines that each hunk expects stand in the file, in order."""

    def trimmed(text: str) -> str:
        return "".join(f"\n{line.strip()}" for line in text.split("\n")) + "\n"

    file, position = trimmed(content), 0
    pieces = re.split(r"(?m)^@@(.*)\n?", section.strip("\n"))
    for anchor, hunk in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        old = "\n".join(line[1:] for line in hunk.splitlines() if line[:1] in ("", " ", "-"))
        for expected in (trimmed(text) for text in (anchor, old) if text.strip()):
            position = file.find(expected, position)
            if position < 0:
                return False
            position += len(expected) - 1
    return not old.strip() or "*** End of File" not in section or not file[position:].strip()


def _change(machine: Machine, action: str, name: str, body: str) -> None:
    machine.deadline.check()
    path = machine.with_home(Value(name))
    if action == "Delete":
        machine.delete(path)
    elif action == "Add":
        machine.write(path, Value(_side(body, "+")))
    else:
        hunks = ((_side(hunk, " -"), _side(hunk, " +")) for hunk in _HUNK_HEADER.split(body))
        machine.write(path, ANYTHING, WriteMode.EDIT, tuple(hunk for hunk in hunks if any(hunk)))


def _side(hunk: str, markers: str) -> str:
    return "\n".join(line[1:] for line in hunk.splitlines() if line.startswith(tuple(markers)))
