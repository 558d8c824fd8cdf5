"""Reads the hosts' own settings files, as strictly as the hosts do."""

import json
import os
import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

from handrail.stamps import MISSING, Stamp, stamp

BYTE_ORDER_MARK = "\ufeff"

# An unclosed string or comment matches to the end, which keeps the time linear on a hostile file.
JSON_STRING = r'("(?>[^"\\]|\\.)*+"?)'
_STRING_OR_COMMENT = re.compile(rf"{JSON_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


class SettingsError(Exception):
    """A settings file cannot be used. The message names the file and the cause."""


def read_text(file: Path) -> str:
    """The file's text with its own line endings and byte order mark, or nothing if it does not exist."""
    try:
        if not file.exists():
            return ""
        if not file.is_file():
            raise SettingsError(f"{file} is not a regular file")
        return file.read_bytes().decode()
    except OSError as error:
        raise SettingsError(f"{file} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8 text") from None


def blank_comments(text: str) -> str:
    """Spaces in place of comments, so that every position stays where it was."""
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def parse(text: str, file: Path, allows_comments: bool) -> dict[str, Any]:
    def refuse(constant: str) -> None:
        raise SettingsError(f"{file} is not valid JSON (it holds {constant})")

    text = text.removeprefix(BYTE_ORDER_MARK)
    try:
        if file.suffix == ".toml":
            return tomllib.loads(text)
        plain = blank_comments(text)
        if plain != text and not allows_comments:
            raise SettingsError(f"{file} holds a comment, which makes the agent ignore the whole file")
        settings = json.loads(plain, parse_constant=refuse) if plain.strip() else {}
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{file} is not valid TOML ({error})") from None
    except json.JSONDecodeError as error:
        raise SettingsError(f"{file} is not valid JSON (line {error.lineno}: {error.msg})") from None
    except RecursionError:
        raise SettingsError(f"{file} is nested too deeply") from None
    if not isinstance(settings, dict):
        raise SettingsError(f"{file} does not hold a JSON object")
    return settings


def lookup(file: Path, *keys: str) -> Any:
    """The value under `keys` in a JSON or TOML file. None if it is absent or the file is broken."""
    try:
        return value_at(parse(read_text(file), file, True), *keys)
    except SettingsError:
        return None


def value_at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def lookup_strings(file: Path, *keys: str) -> list[str]:
    """Runs before every tool call."""
    version = stamp(str(file))
    return [] if version == MISSING else list(_strings(file, keys, version or os.urandom(8)))


@lru_cache(maxsize=64)
def _strings(file: Path, keys: tuple[str, ...], _version: Stamp | bytes) -> list[str]:
    value = lookup(file, *keys)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
