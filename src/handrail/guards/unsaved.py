"""The files in a folder that neither git nor a build could give back."""

import os
import re
from collections.abc import Iterator

from handrail.disk import is_within, read_text
from handrail.guards.context import Context
from handrail.projects import working_tree
from handrail.rules.paths import matches, special_paths

_SUBMODULE = re.compile(r"(?m)^\s*path\s*=\s*([^\0\r\n]+)")


def is_rebuildable(path: str, top: str = "") -> bool:
    """By the names below `top`: a project may itself lie in a folder called `build`."""
    names = special_paths().rebuildable + special_paths().usually_rebuildable
    return matches(path.removeprefix(top), names)


def is_git_store(folder: str) -> bool:
    return all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))


def unsaved_files(folder: str, context: Context, ignored_too: bool = True) -> Iterator[str]:
    tree = working_tree(folder)
    if tree == folder and _has_unpushed_work(tree, context):
        yield os.path.join(folder, ".git")
    pathspec = f":(literal){os.path.relpath(folder, tree)}" if tree and tree != folder else "."
    entries = context.repository(tree).status(pathspec, untracked=True) if tree else None
    if tree is None or entries is None:
        if not is_output(folder):
            yield from files_under(folder, folder, context)
        return
    for status, name in entries:
        path = os.path.join(tree, name).rstrip("/")
        if status not in ("??", "!!"):
            yield from [path] * ("D" not in status)
        elif not is_output(path) and not (
            status == "!!" and (not ignored_too or _is_ignored_output(path, tree))
        ):
            path = folder if is_within(folder, path) else path
            yield from files_under(path, tree, context) if not is_output(path) else ()
    for name in _SUBMODULE.findall(read_text(os.path.join(tree, ".gitmodules")) or ""):
        submodule = os.path.normpath(os.path.join(tree, name))
        if is_within(submodule, folder) and submodule != tree and working_tree(submodule) == submodule:
            yield from unsaved_files(submodule, context, ignored_too)


def is_output(path: str) -> bool:
    """By its own name. New source may well stand in a tracked folder called `cache` or `bin`."""
    is_marked = any(os.path.exists(os.path.join(path, marker)) for marker in ("pyvenv.cfg", "CACHEDIR.TAG"))
    return is_rebuildable("/" + os.path.basename(path)) or is_marked


def _is_ignored_output(path: str, tree: str) -> bool:
    named = matches("/" + os.path.basename(path), special_paths().ignored_output)
    return named or is_rebuildable(path, tree)


def files_under(path: str, top: str, context: Context) -> Iterator[str]:
    """Those that cannot be rebuilt. A repository among them answers for itself."""
    context.deadline.check()
    if os.path.islink(path):
        return
    if not os.path.isdir(path) or is_git_store(path):
        yield path
    elif path != top and working_tree(path) == path:
        yield from unsaved_files(path, context)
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
