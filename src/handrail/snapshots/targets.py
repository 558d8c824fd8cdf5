"""The places on disk whose content a call's effects would destroy."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from handrail.effects.model import Delete, Effect, GitDiscard, GitLoss, Run, Write, WriteMode
from handrail.effects.paths import is_glob, is_on_disk, matches_of
from handrail.effects.values import UNKNOWN, UNSET, is_known
from handrail.guards import git
from handrail.guards.context import Context
from handrail.guards.deletes import elsewhere, ignored_files_matter
from handrail.guards.places import Zone, resolved
from handrail.guards.unsaved import is_rebuildable
from handrail.projects import working_tree
from handrail.snapshots import archives


class Care(Struct, frozen=True, kw_only=True):
    """How a target is treated. git is asked once for all that are treated alike."""

    insists: bool = True  # the call asks if no copy can be made
    is_guess: bool = False  # the call may well spare it
    pattern: str = ""  # only names like this, at any depth
    ignored_too: bool = True
    is_deleted: bool = False  # so the committed files in it go as well
    keeps_hidden: bool = False  # as `folder/*` does with the names that start with a dot


Target = tuple[str, Care]

_ANY_FILE = Care(insists=False, is_guess=True, pattern="*", is_deleted=True)
_RUNS_LOOKED_BACK = 50
_NOT_TAKING = frozenset({"list", "show", "pop", "apply", "drop"})


def targets_of(effect: Effect, runs: Sequence[Run], context: Context) -> Iterator[Target]:
    """`runs` are the commands of the call so far."""
    match effect:
        case Delete() if not effect.moved:
            targets = _deleted(effect, context)
        case Write() if runs and effect.path.endswith(f"/{UNKNOWN}") and _is_blind_edit(effect):
            folder = os.path.dirname(effect.path)
            is_wanted = is_on_disk(folder) and context.places.zone(resolved(folder)) is not Zone.SCRATCH
            paths = archives.replaced_by(runs[-1], folder, context.deadline) if is_wanted else ()
            targets = _with_content(paths, Care(insists=False, ignored_too=not effect.saved))
        case Write() if effect.mode is WriteMode.OVERWRITE or _is_blind_edit(effect):
            targets = _overwritten(effect)
        case GitDiscard() if is_on_disk(effect.folder):
            targets = chain(_discarded(effect, context), _taken_in(effect, runs, context))
        case _:
            return
    for path, care in targets:
        is_real = os.path.lexists(path) and not path.startswith(("/proc/", "/sys/"))
        if is_real and context.places.zone(path) is not Zone.SCRATCH:
            yield path, care


def _is_blind_edit(effect: Write) -> bool:
    """Such as `sed -i`. An edit that names the old text can be turned back from the call itself."""
    return effect.mode is WriteMode.EDIT and not effect.replacements


def _deleted(effect: Delete, context: Context) -> Iterator[Target]:
    care = Care(ignored_too=ignored_files_matter(effect.path, effect), is_deleted=True)
    for origin in filter(is_on_disk, effect.holds):
        yield resolved(origin, follow_last=False), care
    if effect.path == UNKNOWN and effect.recursive and not effect.saved:  # it asks, so the time is no matter
        yield from ((root, _ANY_FILE) for root in context.places.roots[:1])
    if not is_on_disk(effect.path):
        yield from _partly_known(effect, replace(care, is_guess=True, insists=False))
        return
    paths = _named_by(effect.path)
    if effect.relative and context.places.roots and not is_glob(effect.relative):
        for path in set(elsewhere(context.places.roots[0], effect.relative, context)) - set(paths):
            yield from _within(path, effect, replace(care, is_guess=True))
    for path in paths:
        yield from _within(path, effect, care)


def _within(path: str, effect: Delete, care: Care) -> Iterator[Target]:
    path = resolved(path, follow_last=effect.contents_only or bool(effect.matching))
    if effect.matching:
        pattern = _as_pattern(effect.matching)
        care = replace(care, is_guess=care.is_guess or pattern != effect.matching)
        if is_rebuildable("/" + pattern):
            return
        if effect.top_only:
            found = matches_of(f"{path}/{pattern}")
            yield from ((one, care) for one in found if effect.recursive or not _is_folder(one))
        else:
            yield path, replace(care, pattern=pattern)
    elif effect.recursive or not _is_folder(path):
        yield path, replace(care, keeps_hidden=effect.contents_only)
    elif effect.contents_only:
        yield from ((file, care) for file in matches_of(f"{path}/*") if not _is_folder(file))


def _partly_known(effect: Delete, care: Care) -> Iterator[Target]:
    """Such as `src/$name`."""
    folder, name = os.path.split(effect.path)
    for path in matches_of(f"{folder}/{_as_pattern(name)}") if is_on_disk(folder) and folder != "/" else ():
        if effect.recursive or not _is_folder(path):
            yield resolved(path, follow_last=False), care


def _overwritten(effect: Write) -> Iterator[Target]:
    if not is_on_disk(effect.path):
        return
    insists = effect.mode is WriteMode.OVERWRITE and not effect.saved
    care = Care(insists=insists, ignored_too=not effect.saved)
    folder, deep, pattern = effect.path.partition("/**/")
    if deep:
        yield resolved(folder), replace(care, pattern=pattern)
        return
    paths, source = _named_by(effect.path), effect.content.file
    if is_on_disk(source) and os.path.isdir(source) and os.path.isdir(effect.path):
        copied = (f"{parent}/{name}" for parent, _, names in os.walk(source) for name in names)
        paths = [effect.path + file.removeprefix(source) for file in copied]
    yield from _with_content(paths, care)


def _with_content(paths: Iterable[str], care: Care) -> Iterator[Target]:
    return ((resolved(path), care) for path in paths if os.path.isfile(path) and os.path.getsize(path))


def _discarded(effect: GitDiscard, context: Context) -> Iterator[Target]:
    effect = replace(effect, folder=resolved(effect.folder))
    repository, tree = context.repository(effect.folder), working_tree(effect.folder)
    care = Care(insists=not git.is_disposable(effect, context))
    if not all(map(is_known, effect.names)):
        effect, care = replace(effect, names=(), options=()), Care(insists=False)
    if tree is None:
        return
    if effect.loss is GitLoss.WORKTREE and effect.names:
        yield resolved(os.path.join(effect.folder, effect.names[0])), care
    elif effect.loss is GitLoss.UNTRACKED:
        paths = git.cleaned_paths(effect, _anywhere(effect.names, effect, context), repository)
        yield from ((path, replace(care, is_deleted=True)) for path in paths or ())
    elif effect.loss in (GitLoss.EDITS, GitLoss.UNSTAGED_EDITS):
        names = git.pathspecs_of(effect, repository)
        if names is not None:
            names = _anywhere(names, effect, context)
            lost = [*(git.discarded_files(effect, names, repository) or ()), *repository.unwatched(*names)]
            yield from ((f"{tree}/{name}", care) for name in lost)


def _taken_in(effect: GitDiscard, runs: Sequence[Run], context: Context) -> Iterator[Target]:
    """What an earlier part of the call hands to git, only for this part to drop it."""
    tree = working_tree(resolved(effect.folder))
    takers = {GitLoss.STASH: {"stash"}, GitLoss.EDITS: {"add"}, GitLoss.COMMITS: {"commit"}}.get(
        effect.loss, set()
    )
    earlier = (run.words for run in runs[-_RUNS_LOOKED_BACK:-1] if run.words[0] == "git")
    if tree and any(takers.intersection(words) and _NOT_TAKING.isdisjoint(words) for words in earlier):
        if effect.loss is not GitLoss.EDITS:  # else they are saved already, as far as they are meant
            edited = context.repository(tree).status() or ()
            yield from ((f"{tree}/{name}", Care(insists=False)) for _, name in edited)
        yield tree, replace(_ANY_FILE, ignored_too=False)


def _anywhere(names: tuple[str, ...], effect: GitDiscard, context: Context) -> tuple[str, ...]:
    """Where the host leaves the call's folder out, a name that is not here may be in any folder."""
    missing = (name for name in names if not os.path.lexists(os.path.join(effect.folder, name)))
    guesses = () if context.event.cwd_is_certain else missing
    return (*names, *(f":/*/{name}{below}" for name in guesses for below in ("", "/*") if ".." not in name))


def _named_by(path: str) -> list[str]:
    """A glob with very many matches is still a glob in an effect."""
    return list(matches_of(path)) if is_glob(path) and not os.path.lexists(path) else [path]


def _as_pattern(name: str) -> str:
    return name.replace(UNKNOWN, "*").replace(UNSET, "*")


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
