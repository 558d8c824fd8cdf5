"""From a path as it is written to the files that it names."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import count, islice

from handrail.disk import is_within, lineage
from handrail.effects.scope import Scope
from handrail.effects.values import UNKNOWN, UNSET, is_known
from handrail.limits import UncheckedError

MAX_MATCHES = 2000
LONGEST_PATH = 4096  # no system takes a longer one
DEEPEST_PATH = 256
LONGEST_PATTERN = 1024  # fnmatch takes quadratic time over unclosed brackets
_MAX_SEARCHED = 20_000  # folders, for one glob
_GLOB = re.compile(r"[*?\[]")
_EXTENDED_GLOB = re.compile(r"[!@+*?]\([^()/]*\)")
_EVERYTHING = re.compile(r"\*+|\.\*|\*\.\*|\?\*|\.\[[!^]\.\]\*|\.\?\?\*|\.\.\?\*")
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
    if "/.." in path and len(text) <= LONGEST_PATH and not scope.machine and is_on_disk(path):
        # After a symlink, `..` leads to the parent of its target.
        head, dots, tail = path.rpartition("/..")
        if tail[:1] in ("", "/"):
            path = os.path.realpath(head + dots) + tail
    path = os.path.normpath(path)
    if path.startswith(("//", "/proc/")):
        path = _THROUGH_PROC.sub("", "/" + path.lstrip("/")).replace("/proc/self/cwd", scope.cwd) or "/"
    if path == "." or path.startswith(".."):
        path = UNKNOWN  # the parent of an unknown folder
    if path.count("/") > DEEPEST_PATH:  # each folder above it is looked at, and only its ends matter
        names = path.split("/")
        path = "/".join([*names[: DEEPEST_PATH // 2], UNKNOWN, *names[-DEEPEST_PATH // 2 :]])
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
    if not is_glob(path) or "**" in path or not _may_have_matches(path):
        return [path]
    matches = list(islice(matches_of(path), MAX_MATCHES + 1))
    return sorted(matches) if 0 < len(matches) <= MAX_MATCHES else [path]


def has_matches(path: str) -> bool:
    return _may_have_matches(path) and any(matches_of(path))


def _may_have_matches(path: str) -> bool:
    return len(path) <= LONGEST_PATTERN and is_on_disk(path) and not os.path.lexists(path)


def matches_of(path: str) -> Iterator[str]:
    """A folder that exists, such as `app/[id]`, is no pattern."""
    folder = next((above for above in lineage(path) if os.path.isdir(above)), "")
    searches = count()

    def below(top: str, names: list[str]) -> Iterator[str]:
        if next(searches) > _MAX_SEARCHED:
            raise UncheckedError(f"a glob goes through more than {_MAX_SEARCHED:,} folders")
        # A name at a time, since the whole pattern could search the disk for hours between two matches.
        for match in glob.iglob(f"{glob.escape(top)}/{names[0]}{'/' * (len(names) > 1)}"):
            yield from below(match.rstrip("/"), names[1:]) if names[1:] else [match]

    return below(folder, path[len(folder) + 1 :].split("/")) if path != folder else iter([path])


def folder_emptied_by(path: str) -> str | None:
    """The folder, if `path` is a glob for everything in it."""
    names = path.split("/")
    while names[1:2] and _EVERYTHING.fullmatch(names[-1]):
        names.pop()
    if (folder := "/".join(names)) == path:
        return None
    return folder + "/" if folder.endswith(":") or not folder else folder
