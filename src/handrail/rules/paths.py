"""Which paths are special, read from `paths.toml` and `credentials.toml`."""

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache

from msgspec import Struct

from handrail.rules.loading import load

_GLOB_PIECE = re.compile(r"/\*\*/|\*+|\?|[^*?/]+|/")
_PIECE_PATTERNS = {"/**/": "/(?:.*/)?", "?": "[^/]"}
_ANY_HOME = "(?:/root|/var/root|/(?:home|Users)/[^/]+)"


class Credential(Struct, frozen=True, forbid_unknown_fields=True):
    paths: tuple[str, ...]
    service: str = ""  # a key of `services` in hosts.toml
    only_if_it_holds: str = ""  # a pattern; a file that can be read and lacks it is no credential
    usually_harmless: bool = False  # then a file that cannot be read is none either
    settings: bool = False  # NAME=value lines, of which only some are secret
    private: bool = False  # it may be shown and copied, but not sent


class Credentials(Struct, frozen=True, forbid_unknown_fields=True):
    exceptions: tuple[str, ...]
    credential: tuple[Credential, ...]


class Paths(Struct, frozen=True, forbid_unknown_fields=True):
    temporary: tuple[str, ...]
    scratch: tuple[str, ...]
    system: tuple[str, ...]
    system_roots: frozenset[str]
    disks: tuple[str, ...]
    rebuildable: tuple[str, ...]
    usually_rebuildable: tuple[str, ...]
    perhaps_written_by_hand: tuple[str, ...]
    databases: tuple[str, ...]
    ignored_output: tuple[str, ...]
    memory_files: tuple[str, ...]
    hook_files: tuple[str, ...]
    often_linked: tuple[str, ...]
    installed: tuple[str, ...]
    agent_settings: tuple[str, ...]
    guarded: dict[str, tuple[str, ...]]


@cache
def special_paths() -> Paths:
    return load("paths.toml", Paths)


@cache
def credentials() -> Credentials:
    return load("credentials.toml", Credentials)


def matches(path: str, globs: tuple[str, ...], home: str = "") -> bool:
    """Whether a glob names the path or a folder above it.

    A glob that starts with `/` or `~` is anchored there; any other matches at any depth.
    Case is ignored, as on a Mac's disk.
    """
    return bool(globs) and _compile(globs, home).search(path) is not None


@lru_cache(maxsize=256)
def _compile(globs: tuple[str, ...], home: str) -> re.Pattern[str]:
    def either(group: Iterable[str]) -> str:
        return f"(?:{'|'.join(_translate(glob.rstrip('/')) for glob in group) or '(?!)'})"

    homes = f"(?:{re.escape(home)}|{re.escape(os.path.realpath(home))}|{_ANY_HOME})" if home else _ANY_HOME
    rooted = either(glob for glob in globs if glob.startswith("/"))
    in_home = either(glob[1:] for glob in globs if glob.startswith("~"))
    anywhere = either(glob for glob in globs if not glob.startswith(("/", "~")))
    return re.compile(f"(?:^(?:/private)?{rooted}|^{homes}{in_home}|/{anywhere})(?=/|$)", re.IGNORECASE)


def _translate(glob: str) -> str:
    pieces = _GLOB_PIECE.findall(glob.removeprefix("**/"))
    return "".join(_PIECE_PATTERNS.get(p) or ("[^/]*" if p[0] == "*" else re.escape(p)) for p in pieces)


@cache
def _all_credential_globs() -> tuple[str, ...]:
    return tuple(glob for credential in credentials().credential for glob in credential.paths)


def credential_at(path: str, home: str = "") -> Credential | None:
    """The kind of credential that a path's name suggests."""
    if not matches(path, _all_credential_globs(), home) or matches(path, credentials().exceptions, home):
        return None
    return next(kind for kind in credentials().credential if matches(path, kind.paths, home))


def is_credential(path: str) -> bool:
    return credential_at(path) is not None or credential_at(os.path.realpath(path)) is not None
