"""The files in a folder that neither git nor a build could give back."""

import os
import re
from collections.abc import Iterable, Iterator

from handrail.disk import is_within, lineage, read_text
from handrail.guards.context import Context
from handrail.projects import working_tree
from handrail.rules.paths import matches, special_paths

_SUBMODULE = re.compile(r"(?m)^[ \t]*path\s*=\s*([^\0\r\n]+)")
_MAX_PATHSPECS = 100  # for more, git is quicker about the whole tree


def is_rebuildable(path: str, top: str = "") -> bool:
    """By the names below `top`: a project may itself lie in a folder called `build`."""
    names = special_paths().rebuildable + special_paths().usually_rebuildable
    return matches(path.removeprefix(top), names)


def is_git_store(folder: str) -> bool:
    return all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))


def unsaved_files(folder: str, context: Context, ignored_too: bool = True) -> Iterator[str]:
    return without_links(unsaved_among([folder], context, ignored_too))


def without_links(paths: Iterable[str]) -> Iterator[str]:
    """A symlink is worth saving, but not worth a question."""
    return (path for path in paths if not os.path.islink(path))


def unsaved_among(paths: Iterable[str], context: Context, ignored_too: bool = True) -> Iterator[str]:
    """The files, symlinks and git stores that are, or lie under, one of the paths."""
    groups: dict[tuple[str | None, bool], set[str]] = {}
    for path in paths:
        tree = working_tree(os.path.dirname(path) if os.path.islink(path) else path)
        groups.setdefault((tree, path != tree and is_output(path)), set()).add(path)
    for (tree, look_like_output), group in groups.items():
        if tree is None:
            yield from _all_in(group, context)
        # Output may be vast, so git only looks into it if it tracks something there.
        elif not look_like_output or context.repository(tree).tracked(*_pathspecs(tree, group)):
            yield from _unsaved_in(tree, group, context, ignored_too)


def _pathspecs(tree: str, paths: set[str]) -> list[str]:
    if tree in paths or len(paths) > _MAX_PATHSPECS:
        return ["."]
    return [f":(literal){os.path.relpath(path, tree)}" for path in sorted(paths)]


def _all_in(paths: set[str], context: Context) -> Iterator[str]:
    for path in sorted(paths):
        yield from files_under(path, path, context) if not is_output(path) else ()


def _unsaved_in(tree: str, paths: set[str], context: Context, ignored_too: bool) -> Iterator[str]:
    if tree in paths and _has_unpushed_work(tree, context):
        yield os.path.join(tree, ".git")
    pathspecs = _pathspecs(tree, paths)
    entries = context.repository(tree).status(*pathspecs, untracked=True)
    if entries is None:
        yield from _all_in(paths, context)
        return
    inside: dict[str, list[str]] = {}  # by folder: the paths in it
    for path in paths:
        for folder in lineage(path):
            inside.setdefault(folder, []).append(path)

    def parts_meant(name: str) -> list[str]:
        path = os.path.join(tree, name).rstrip("/")
        return inside.get(path, []) if paths.isdisjoint(lineage(path)) else [path]

    unlisted = set(paths)
    for status, name in entries:
        path, parts = os.path.join(tree, name).rstrip("/"), parts_meant(name)
        unlisted.difference_update(parts)
        if status not in ("??", "!!"):
            yield from parts if "D" not in status else ()
        elif parts and not is_output(path):
            is_wanted = status == "??" or (ignored_too and not _is_ignored_output(path, tree))
            for part in parts if is_wanted else ():
                yield from files_under(part, tree, context) if not is_output(part) else ()
    for name in context.repository(tree).unwatched(*pathspecs) if unlisted else ():
        yield from filter(os.path.lexists, parts_meant(name))
    for name in _SUBMODULE.findall(read_text(os.path.join(tree, ".gitmodules")) or ""):
        submodule = os.path.normpath(os.path.join(tree, name))
        is_meant = (
            submodule != tree and is_within(submodule, tree) and not paths.isdisjoint(lineage(submodule))
        )
        if is_meant and working_tree(submodule) == submodule:
            yield from unsaved_among([submodule], context, ignored_too)


def is_output(path: str) -> bool:
    """By its own name. New source may well stand in a tracked folder called `cache` or `bin`."""
    return is_rebuildable("/" + os.path.basename(path)) or is_marked_as_output(path)


def is_marked_as_output(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{marker}") for marker in ("pyvenv.cfg", "CACHEDIR.TAG"))


def _is_ignored_output(path: str, tree: str) -> bool:
    named = matches("/" + os.path.basename(path), special_paths().ignored_output)
    return named or is_rebuildable(path, tree)


def files_under(path: str, top: str, context: Context) -> Iterator[str]:
    """Those that cannot be rebuilt. A repository among them answers for itself."""
    context.deadline.check()
    if os.path.islink(path) or not os.path.isdir(path) or is_git_store(path):
        yield path
    elif path != top and working_tree(path) == path:
        yield from unsaved_among([path], context)
    else:
        try:
            names = os.listdir(path)
        except OSError:
            return
        for child in (os.path.join(path, name) for name in names):
            if not is_output(child):
                yield from files_under(child, top, context)


def _has_unpushed_work(tree: str, context: Context) -> bool:
    if not os.path.isdir(os.path.join(tree, ".git")):
        return False  # a worktree or submodule, whose history is kept elsewhere
    unpushed = context.repository(tree).ask("rev-list", "-1", "--all", "--not", "--remotes", "--tags")
    return unpushed != ""
