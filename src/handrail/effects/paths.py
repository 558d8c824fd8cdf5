"""From a path as it is written to the files that it names."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice

from handrail.disk import is_within, lineage
from handrail.effects.scope import Scope
from handrail.effects.values import UNKNOWN, UNSET, is_known

MAX_MATCHES = 2000
_GLOB = re.compile(r"[*?\[]")
_EXTENDED_GLOB = re.compile(r"[!@+*?]\([^()/]*\)")
_EVERYTHING = re.compile(r"(/(\*+|\.\*|\*\.\*|\?\*|\.\[[!^]\.\]\*|\.\?\?\*|\.\.\?\*))+$")
_THROUGH_PROC = re.compile(r"^/proc/[^/]+/root(?=/|$)")


def is_glob(path: str) -> bool:
    return _GLOB.search(path) is not None


def is_on_disk(path: str) -> bool:
    """Whether the path is a definite one on this machine."""
    return path.startswith("/") and is_known(path)


def locate(text: str, scope: Scope) -> str:
    """The absolute path that `text` means, with its machine's prefix."""
    if "(" in text:
        text = _EXTENDED_GLOB.sub("*", text)
    path = text if text.startswith(("/", UNKNOWN, UNSET)) else f"{scope.cwd}/{text}"
    if "/.." in path and not scope.machine and is_on_disk(path):
        # After a symlink, `..` leads to the parent of its target.
        head, dots, tail = path.rpartition("/..")
        if tail[:1] in ("", "/"):
            path = os.path.realpath(head + dots) + tail
    path = os.path.normpath(path)
    if path.startswith(("//", "/proc/")):
        path = _THROUGH_PROC.sub("", "/" + path.lstrip("/")).replace("/proc/self/cwd", scope.cwd) or "/"
    if path == "." or path.startswith(".."):
        path = UNKNOWN  # the parent of an unknown folder
    for inside, outside in scope.mounts:
        if is_within(path, inside):
            return os.path.normpath(f"{outside}/{path[len(inside) :]}").replace("//", "/")
    return scope.machine + path


def readings(text: str) -> list[str]:
    """The texts to reckon with, given that an unset variable may be empty."""
    if UNSET not in text:
        return [text] if text else []
    return [*filter(None, [text.replace(UNSET, "")]), text.replace(UNSET, UNKNOWN)]


def expand(path: str) -> list[str]:
    """What a glob matches now. With no match, or too many, it stands for itself."""
    if not is_glob(path) or not is_on_disk(path) or "**" in path or os.path.lexists(path):
        return [path]
    matches = list(islice(matches_of(path), MAX_MATCHES + 1))
    return sorted(matches) if 0 < len(matches) <= MAX_MATCHES else [path]


def has_matches(path: str) -> bool:
    return is_on_disk(path) and not os.path.lexists(path) and any(matches_of(path))


def matches_of(path: str) -> Iterator[str]:
    """A folder that exists, such as `app/[id]`, is no pattern."""
    folder = next((above for above in lineage(path) if os.path.isdir(above)), "")
    return glob.iglob(glob.escape(folder) + path[len(folder) :])


def folder_emptied_by(path: str) -> str | None:
    """The folder, if `path` is a glob for everything in it."""
    match = _EVERYTHING.search(path)
    if match is None:
        return None
    folder = path[: match.start()]
    return folder + "/" if folder.endswith(":") or not folder else folder
