"""Handrail's entries in an agent's settings: their text, and adding and removing them."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from handrail.events import Moment
from handrail.folders import Folders
from handrail.hosts import HOSTS
from handrail.hosts.host import Entry, Handler, Host
from handrail.hosts.settings_files import BYTE_ORDER_MARK, SettingsError, blank_comments, parse, value_at
from handrail.installation import json_edits

_OUR_COMMAND = re.compile(
    r"(?:/bin/sh -c ')?unset -f echo test; test -x .*/handrail/hook['\"]* && set -- .*/handrail/hook\b"
)
_LAUNCHER_GONE = (
    r'echo "{\"systemMessage\":\"Handrail is gone: nothing is guarded. '
    r'Install it again, or delete its hooks from the settings of this agent.\"}"'
)


def handler_for(host: Host, moment: Moment, folders: Folders, shared: bool) -> Handler:
    """This text must never change: Codex skips an entry that differs from the one the user trusted.

    Hosts block every call when a hook's program is missing, so the entry itself tests for it.
    """
    if shared:  # for teammates, who may not use Handrail. Gemini would paste `$HOME` into the quotes.
        launcher, otherwise = f"~/{folders.launcher.relative_to(folders.home)}", "exit 0"
    else:
        launcher, otherwise = shlex.quote(str(folders.launcher)), _LAUNCHER_GONE
    # Reading the launcher into the shell saves starting another. Bash takes functions from variables.
    start = f"set -- {host.name} {moment} && . {launcher}"
    script = f"unset -f echo test; test -x {launcher} && {start}; {otherwise}"
    return host.handler(script if host.uses_posix_shell else f"/bin/sh -c {shlex.quote(script)}", moment)


def is_own_command(command: str, folders: Folders) -> bool:
    """Whether it is, to the letter, one that `handrail install` writes."""
    return bool(_OUR_COMMAND.match(command)) and any(
        command == handler_for(host, moment, folders, shared)["command"]
        for host in HOSTS.values()
        for moment in host.events
        for shared in (False, True)
    )


def find_entries(settings: dict[str, Any], file: Path) -> list[Entry]:
    return [
        Entry(file, event, group_index, index, handler)
        for event, group_index, group in _groups(settings)
        for index, handler in enumerate(group["hooks"])
        if isinstance(handler, dict) and _OUR_COMMAND.match(str(handler.get("command")))
    ]


def is_intact(entry: Entry, settings: dict[str, Any], host: Host, folders: Folders) -> bool:
    """Whether the entry is just as `handrail install` writes it."""
    return _matches_all(entry, settings) and any(
        entry.event == event and entry.handler == handler_for(host, moment, folders, shared)
        for moment, event in host.events.items()
        for shared in (False, True)
    )


def missing_events(settings: dict[str, Any], file: Path, host: Host, folders: Folders) -> list[str]:
    hooked = {e.event for e in find_entries(settings, file) if is_intact(e, settings, host, folders)}
    return [event for event in host.events.values() if event not in hooked]


def flaw(text: str, file: Path, host: Host) -> str:
    """Why the host would ignore this whole file, and Handrail's hook with it, although it parses."""
    if text.startswith(BYTE_ORDER_MARK) and not host.allows_byte_order_mark:
        return "it starts with a byte order mark"
    try:
        msgspec.convert(parse(text, file, host.allows_comments), host.schema)
    except msgspec.ValidationError as error:
        return str(error)
    return ""


def with_entries(text: str, file: Path, host: Host, folders: Folders, shared: bool) -> str:
    """New entries go last and old ones stay in place, as Codex ties trust to each hook's position."""
    _check_room(parse(text, file, host.allows_comments), file, host)
    bare = text.removeprefix(BYTE_ORDER_MARK)
    if not blank_comments(bare).strip():
        text = (f"{bare}\n" if bare.strip() else "") + "{}\n"
    elif not host.allows_byte_order_mark:
        text = bare
    for moment, event in host.events.items():
        handler = handler_for(host, moment, folders, shared)
        settings = parse(text, file, host.allows_comments)
        ours = [entry for entry in find_entries(settings, file) if entry.event == event]
        kept = next((entry for entry in ours if _matches_all(entry, settings)), None)
        if kept and kept.handler != handler:
            text = json_edits.replace(text, _path(kept), handler)
        for entry in reversed(ours):
            if entry != kept:
                text = _remove(text, entry, host)
        if not kept:
            text = _add(text, event, handler, parse(text, file, host.allows_comments))
    return text


def without_entries(text: str, file: Path, host: Host) -> str:
    for entry in reversed(find_entries(parse(text, file, host.allows_comments), file)):
        text = _remove(text, entry, host)
    return text


def _check_room(settings: dict[str, Any], file: Path, host: Host) -> None:
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise SettingsError(f'"hooks" in {file} is not an object')
    for event in host.events.values():
        if not isinstance(hooks.get(event, []), list):
            raise SettingsError(f'"hooks.{event}" in {file} is not a list')


def _add(text: str, event: str, handler: Handler, settings: dict[str, Any]) -> str:
    group = {"hooks": [handler]}
    if "hooks" not in settings:
        return json_edits.append(text, (), {event: [group]}, key="hooks")
    if event not in settings["hooks"]:
        return json_edits.append(text, ("hooks",), [group], key=event)
    return json_edits.append(text, ("hooks", event), group)


def _remove(text: str, entry: Entry, host: Host) -> str:
    """Takes with it each enclosing container that holds nothing else."""
    hooks = parse(text, entry.file, host.allows_comments)["hooks"]
    path = _path(entry)
    groups = hooks[entry.event]
    if host.trusts_by_position and any(value_at(later, "hooks") for later in groups[entry.group_index + 1 :]):
        return json_edits.remove(text, path)  # the empty group keeps the user's later hooks trusted
    for container, length in ((groups[entry.group_index]["hooks"], 3), (groups, 2), (hooks, 1)):
        if len(container) > 1 or json_edits.holds_comment(text, path[:length]):
            break
        path = path[:length]
    return json_edits.remove(text, path)


def _path(entry: Entry) -> json_edits.JsonPath:
    return ("hooks", entry.event, entry.group_index, "hooks", entry.index)


def _matches_all(entry: Entry, settings: dict[str, Any]) -> bool:
    return settings["hooks"][entry.event][entry.group_index].get("matcher") in (None, "", "*")


def _groups(settings: dict[str, Any]) -> Iterator[tuple[str, int, dict[str, Any]]]:
    hooks = settings.get("hooks")
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        for group_index, group in enumerate(groups) if isinstance(groups, list) else ():
            if isinstance(value_at(group, "hooks"), list):
                yield event, group_index, group
