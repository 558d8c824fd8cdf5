"""Git commands that lose work. One is silent only if git itself confirms that nothing would be lost."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from handrail.effects.model import THROWAWAY, GitDiscard, GitLoss
from handrail.effects.paths import is_on_disk
from handrail.effects.programs.git_losses import FROM, IF_PRESENT, OR_BRANCH, WITH
from handrail.effects.values import is_known
from handrail.git import Repository
from handrail.guards.context import Context, Met, count
from handrail.guards.places import resolved
from handrail.guards.unsaved import files_under, is_output, is_rebuildable, unsaved_files, without_links
from handrail.projects import main_tree, working_tree
from handrail.rules.tables import tables

_RULES = {
    GitLoss.EDITS: ("git/discard-changes", "file"),
    GitLoss.UNSTAGED_EDITS: ("git/discard-changes", "file"),
    GitLoss.UNTRACKED: ("git/clean", "path"),
    GitLoss.STASH: ("git/drop-stash", "stash"),
    GitLoss.COMMITS: ("git/drop-commits", "commit"),
    GitLoss.WORKTREE: ("git/remove-worktree", "file"),
}


def judge(effect: GitDiscard, context: Context) -> Iterator[Met]:
    if effect.loss is GitLoss.REMOTE_HISTORY:
        yield from _judge_push(effect, context)
        return
    if effect.folder.startswith(THROWAWAY) or is_disposable(effect, context):
        return
    rule, noun = _RULES[effect.loss]
    checkable = all(is_known(name) and not name.startswith("-") for name in effect.names)
    # Making a branch that does not exist yet loses nothing, whatever else the call has changed.
    trusted = effect.verifiable or (IF_PRESENT in effect.options and is_on_disk(effect.folder))
    lost = _lost(effect, context) if checkable and trusted else None
    if lost != 0:
        yield Met(rule, count(lost, noun) if lost and effect.loss is not GitLoss.STASH else "")


def is_disposable(effect: GitDiscard, context: Context) -> bool:
    if not context.settings.git.disposable_worktrees or effect.loss in (GitLoss.STASH, GitLoss.COMMITS):
        return False
    tree = working_tree(resolved(effect.folder)) if is_on_disk(effect.folder) else None
    return effect.loss is GitLoss.WORKTREE or (tree is not None and main_tree(tree) != tree)


def _lost(effect: GitDiscard, context: Context) -> int | None:
    """How much would be lost. None if git cannot say."""
    repository = context.repository(effect.folder)
    match effect.loss:
        case GitLoss.STASH:
            stashes = repository.ask("for-each-ref", "refs/stash")
            return None if stashes is None else len(stashes.splitlines())
        case GitLoss.COMMITS:
            return lost_commits(effect, repository)
        case GitLoss.UNTRACKED:
            return _lost_untracked(effect, repository, context)
        case GitLoss.WORKTREE:
            tree = resolved(os.path.join(effect.folder, "".join(effect.names)))
            return len(list(unsaved_files(tree, context))) if os.path.isfile(f"{tree}/.git") else None
    return _lost_edits(effect, repository)


def _lost_edits(effect: GitDiscard, repository: Repository) -> int | None:
    names = pathspecs_of(effect, repository)
    if names is None:
        return 0
    tracked = repository.ask(
        "ls-files", "-v", *["--error-unmatch"] * (IF_PRESENT not in effect.options), "--", *names
    )
    if tracked is None or re.search("(?m)^[a-z]", tracked):
        return None  # lower case marks a file whose edits git has been told not to report
    lost = discarded_files(effect, names, repository)
    return None if lost is None else len(lost)


def pathspecs_of(effect: GitDiscard, repository: Repository) -> tuple[str, ...] | None:
    """None if the command only switches to a branch."""
    names = effect.names
    if OR_BRANCH in effect.options and repository.ask("rev-parse", "--verify", f"{names[0]}^{{commit}}"):
        return names[1:] or None
    return names


def discarded_files(effect: GitDiscard, names: tuple[str, ...], repository: Repository) -> list[str] | None:
    """From the top of the tree: the edited ones, and the untracked ones that a commit's would replace."""
    entries = repository.status(*names)
    if entries is None:
        return None
    letters = slice(1, 2) if effect.loss is GitLoss.UNSTAGED_EDITS else slice(2)
    lost = [name for status, name in entries if status[letters].strip(" D")]
    for commit in (option.removeprefix(FROM) for option in effect.options if option.startswith(FROM)):
        incoming = repository.ask("ls-tree", "-rz", "--name-only", "--full-tree", "--end-of-options", commit)
        untracked = repository.untracked(*names or [":/"], ignored_too=False)
        lost += set((incoming or "").split("\0")).intersection(untracked)
    return lost


def lost_commits(effect: GitDiscard, repository: Repository) -> int | None:
    tip = tip_of(effect, repository)
    if IF_PRESENT in effect.options and not repository.ask("rev-parse", "--verify", "-q", tip):
        return 0
    only_there = repository.ask("rev-list", "--count", tip, "--not", *kept_beside(tip, effect), "--")
    return None if only_there is None else int(only_there)


def tip_of(effect: GitDiscard, repository: Repository) -> str:
    """The ref that the command moves or deletes."""
    if effect.names[0] != "HEAD":
        return f"refs/heads/{effect.names[0]}"
    return (repository.ask("symbolic-ref", "-q", "HEAD") or "HEAD").strip()


def kept_beside(tip: str, effect: GitDiscard) -> list[str]:
    """What outlasts the command, as `git rev-list` takes it."""
    others = (option.removeprefix(WITH) for option in effect.options if option.startswith(WITH))
    going = dict.fromkeys((tip.removeprefix("refs/heads/"), *others))
    return [*(f"--exclude={name}" for name in going), "--branches", "--remotes", "--tags", *effect.names[1:]]


def _lost_untracked(effect: GitDiscard, repository: Repository, context: Context) -> int | None:
    paths = cleaned_paths(effect, effect.names, repository)
    missing = [
        name.rstrip("/") for name in effect.names if not os.path.lexists(os.path.join(effect.folder, name))
    ]
    # Cleaning a path inside an ignored folder takes that whole folder.
    if paths is None or any("/" in name or not is_rebuildable("/" + name) for name in missing):
        return None
    top = working_tree(effect.folder) or effect.folder
    return sum(not is_output(path) and any(without_links(files_under(path, top, context))) for path in paths)


def cleaned_paths(effect: GitDiscard, names: tuple[str, ...], repository: Repository) -> list[str] | None:
    listing = repository.ask("clean", "--dry-run", *effect.options, "--", *names)
    if listing is None:
        return None
    found = re.findall("(?m)^Would remove (.*)", listing)
    return [os.path.normpath(os.path.join(effect.folder, _unquoted(name))) for name in found]


def _unquoted(name: str) -> str:
    """git writes an odd name as a C string."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))


def _judge_push(effect: GitDiscard, context: Context) -> Iterator[Met]:
    if "delete" in effect.options:
        yield Met("git/delete-remote-branch")
    elif "lease" not in effect.options:
        yield Met("git/force-push")
    elif any(_is_shared(branch, effect, context) for branch in effect.names):
        yield Met("git/force-push", "a main branch")


def _is_shared(branch: str, effect: GitDiscard, context: Context) -> bool:
    if branch in ("HEAD", "@") or not is_known(branch):
        branch = (
            context.repository(effect.folder).ask("symbolic-ref", "--short", "-q", "HEAD") or ""
        ).strip()
    patterns = (*tables().main_branches, *context.settings.git.protected_branches)
    return any(fnmatchcase(branch, pattern) for pattern in patterns)
