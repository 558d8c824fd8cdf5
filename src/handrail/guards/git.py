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
from handrail.guards.unsaved import files_under, is_output, is_rebuildable, unsaved_files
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
    if effect.folder.startswith(THROWAWAY) or _is_disposable(effect, context):
        return
    rule, noun = _RULES[effect.loss]
    checkable = all(is_known(name) and not name.startswith("-") for name in effect.names)
    # Making a branch that does not exist yet loses nothing, whatever else the call has changed.
    trusted = effect.verifiable or (IF_PRESENT in effect.options and is_on_disk(effect.folder))
    lost = _lost(effect, context) if checkable and trusted else None
    if lost != 0:
        yield Met(rule, count(lost, noun) if lost and effect.loss is not GitLoss.STASH else "")


def _is_disposable(effect: GitDiscard, context: Context) -> bool:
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
            return _lost_commits(effect, repository)
        case GitLoss.UNTRACKED:
            return _lost_untracked(effect, repository, context)
        case GitLoss.WORKTREE:
            tree = resolved(os.path.join(effect.folder, "".join(effect.names)))
            return len(list(unsaved_files(tree, context))) if os.path.isfile(f"{tree}/.git") else None
    return _lost_edits(effect, repository)


def _lost_edits(effect: GitDiscard, repository: Repository) -> int | None:
    names = effect.names
    if OR_BRANCH in effect.options and repository.ask("rev-parse", "--verify", f"{names[0]}^{{commit}}"):
        names = names[1:]
        if not names:
            return 0
    tracked = repository.ask(
        "ls-files", "-v", *["--error-unmatch"] * (IF_PRESENT not in effect.options), "--", *names
    )
    entries = repository.status(*names)
    if tracked is None or entries is None or re.search("(?m)^[a-z]", tracked):
        return None  # lower case marks a file whose edits git has been told not to report
    letters = [status[1] if effect.loss is GitLoss.UNSTAGED_EDITS else status for status, _ in entries]
    if edited := sum(1 for status in letters if status.strip(" D")):
        return edited
    for commit in (option.removeprefix(FROM) for option in effect.options if option.startswith(FROM)):
        incoming = (
            repository.ask("ls-tree", "-rz", "--name-only", "--full-tree", "--end-of-options", commit) or ""
        )
        return len(
            set(incoming.split("\0")).intersection(repository.untracked(*names or [":/"], ignored_too=False))
        )
    return 0


def _lost_commits(effect: GitDiscard, repository: Repository) -> int | None:
    branch, *target = effect.names
    if branch == "HEAD":
        branch = (repository.ask("symbolic-ref", "--short", "-q", "HEAD") or "HEAD").strip()
    tip = branch if branch == "HEAD" else f"refs/heads/{branch}"
    if IF_PRESENT in effect.options and not repository.ask("rev-parse", "--verify", "-q", tip):
        return 0
    going = {branch, *(option.removeprefix(WITH) for option in effect.options if option.startswith(WITH))}
    kept = [*(f"--exclude={name}" for name in going), "--branches", "--remotes", "--tags", *target]
    only_there = repository.ask("rev-list", "--count", tip, "--not", *kept, "--")
    return None if only_there is None else int(only_there)


def _lost_untracked(effect: GitDiscard, repository: Repository, context: Context) -> int | None:
    listing = repository.ask("clean", "--dry-run", *effect.options, "--", *effect.names)
    missing = [
        name.rstrip("/") for name in effect.names if not os.path.lexists(os.path.join(effect.folder, name))
    ]
    # Cleaning a path inside an ignored folder takes that whole folder.
    if listing is None or any("/" in name or not is_rebuildable("/" + name) for name in missing):
        return None
    top = working_tree(effect.folder) or effect.folder
    names = [
        line.removeprefix("Would remove ") for line in listing.splitlines() if line.startswith("Would remove")
    ]
    paths = [os.path.normpath(os.path.join(effect.folder, name)) for name in names]
    return sum(1 for path in paths if not is_output(path) and any(files_under(path, top, context)))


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
