"""The settings files that should hold Handrail's hook. Only `install` and `uninstall` change the list."""

from pathlib import Path

import msgspec
from msgspec import Struct

from handrail.folders import Folders
from handrail.installation.atomic import write_atomically


class Hooked(Struct, frozen=True):
    host: str
    created: bool  # the file did not exist before


def read(folders: Folders) -> dict[str, Hooked]:
    """By each file's absolute path."""
    try:
        return msgspec.json.decode(_ledger_file(folders).read_bytes(), type=dict[str, Hooked])
    except (OSError, msgspec.DecodeError):
        return {}


def look_up(folders: Folders, file: Path) -> Hooked | None:
    return read(folders).get(_key(file))


def record(folders: Folders, file: Path, hooked: Hooked | None) -> None:
    ledger = read(folders)
    if ledger.pop(_key(file), None) != hooked:
        ledger |= {_key(file): hooked} if hooked else {}
        write_atomically(_ledger_file(folders), msgspec.json.encode(ledger), 0o600)


def _key(file: Path) -> str:
    """Links are resolved down to the agent's folder, but no further: replacing one is a change too."""
    return str(file.parent.parent.resolve() / file.parent.name / file.name)


def _ledger_file(folders: Folders) -> Path:
    return folders.data / "hooked.json"
