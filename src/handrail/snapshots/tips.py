"""Stashes and branch tips. Their commits are packed, since git may collect them once nothing names them."""

import os
from collections.abc import Iterator

from msgspec import Struct

from handrail.effects.model import GitDiscard, GitLoss
from handrail.effects.paths import is_on_disk
from handrail.effects.values import is_known
from handrail.git import Repository
from handrail.guards import git
from handrail.guards.context import Context
from handrail.projects import working_tree
from handrail.snapshots.model import Tip

_BRANCHES = "refs/heads/"


class Doomed(Struct, frozen=True):
    tip: Tip
    kept: tuple[str, ...]  # what outlasts the call, as `git rev-list` takes it
    size: int


def doomed_by(effect: GitDiscard, context: Context) -> Iterator[Doomed]:
    tree = working_tree(os.path.realpath(effect.folder)) if is_on_disk(effect.folder) else None
    if tree is None:
        return
    repository, place = context.repository(effect.folder), os.fsencode(tree)
    if effect.loss is GitLoss.STASH:
        # All of them: with each one that the call drops, the numbers of the others change.
        for commit, message in reversed(_stashes(repository)):
            yield _measured(Tip(place, os.fsencode(message), commit, True), (f"{commit}^1",), repository)
    elif effect.loss is GitLoss.COMMITS:
        for known in _definite(effect, repository):
            ref = git.tip_of(known, repository)
            if git.lost_commits(known, repository) and (commit := _commit_at(ref, repository)):
                tip = Tip(place, os.fsencode(ref.removeprefix(_BRANCHES)), commit)
                yield _measured(tip, tuple(git.kept_beside(ref, known)), repository)


def _definite(effect: GitDiscard, repository: Repository) -> Iterator[GitDiscard]:
    """A name that is only known when the call runs, as in `... | xargs git branch -D`, may be any."""
    name, *target = effect.names
    target = [commit for commit in target if is_known(commit) and _commit_at(commit, repository)]
    branches = "" if is_known(name) else repository.ask("for-each-ref", "--format=%(refname)", _BRANCHES)
    for branch in (branches or name).splitlines():
        options = tuple(filter(is_known, effect.options))
        yield GitDiscard(effect.loss, effect.folder, (branch.removeprefix(_BRANCHES), *target), options)


def _measured(tip: Tip, kept: tuple[str, ...], repository: Repository) -> Doomed:
    size = repository.ask("rev-list", "--objects", "--disk-usage", tip.commit, "--not", *kept, "--")
    return Doomed(tip, kept, int(size or 0))


def pack(doomed: Doomed, repository: Repository) -> bytes:
    objects = repository.exchange("rev-list", "--objects", doomed.tip.commit, "--not", *doomed.kept, "--")
    packed = objects and repository.exchange("pack-objects", "--stdout", "-q", "--window=0", given=objects)
    if not packed:
        raise OSError("git could not pack the commits")
    return packed


def is_in_place(tip: Tip, repository: Repository) -> bool:
    if tip.is_stash:
        return any(commit == tip.commit for commit, _ in _stashes(repository))
    name = os.fsdecode(tip.name)
    refs = (_BRANCHES + name, _BRANCHES + _side_branch(tip))
    holders = repository.exchange("for-each-ref", f"--contains={tip.commit}", *refs)
    return bool(holders)


def put_back(tip: Tip, packed: bytes, repository: Repository) -> str:
    """Says what it did. Nothing that the repository holds now is dropped. Raises OSError."""
    name = os.fsdecode(tip.name)

    def did(*arguments: str, given: bytes = b"") -> bool:
        return repository.exchange(*arguments, given=given) is not None

    if not did("index-pack", "--stdin", given=packed) or not did(
        "rev-list", "--objects", "--quiet", tip.commit
    ):
        raise OSError("the repository is gone, or lacks the commits that these were built on")
    if tip.is_stash:
        if not did("-c", "user.name=Handrail", "-c", "user.email=", "stash", "store", "-m", name, tip.commit):
            raise OSError("git refused to store it")
        return f"stash {name!r}"
    present = _commit_at(_BRANCHES + name, repository)
    is_behind = not present or did("merge-base", "--is-ancestor", present, tip.commit)
    if name != "HEAD" and is_behind:
        is_checked_out = repository.exchange("symbolic-ref", "-q", "HEAD") == os.fsencode(
            f"{_BRANCHES}{name}\n"
        )
        if repository.fast_forward(tip.commit) if is_checked_out else did("branch", "-f", name, tip.commit):
            return f"branch {name}"
    if not did("branch", _side_branch(tip), tip.commit):
        raise OSError("git refused to make a branch")
    return f"branch {_side_branch(tip)}, with the commits that {name} had"


def describe(tip: Tip) -> str:
    name = os.fsdecode(tip.name)
    return f"stash {name!r}" if tip.is_stash else f"branch {name} at {tip.commit[:10]}"


def _side_branch(tip: Tip) -> str:
    return f"restored-{tip.commit[:10]}"


def _commit_at(name: str, repository: Repository) -> str:
    found = repository.exchange("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
    return (found or b"").decode().strip()


def _stashes(repository: Repository) -> list[tuple[str, str]]:
    """The commit and message of each, the latest first."""
    listing = repository.exchange("log", "-g", "-z", "--format=%H %gs", "refs/stash", "--") or b""
    lines = (os.fsdecode(line).partition(" ") for line in listing.split(b"\0") if line)
    return [(commit, message) for commit, _, message in lines]
