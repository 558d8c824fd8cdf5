"""Turns a config file into checked values, with the line of every mistake."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, get_args, get_origin

import msgspec
from msgspec import Struct

from handrail.config.decisions import whole_category
from handrail.config.patterns import compile_pattern
from handrail.config.settings import Amount, CostRule, Price, Probability, Settings, Size
from handrail.days import zone_named
from handrail.printable import printable
from handrail.rules.catalog import catalog
from handrail.verdicts import Decision

MAX_BYTES = 64 * 1024

Key = tuple[str, ...]
Values = dict[Key, Any]  # only what a file sets, such as {("git", "disposable_worktrees"): True}

PATTERN_LISTS = {
    *(("commands", "deny"), ("commands", "ask"), ("secrets", "patterns"), ("secrets", "not_secrets")),
    *(("instructions", "prompt_patterns"), ("budget", "dispatch_rules")),
}

_KEY_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_ENDLESS_KEY = rf"(?:\.[ \t]*{_KEY_PART}[ \t]*){{32}}"  # tomllib needs quadratic memory for these


class Problem(Struct, frozen=True):
    message: str
    line: int = 0  # 0 where it concerns the whole file

    def located(self, file: str) -> str:
        return printable(
            f"{file}, line {self.line}: {self.message}" if self.line else f"{file}: {self.message}"
        )


class ConfigError(Exception):
    """The file cannot be used at all."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.problem = Problem(message, line)


def read_text(path: str) -> str | None:
    """None if there is no such file. A project chooses this file, so it may be a FIFO, a device or huge."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise ConfigError("it is not a regular file")
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            content = file.read(MAX_BYTES + 1) or b""
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        raise ConfigError(f"it cannot be read ({error.strerror})") from error
    if len(content) > MAX_BYTES:
        raise ConfigError(f"it is larger than {MAX_BYTES // 1024} KB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ConfigError("it is not saved as UTF-8", content.count(b"\n", 0, error.start) + 1) from error


def parse(text: str) -> tuple[Values, list[Problem]]:
    """Unknown keys and unusable list entries are left out and reported. A wrong type raises ConfigError."""
    values: Values = {}
    skipped: list[tuple[Key, str, str]] = []
    for key, value in _leaves(parse_toml(text)):
        kind = Decision if key[0] == "rules" and len(key) == 2 else setting_types().get(key)
        if kind is None or (kind is Decision and key[1] not in _rule_names()):
            skipped.append((key, "", ""))
            continue
        try:
            values[key], faults = checked(key, value)
        except ValueError as error:
            raise ConfigError(f"{'.'.join(key)} must be {error}", line_of(key, text)) from error
        skipped += [(key, entry, fault) for entry, fault in faults.items()]
    return values, [_explain(*item, text) for item in skipped[:10]]


def checked(key: Key, value: Any, *, strict: bool = True) -> tuple[Any, dict[str, str]]:
    """The typed value, and the faults of the entries left out. A ValueError says what it must be."""
    kind = Decision if key[0] == "rules" else setting_types()[key]
    try:
        value = msgspec.convert(value, kind, strict=strict)
    except msgspec.ValidationError:
        raise ValueError(_expected(kind)) from None
    if key == ("budget", "timezone"):
        zone_named(value)
    if key[0] == "export" and value:
        _check_export(key[1], value)
    if not isinstance(value, tuple):
        return value, {}
    texts = [entry.pattern if isinstance(entry, CostRule) else entry for entry in value]
    faults = {text: fault for text in texts if (fault := _fault(key, text))}
    return tuple(entry for entry, text in zip(value, texts, strict=True) if text not in faults), faults


def _check_export(name: str, value: Any) -> None:
    from handrail.config.servers import check_address

    if name in ("otlp_endpoint", "proxy"):
        check_address(value)
    elif name.endswith("_file") and not (value.startswith(("/", "~/")) and value.isprintable()):
        raise ValueError("a path that starts with / or ~/")
    elif name == "otlp_headers" and not all(
        re.fullmatch(r"[\w-]+", header, re.ASCII) and text.isascii() and text.isprintable()
        for header, text in value.items()
    ):
        raise ValueError("a table of header names and values, in plain ASCII")


def nearest(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches  # needed only after a mistake

    return get_close_matches(word[:100].lower(), list(choices), n=1, cutoff=0)[0]


@cache
def setting_types() -> dict[Key, Any]:
    types: dict[Key, Any] = {}
    for name, kind in Settings.__annotations__.items():
        if isinstance(kind, type) and issubclass(kind, Struct):
            types |= {(name, inner): inner_kind for inner, inner_kind in kind.__annotations__.items()}
        elif name != "rules":
            types[(name,)] = kind
    return types


@cache
def _rule_names() -> set[str]:
    return {*catalog(), *map(whole_category, catalog())}


def parse_toml(text: str) -> dict[str, Any]:
    import tomllib

    if endless := re.search(_ENDLESS_KEY, text):
        raise ConfigError("a key has too many parts", text.count("\n", 0, endless.start()) + 1)
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise ConfigError("it is nested too deeply") from error
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        last_line = text.rstrip().count("\n") + 1
        raise ConfigError(f"not valid TOML ({cause[:100]})", int(line[1]) if line else last_line) from error


def _leaves(document: dict[str, Any]) -> Iterator[tuple[Key, Any]]:
    for name, value in document.items():
        if isinstance(value, dict) and (name,) not in setting_types():
            yield from (((name, inner), inner_value) for inner, inner_value in value.items())
        else:
            yield (name,), value


def _fault(key: Key, entry: str) -> str:
    if not entry.strip():
        return "it is empty"
    if key in PATTERN_LISTS:
        if "\b" in entry:
            return "put it in single quotes, since \\b in double quotes is a backspace"
        try:
            compile_pattern(entry)
        except ValueError as error:
            return str(error)
    elif not entry.isprintable():
        return "it holds a control character"
    elif key == ("projects", "ignore_under") and not entry.startswith(("/", "~/")) and entry != "~":
        return "it must start with / or ~/"
    elif key == ("models", "custom") and not re.fullmatch(r"~?/.*|\w[\w.-]*(?:/\w[\w.-]*)?", entry):
        return "it must be a repository such as owner/name, or a folder that starts with / or ~/"
    return ""


def _expected(kind: Any) -> str:
    if kind is Decision or get_origin(kind) is Literal:
        choices = get_args(kind) or tuple(Decision)
        return "one of " + ", ".join(f'"{choice}"' for choice in choices)
    return {
        bool: "true or false",
        str: "a string",
        tuple[str, ...]: "a list of strings",
        Amount: "a number, 0 or more",
        Size: "a whole number, 0 or more",
        Price: "a table such as { input = 5, output = 25 }",
        dict[str, Price]: 'a table such as { "model-name" = { input = 5, output = 25 } }',
        tuple[CostRule, ...]: "a list of rules, each with a pattern and with amounts of 0 or more",
        dict[str, str]: 'a table of strings, such as { name = "value" }',
        Probability: "a number from 0 to 1",
        dict[str, Probability]: "a table of numbers from 0 to 1, with each name in quotes",
    }.get(kind, "a number above 0")


def _explain(key: Key, entry: str, fault: str, text: str) -> Problem:
    name = ".".join(key)
    misplaced = [known for known in setting_types() if known[-1] == key[-1]]  # under the wrong heading
    if fault:
        message = f'"{entry[:60]}" in {name} is skipped: {fault}'
    elif key[0] == "rules" and len(key) == 2 and not misplaced:
        message = f'unknown rule "{key[1][:60]}"; the nearest is "{nearest(key[1], _rule_names())}"'
    elif key == ("rules",) or any(key == known[:1] for known in setting_types()):
        message = f"{name} is skipped: it must be a table, written [{name}]"
    elif "/" in key[-1]:
        message = f'unknown key "{name[:60]}"; rule ids belong under [rules]'
    else:
        meant = nearest(name, map(".".join, misplaced or setting_types()))
        hint = ", above the first [table]" if misplaced and "." not in meant else ""
        message = f'unknown key "{name[:60]}"; the nearest is "{meant}"{hint}'
    return Problem(message, line_of(key, text, entry))


def line_of(key: Key, text: str, entry: str = "") -> int:
    """tomllib keeps no positions, so look for each part of the key in turn, outside comments."""
    lines = text.split("\n")
    found = 0
    marks = [rf"""(?<![\w/-]){re.escape(part)}["']?\s*[=:.\]]""" for part in key]
    for mark in [*marks, re.escape(entry)]:
        matching = (n for n in range(found, len(lines)) if re.search(mark, lines[n].partition("#")[0]))
        found = next(matching, found)
    return found + 1
