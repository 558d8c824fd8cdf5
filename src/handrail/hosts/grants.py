"""The further folders that a user gave an agent when starting it."""

import os
from collections.abc import Iterable
from pathlib import Path

_MAX_ANCESTORS = 6


def agent_arguments(program: str, pid: int) -> list[str]:
    """The arguments of the nearest ancestor that runs `program`. Only Linux shows them cheaply."""
    try:
        for _ in range(_MAX_ANCESTORS):
            with open(f"/proc/{pid}/cmdline", "rb", buffering=0) as file:
                words = os.fsdecode(file.read()).split("\0")
            for position, word in enumerate(words):
                if os.path.basename(word).removesuffix(".js").removesuffix(".exe") == program:
                    return words[position + 1 :]
                if os.path.basename(words[0]) != "node":
                    break
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                pid = int(file.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        pass
    return []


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
