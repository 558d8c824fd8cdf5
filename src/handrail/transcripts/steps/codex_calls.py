"""The many ways in which Codex logs a call, each turned into the tool and arguments that its hook gets."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from handrail.transcripts.steps.reader import text_or_empty

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_SHELLS = ("bash", "zsh", "sh", "dash")
_STRING = r""""(?>[^"\\]|\\.)*+"|'(?>[^'\\]|\\.)*+'|`(?>[^`\\]|\\.)*+`"""
_CALL_OR_STRING = re.compile(rf"\btools\.(\w+)\(\s*|{_STRING}", re.DOTALL)
_TOKEN = re.compile(rf"\s*({_STRING}|[\w.+-]+|[][{{}}:,])", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class Call(NamedTuple):
    tool: str
    arguments: Any
    folder: str = ""  # where it runs, if not in the turn's folder


def named_call(name: str, arguments: Any) -> Call:
    """From the name and arguments that the model used."""
    fields = arguments if isinstance(arguments, dict) else {}
    if name in _SHELL_TOOLS:
        folder = text_or_empty(fields.get("workdir") or fields.get("working_directory"))
        return _shell_call(fields.get("cmd", fields.get("command")), folder)
    if name == "apply_patch":
        return Call(name, {"command": fields.get("input", fields.get("patch", arguments))})
    is_old_mcp = "__" in name and not name.startswith("mcp__")
    return Call("mcp__" * is_old_mcp + name, arguments)


def item_call(item: dict[str, Any]) -> tuple[Call, Any] | None:
    """From the record of a call that has run, with its result."""
    match item:
        case {"type": "CommandExecution"} if item.get("source") != "user_shell":
            folder = text_or_empty(item.get("cwd"))
            folder = unquote(folder.removeprefix("file://")) if folder.startswith("file://") else folder
            return _shell_call(item.get("command"), folder), item.get("aggregated_output")
        case {"type": "FileChange", "changes": dict(changes)}:
            return Call("apply_patch", {"command": "\n".join(_patch_lines(changes))}), item.get("stdout")
        case {"type": "McpToolCall", "server": str(server), "tool": str(tool)}:
            result = item.get("result") or item.get("error")
            return Call(f"mcp__{server}__{tool}", item.get("arguments")), result
    return None


def script_calls(script: str) -> Iterator[Call]:
    """The calls in a script of code mode whose arguments are written out. Nothing is evaluated."""
    for found in _CALL_OR_STRING.finditer(script):
        if found[1]:
            with suppress(ValueError, RecursionError):
                yield named_call(found[1], json.loads("".join(_literal_as_json(script, found.end()))))


def _shell_call(command: Any, folder: str) -> Call:
    match command:
        case [str(shell), "-c" | "-lc", str(script)] if shell.rpartition("/")[2] in _SHELLS:
            command = script
        case ["apply_patch" | "applypatch", str(patch)]:
            return Call("apply_patch", {"command": patch}, folder)
        case list() if all(isinstance(word, str) for word in command):
            command = shlex.join(command)
    return Call("Bash", {"command": command}, folder)


def _patch_lines(changes: dict[str, Any]) -> Iterator[str]:
    yield "*** Begin Patch"
    for path, change in changes.items():
        match change:
            case {"type": "add", "content": str(content)}:
                yield f"*** Add File: {path}"
                yield from (f"+{line}" for line in content.removesuffix("\n").split("\n"))
            case {"type": "delete"}:
                yield f"*** Delete File: {path}"
            case {"unified_diff": str(diff)}:
                yield f"*** Update File: {path}"
                yield from [f"*** Move to: {change.get('move_path')}"] * bool(change.get("move_path"))
                yield re.sub(r"(?m)^@@.*", "@@", diff.removesuffix("\n"))
    yield "*** End Patch"


def _literal_as_json(script: str, position: int) -> Iterator[str]:
    """Stops short at anything but a literal, which leaves broken JSON."""
    depth = 0
    while token := _TOKEN.match(script, position):
        text, position = token[1], token.end()
        if text[0] in "\"'`":
            yield json.dumps(_ESCAPE.sub(_unescaped, text[1:-1]).encode(errors="replace").decode())
        elif text.isidentifier() and text not in ("true", "false", "null"):
            yield f'"{text}"' if script[position : position + 9].lstrip().startswith(":") else text
        elif text != "," or not script[position : position + 200].lstrip().startswith(("]", "}")):
            yield text
        depth += (text in "[{") - (text in "]}")
        if not depth:
            return


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if code[1:] else _ESCAPED.get(code, code)
