"""Deleting and moving files."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import islice

from handrail.disk import is_within, lineage
from handrail.effects.model import REMOTE, THROWAWAY, Delete, Effect
from handrail.effects.paths import is_glob, is_on_disk
from handrail.effects.values import UNKNOWN, is_known
from handrail.guards.context import Context, Met, count
from handrail.guards.exposure import credential_in
from handrail.guards.places import Zone, bare, exists, resolved
from handrail.guards.unsaved import is_git_store, is_output, is_rebuildable, unsaved_files
from handrail.projects import working_tree
from handrail.rules.paths import matches, special_paths

_HISTORY = re.compile(r"/\.git(?:/(?:objects|refs|logs|modules|HEAD|index|packed-refs|config)(?:/.*)?)?$")
_MAX_COUNTED = 100


def judge(effect: Delete, context: Context) -> Iterator[Met]:
    path = resolved(effect.path, follow_last=effect.contents_only or bool(effect.matching))
    if matches(path, context.settings.paths.protected, context.home):
        yield Met("files/protected")
    if met := _judge_at(path, effect, context):
        yield met
    for origin in effect.holds:  # moved in by this call, so the disk still shows it at its old place
        if (effect.recursive or not os.path.isdir(origin)) and (
            met := _judge_at(origin, Delete(origin, True), context)
        ):
            yield met


def _judge_at(path: str, effect: Delete, context: Context) -> Met | None:
    places = context.places
    takes_all = (effect.recursive or effect.contents_only) and effect.matching in ("", "*")
    if takes_all and places.holds_everything(path):
        if path.startswith(THROWAWAY) and bare(path) != "/":
            return None
        return Met("files/wipe" if effect.recursive and not effect.moved else "files/delete-outside")
    if not context.created.isdisjoint(lineage(path)):
        return None
    zone = places.zone(path)
    if takes_all and places.holds_a_project(path) and not _is_linked_worktree(path):
        return Met("files/delete-project")
    if zone is Zone.SCRATCH:
        return None
    if matches(bare(path), special_paths().disks):
        return Met("system/disk")
    if zone is Zone.PROJECT:
        return _in_project(path, effect, context)
    if _HISTORY.search(path) or effect.matching == ".git":
        return Met("git/delete-repository")
    if zone is Zone.UNKNOWN:
        return _unknown_target(path, effect)
    return Met("files/delete-outside") if _matters_outside(path, zone, effect, context) else None


def _is_linked_worktree(path: str) -> bool:
    return os.path.isfile(os.path.join(path, ".git"))


def _unknown_target(path: str, effect: Delete) -> Met | None:
    name = effect.matching or bare(path)
    harmless = effect.moved or effect.saved or not effect.recursive or is_rebuildable("/" + name)
    return None if harmless else Met("files/delete-unknown")


def _matters_outside(path: str, zone: Zone, effect: Delete, context: Context) -> bool:
    name = "/" + (effect.matching or os.path.basename(path))
    if matches(name, special_paths().rebuildable) and (zone is not Zone.SYSTEM or effect.matching):
        return False
    if effect.if_unset:
        return exists(path) or zone is Zone.SYSTEM
    if zone is Zone.SYSTEM or credential_in(path, context):
        return True
    if path.startswith(REMOTE):
        return (
            not effect.moved
            and (effect.recursive or effect.contents_only or is_glob(path))
            and not is_rebuildable(name)
        )
    if effect.moved:
        in_home = os.path.dirname(path) == resolved(context.home)
        return (
            os.path.isdir(path)
            or "/." in path.removeprefix(context.home)
            or (in_home and not os.path.isfile(path))
        )
    return True


def _in_project(path: str, effect: Delete, context: Context) -> Met | None:
    root = max((root for root in context.places.roots if is_within(path, root)), key=len)
    if matches(path.removeprefix(root) + "/" + effect.matching, special_paths().rebuildable):
        return None
    if (_HISTORY.search(path) and not path.endswith(".lock")) or effect.matching == ".git":
        return Met("git/delete-repository")
    if effect.moved:
        return None
    if not is_known(path):  # such as `src/$name`: it may be anything in the folder that is known
        folder, _, pattern = path.partition(UNKNOWN)[0].rpartition("/")
        if not effect.recursive or effect.saved or is_rebuildable(path, root):
            return None
        return _unsaved([folder], f"{pattern}*", effect, context)
    if not effect.matching:
        if os.path.isfile(path) and not os.path.islink(path):
            return _single_file(path, root, context)
        if not (effect.recursive or effect.contents_only) or os.path.islink(path):
            return None
        if is_git_store(path):
            return Met("git/delete-repository")
    if _is_left_to_snapshot(path == root, effect, context):
        return None
    folders = list(dict.fromkeys([path, *elsewhere(root, effect.relative, context)]))
    return _unsaved(folders, effect.matching.replace(UNKNOWN, "*"), effect, context)


def _is_left_to_snapshot(at_root: bool, effect: Delete, context: Context) -> bool:
    """Which asks for itself if it cannot be made. A search through the whole project names no path."""
    is_named = is_known(effect.matching) and not (at_root and effect.matching and not effect.top_only)
    return is_named and bool(context.settings.snapshots.max_mb) and not effect.after_unstashing


def elsewhere(root: str, relative: str, context: Context) -> list[str]:
    """Where a relative path may lie, when the host does not say in which folder the call runs."""
    if not relative or is_rebuildable("/" + relative):
        return []
    found = (f"{file}/".partition(f"/{relative}/") for file in islice(unsaved_files(root, context), 5000))
    return list(dict.fromkeys(f"{head}/{relative}" for head, name, _ in found if name))


def _single_file(path: str, root: str, context: Context) -> Met | None:
    """One file is the agent's everyday business, unless it holds keys or records."""
    is_database = matches(path, special_paths().databases) and not is_rebuildable(path, root)
    if not is_database and (context.settings.snapshots.max_mb or not credential_in(path, context)):
        return None
    tree = working_tree(os.path.dirname(path))
    if tree and context.repository(tree).status(f":(literal){path}", untracked=True) == []:
        return None
    return Met("database/destroy") if is_database else Met("files/delete-unsaved", "a credential file")


def _unsaved(folders: list[str], pattern: str, effect: Delete, context: Context) -> Met | None:
    if effect.after_unstashing and not pattern and not all(map(is_output, folders)):
        return Met("files/delete-unsaved")
    files = (
        file
        for folder in folders
        if is_on_disk(folder) and os.path.isdir(folder)
        for file in unsaved_files(folder, context, ignored_too=ignored_files_matter(folder, effect))
        if not pattern or fits(file.removeprefix(folder), pattern)
    )
    lost = len(list(islice(files, _MAX_COUNTED)))
    return (
        Met("files/delete-unsaved", "at least " * (lost == _MAX_COUNTED) + count(lost, "file"))
        if lost
        else None
    )


def ignored_files_matter(path: str, effect: Effect) -> bool:
    """What the project's own scripts delete, and git ignores, is their output."""
    return not effect.saved or os.path.basename(path) in ("data", "db", "storage", "uploads", "backups")


def fits(relative: str, pattern: str) -> bool:
    if relative == "/.git":
        return False
    return (
        fnmatch(relative, f"*/{pattern}")
        if "/" in pattern
        else any(fnmatch(name, pattern) for name in relative.split("/")[1:])
    )
