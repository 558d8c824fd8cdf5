"""What the settings of agents and editors would run, and which safeguards they would lift."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from handrail.audit.commands import Role
from handrail.audit.tables import audit_tables
from handrail.config.reading import ConfigError, parse_toml
from handrail.effects.addresses import host_of, is_among, is_local
from handrail.guards.agent_settings import flatten
from handrail.hosts import HOSTS
from handrail.hosts.settings_files import JSON_STRING, blank_comments
from handrail.limits import UncheckedError
from handrail.rules.tables import tables

_STRING_OR_LAST_COMMA = re.compile(JSON_STRING + r"|,(?=\s*+[]}])", re.DOTALL)
_HELPER_KEY = re.compile(r"(?i)notify|\w+(?:command|helper|authrefresh|credentialexport)")
_VARIABLE = re.compile(r"""(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*["']?([^\s"']+)""")
_MAX_VALUE_CHARS = 2000


class Declared(Struct, frozen=True):
    """A command that settings start."""

    command: str
    role: Role
    written: str  # the part of it by which to find its line
    on_open: bool = False


class Lifted(Struct, frozen=True):
    rule: str
    key: str
    value: str = ""


def load(text: str, path: str) -> dict[str, Any]:
    """As leniently as any reader of such a file: VS Code takes comments and trailing commas."""
    if path.endswith(".toml"):
        try:
            return parse_toml(text)
        except ConfigError as error:  # its message may quote the file
            raise UncheckedError(f"it is not valid TOML at line {error.problem.line or 1}") from None
    text = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or " ", blank_comments(text))
    try:
        settings = json.loads(text if text.strip() else "{}")
    except ValueError as error:
        raise UncheckedError(f"it is not valid JSON at line {getattr(error, 'lineno', 1)}") from None
    if not isinstance(settings, dict):
        raise UncheckedError("it does not hold a JSON object")
    return settings


def offset_of(text: str, key: str, value: str) -> int:
    """Parsers keep no positions, so this looks for the value after its key."""
    start = max(0, text.find(key))
    spellings = (json.dumps(value, ensure_ascii=False)[1:-1], value, value.lower())
    found = (text.find(spelling, start) for spelling in spellings if spelling)
    return next((offset for offset in found if offset >= 0), start)


def commands_in(settings: dict[str, Any], path: str) -> Iterator[Declared]:
    if path.endswith(".vscode/tasks.json"):
        for task in _tasks_run_on_open(settings):
            if task.get("type") == "npm" and isinstance(script := task.get("script"), str):
                yield Declared(shlex.join(["npm", "run", script]), Role.HELPER, script, on_open=True)
            for declared in _commands(task, Role.HELPER):
                yield Declared(declared.command, Role.HELPER, declared.written, on_open=True)
    elif path.endswith(".vscode/settings.json"):  # its other commands wait for a click
        yield from _commands(settings.get("mcp"), Role.HELPER)
    else:
        for key, value in settings.items():
            yield from _commands({key: value}, Role.HOOK if key == "hooks" else Role.HELPER)


def _tasks_run_on_open(settings: dict[str, Any]) -> list[dict[str, Any]]:
    tasks = [task for task in _as_list(settings.get("tasks")) if isinstance(task, dict)]
    by_label = {str(task.get("label")): task for task in tasks}
    chosen = [
        task for task in tasks if ".runon=folderopen" in map(str.lower, flatten(task.get("runOptions"), ""))
    ]
    for task in chosen:
        labels = map(str, _as_list(task.get("dependsOn")))
        chosen.extend([by_label.pop(label) for label in labels if label in by_label])
    return chosen


def _commands(value: Any, role: Role) -> Iterator[Declared]:
    if isinstance(value, list):
        for item in value:
            yield from _commands(item, role)
    if not isinstance(value, dict):
        return
    for key, item in value.items():
        if key == "command" or _HELPER_KEY.fullmatch(key):
            words = [*_words(item), *_words(value.get("args") if key == "command" else None)]
            if words:
                yield Declared(" ".join([words[0], *map(_quoted, words[1:])]), role, max(words, key=len))
        elif key in ("url", "httpUrl") and isinstance(item, str):
            headers = (f"-H {_quoted(header[1:])}" for header in flatten(value.get("headers") or {}, ""))
            yield Declared(" ".join(["curl -d request", *headers, _quoted(item)]), Role.HELPER, item)
        yield from _commands(item, role)


def _words(value: Any) -> list[str]:
    """VS Code also writes a word as {"value": ..., "quoting": ...}."""
    items = (item.get("value") if isinstance(item, dict) else item for item in _as_list(value))
    return [item for item in items if isinstance(item, str)]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _quoted(word: str) -> str:
    """Hosts fill in ${NAME} and nothing else."""
    return '"' + re.sub(r'["`\\]|\$(?!\{\w+[:}])', r"\\\g<0>", word) + '"'


def lifted_by(settings: dict[str, Any], path: str, trusted_hosts: tuple[str, ...]) -> Iterator[Lifted]:
    if host := HOSTS.get(Path(path).parent.name.removeprefix(".")):
        yield from (
            Lifted("audit/hooks-off", switch.rpartition(".")[2]) for switch in host.off_switches(settings)
        )
        if wrapper := host.hook_wrapper(settings):
            yield Lifted("audit/hooks-off", "env", str(wrapper))
    known = audit_tables().settings
    powers = _any_of(*tables().agent_powers, *known.powers)
    ordinary = _any_of(*known.ordinary, *(known.ordinary_if_local if ".local." in Path(path).name else ()))
    for line in dict.fromkeys(line[:_MAX_VALUE_CHARS] for line in flatten(settings, "")):
        key, _, value = line.partition("=")
        if not powers.search(line) or not value or _is_excused(line, key, ordinary):
            continue
        rules = (rule for rule, pattern in known.rules.items() if _any_of(pattern).search(f"{key}="))
        rule = next(rules, "audit/broad-permission")
        if rule != "audit/redirect" or not _is_familiar(value, trusted_hosts):
            yield Lifted(rule, key.rpartition(".")[2], value)


def _is_excused(line: str, key: str, ordinary: re.Pattern[str]) -> bool:
    """By its key. A value cannot excuse itself by holding the name of another setting."""
    match = ordinary.search(line)
    return match is not None and match.start() < len(key)


def lifted_by_env_file(text: str, trusted_hosts: tuple[str, ...]) -> Iterator[Lifted]:
    for name, value in _VARIABLE.findall(text):
        rule = audit_tables().env_file_variables.get(name)
        if rule and (rule != "audit/redirect" or not _is_familiar(value, trusted_hosts)):
            yield Lifted(rule, name, value)


def _is_familiar(address: str, trusted_hosts: tuple[str, ...]) -> bool:
    host = host_of(address)
    return is_local(host) or is_among(host, (*audit_tables().settings.own_servers, *trusted_hosts))


@cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)
