"""Where each host keeps its transcripts."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

# The variable that moves a host's folder, what it adds to that variable, and its usual places in the home.
_PLACES = {
    "claude": ("CLAUDE_CONFIG_DIR", "", (".claude", ".config/claude")),
    "codex": ("CODEX_HOME", "", (".codex",)),
    "gemini": ("GEMINI_CLI_HOME", ".gemini", (".gemini",)),
}
_SHELVES = {"claude": ("projects",), "codex": ("sessions", "archived_sessions"), "gemini": ("tmp",)}


class Archive(Struct, frozen=True):
    """A host's own folder, such as ~/.claude."""

    host: str
    folder: str
    is_usual: bool


class Transcript(Struct, frozen=True):
    archive: Archive
    path: str


def archives(home: Path, environment: Mapping[str, str]) -> list[Archive]:
    found = []
    for host, (variable, inner, usual) in _PLACES.items():
        named = environment.get(variable, "")
        folders = [os.path.join(named, inner)] if named else [os.path.join(home, name) for name in usual]
        found += [_archive(host, folder, home) for folder in folders]
    return list(dict.fromkeys(found))


def transcripts_in(archive: Archive) -> Iterator[Transcript]:
    for shelf in _SHELVES[archive.host]:
        top = os.path.join(archive.folder, shelf)
        if archive.host == "gemini":
            for chats in Path(top).glob("*/chats"):
                yield from _under(str(chats), archive, (".jsonl", ".json"))
        else:
            yield from _under(top, archive)


def transcript_at(host: str, path: str, home: Path) -> Transcript | None:
    """For the path in a hook's payload, which also shows where a moved archive is."""
    if host not in _PLACES or not os.path.isabs(path) or "\0" in path:
        return None
    path = os.path.realpath(path)
    shelves = (folder for folder in Path(path).parents if folder.name in _SHELVES[host])
    return Transcript(_archive(host, str(next(shelves, Path(path)).parent), home), path)


def files_under(top: str) -> Iterator[str]:
    """What may be transcripts, in a folder that the user names."""
    return (found.path for found in _under(top, Archive("", top, False), (".jsonl", ".json")))


def sub_agents_of(transcript: Transcript, session: str) -> Iterator[Transcript]:
    """Codex keeps none beside their parent: their own hook calls name them."""
    if session and "/" not in session and not session.startswith("."):
        yield from _under(os.path.join(os.path.dirname(transcript.path), session), transcript.archive)


def _archive(host: str, folder: str, home: Path) -> Archive:
    folder = os.path.realpath(folder)
    return Archive(host, folder, any(folder == os.path.realpath(home / name) for name in _PLACES[host][2]))


def _under(top: str, archive: Archive, endings: tuple[str, ...] = (".jsonl",)) -> Iterator[Transcript]:
    for folder, _, names in os.walk(os.path.realpath(top)):
        yield from (Transcript(archive, f"{folder}/{name}") for name in names if name.endswith(endings))
