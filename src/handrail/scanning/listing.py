"""Which files a folder, or a change, consists of."""

import os
from collections.abc import Iterator

from handrail.git import Repository
from handrail.limits import Deadline
from handrail.projects import working_tree
from handrail.rules.paths import matches, special_paths

_GIT_SECONDS = 600


class ListingError(Exception):
    """The message is for the user."""


def files_under(folder: str, home: str, *, everything: bool = False) -> Iterator[str]:
    """Without what git ignores or, outside git, what a tool has installed. Links are not followed."""
    repository = Repository(folder, home, Deadline(_GIT_SECONDS))
    in_git = not everything and working_tree(os.path.realpath(folder))
    names = (
        _split(repository.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        if in_git
        else []
    )
    for name in sorted(set(names)):
        path = os.path.join(folder, name)
        if os.path.islink(path) or os.path.normpath(name) == ".":
            continue
        if os.path.isdir(path):  # a submodule, or a repository within this one
            yield from files_under(path, home)
        elif os.path.lexists(path):
            yield path
    if not names:  # as in an ignored folder that the user has asked for by name
        yield from _walk(folder, everything)


def _walk(top: str, everything: bool) -> Iterator[str]:
    def is_wanted(name: str) -> bool:
        return name != ".git" and (everything or not matches(f"/{name}", special_paths().rebuildable))

    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=unreadable.append):
        folders[:] = sorted(filter(is_wanted, folders))
        paths = (os.path.join(folder, name) for name in sorted(filter(is_wanted, names)))
        yield from (path for path in paths if os.path.isfile(path) and not os.path.islink(path))
    yield from (error.filename for error in unreadable)  # to be reported as unchecked


def files_changed_since(reference: str, folder: str, home: str) -> list[str]:
    """Committed or not, new files included. `git diff` would run a repository's filters on its files."""
    tree = working_tree(os.path.realpath(folder))
    if tree is None:
        raise ListingError("This folder is not in a git repository.")
    repository = Repository(tree, home, Deadline(_GIT_SECONDS))
    if repository.ask("rev-parse", "--git-dir") is None:
        raise ListingError("git is missing, or will not read this repository. `git status` may say why.")
    commit = repository.ask("rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}")
    if commit is None:
        raise ListingError(
            f"{reference} does not name one commit. Give a branch, a tag or a hash, such as HEAD~1."
        )
    staged = repository.ask("diff-index", "--cached", "--name-only", "-z", commit.strip(), "--")
    edited = repository.status()
    if staged is None or edited is None:
        raise ListingError("git could not list the changes.")
    unstaged = (name for letters, name in edited if letters[1] != " ")
    names = {*_split(staged), *unstaged, *repository.untracked(ignored_too=False)}
    paths = (os.path.relpath(os.path.join(tree, name), os.path.realpath(folder)) for name in sorted(names))
    return [path for path in paths if os.path.isfile(path) and not os.path.islink(path)]


def _split(listing: str | None) -> list[str]:
    return (listing or "").split("\0")[:-1]
