"""The further folders that a user gave an agent when starting it."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

_MAX_ANCESTORS = 6


def agent_arguments(program: str, pid: int, ancestors: int = _MAX_ANCESTORS) -> list[str]:
    """The arguments of the nearest ancestor that runs `program`. Only Linux shows them cheaply."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            name, _, rest = file.read(4096).rpartition(b")")
        fields = rest.split()
        return _arguments(program, pid, int(fields[1]), ancestors, name + fields[19])
    except (OSError, IndexError):
        return []


@lru_cache(maxsize=256)
def _arguments(program: str, pid: int, parent: int, ancestors: int, _name_and_start: bytes) -> list[str]:
    with open(f"/proc/{pid}/cmdline", "rb", buffering=0) as file:
        words = os.fsdecode(file.read()).split("\0")
    for position, word in enumerate(words):
        if os.path.basename(word).removesuffix(".js").removesuffix(".exe") == program:
            return words[position + 1 :]
        if os.path.basename(words[0]) != "node":
            break
    return agent_arguments(program, parent, ancestors - 1) if ancestors > 1 else []


def option_values(arguments: list[str], option: str, takes_many: bool = False) -> list[str]:
    values = []
    collecting = False
    for word in arguments:
        if word == "--":
            break
        if word.startswith("-"):
            collecting = word == option
            if word.startswith(f"{option}="):
                values.append(word.partition("=")[2])
        elif collecting:
            values.append(word)
            collecting = takes_many
    return values


def absolute_folders(names: Iterable[str], start_folder: str, home: Path) -> tuple[str, ...]:
    expanded = (f"{home}{name[1:]}" if name.partition("/")[0] == "~" else name for name in names if name)
    return tuple(os.path.normpath(os.path.join(start_folder, name)) for name in expanded)
