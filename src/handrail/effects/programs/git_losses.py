"""The work that each git subcommand could discard. The guards ask git whether there is any."""

import os
import re
from collections.abc import Callable, Iterator

from handrail.effects import paths
from handrail.effects.arguments import Arguments
from handrail.effects.machine import Machine
from handrail.effects.model import GitLoss

Loss = tuple[GitLoss, list[str], list[str]]  # with its names and options
IF_PRESENT = "if present"  # an option: a name that git does not know loses nothing
FROM = "from "  # an option, followed by the commit whose files replace the present ones
WITH = "with "  # an option, followed by a branch that is deleted too
OR_BRANCH = "or branch"  # an option: the first name may be a branch instead of a path

_LIKE_A_BRANCH = re.compile(
    r"(?:feat|feature|(?:bug|hot)?fix|chore|release|origin|upstream|dependabot|renovate)/"
)
_LIKE_A_PATH = re.compile(
    r"^[.:]|/$|\*|\.(?!x$)[A-Za-z]\w{0,7}$|(?:^|/)(?:Makefile|Dockerfile|LICENSE|README)$"
)


def losses_of(subcommand: str, arguments: Arguments, machine: Machine) -> Iterator[Loss]:
    if subcommand == "checkout":
        return _checkout(arguments, machine)
    return _LOSSES.get(subcommand, lambda _: iter(()))(arguments)


def _reset(arguments: Arguments) -> Iterator[Loss]:
    if arguments.has("--hard", "--merge"):
        yield GitLoss.EDITS, [], [FROM + commit for commit in arguments.texts[:1]]
        if arguments.texts[:1] not in ([], ["HEAD"], ["@"]):
            yield GitLoss.COMMITS, ["HEAD", arguments.texts[0]], []


def _checkout(arguments: Arguments, machine: Machine) -> Iterator[Loss]:
    texts = arguments.texts
    if arguments.has("--ours", "--theirs", "-p", "--patch", "-m", "--merge", "--conflict"):
        return
    if arguments.has("--pathspec-from-file"):
        yield GitLoss.EDITS, [], []
    elif arguments.dashes_at is not None and texts[arguments.dashes_at :]:
        yield (
            GitLoss.EDITS if arguments.dashes_at else GitLoss.UNSTAGED_EDITS,
            texts[arguments.dashes_at :],
            [],
        )
    elif arguments.has("-b", "-B", "--orphan", "-t", "--track", "--detach") or not texts:
        yield from _switch(arguments)
    elif _may_be_path(texts[0], machine):
        yield GitLoss.UNSTAGED_EDITS, texts, [OR_BRANCH]
    elif len(texts) > 1:
        yield GitLoss.EDITS, texts[1:], []
    else:
        yield from _switch(arguments)


def _may_be_path(text: str, machine: Machine) -> bool:
    path = machine.locate(text)
    return bool(_LIKE_A_PATH.search(text) and not _LIKE_A_BRANCH.match(text)) or (
        paths.is_on_disk(path) and os.path.lexists(path)
    )


def _switch(arguments: Arguments) -> Iterator[Loss]:
    if arguments.has("-f", "--force", "--discard-changes"):
        yield GitLoss.EDITS, [], [FROM + commit for commit in arguments.texts[:1]]
    for branch in arguments.values("-B", "-C", "--force-create"):
        yield GitLoss.COMMITS, [branch.text, *(arguments.texts[:1] or ["HEAD"])], [IF_PRESENT]


def _restore(arguments: Arguments) -> Iterator[Loss]:
    staged = arguments.has("-S", "--staged")
    if (staged and not arguments.has("-W", "--worktree")) or arguments.has(
        "--ours", "--theirs", "-p", "--patch"
    ):
        return
    yield (
        GitLoss.EDITS if staged else GitLoss.UNSTAGED_EDITS,
        arguments.texts,
        [FROM + commit.text for commit in arguments.values("-s", "--source")],
    )


def _clean(arguments: Arguments) -> Iterator[Loss]:
    if arguments.has("-f", "--force"):
        options = [name for name in ("-d", "-x", "-X") if arguments.has(name)]
        options += [f"--exclude={pattern.text}" for pattern in arguments.values("-e", "--exclude")]
        options += [name for name, _ in arguments.options if name in ("-f", "--force")][1:]
        yield GitLoss.UNTRACKED, arguments.texts, options


def _stash(arguments: Arguments) -> Iterator[Loss]:
    if arguments.texts[:1] in (["drop"], ["clear"]):
        yield GitLoss.STASH, [], []


def _branch(arguments: Arguments) -> Iterator[Loss]:
    forced, texts = arguments.has("-f", "--force"), arguments.texts
    if arguments.has("-r", "--remotes"):
        return
    if arguments.has("-D") or (forced and arguments.has("-d", "--delete")):
        yield from ((GitLoss.COMMITS, [name], [WITH + other for other in texts[:50]]) for name in texts)
    elif texts and (arguments.has("-M", "-C") or (forced and arguments.has("-m", "--move"))):
        yield GitLoss.COMMITS, [texts[-1], *(texts[:-1] or ["HEAD"])], [IF_PRESENT]
    elif texts and forced:
        yield GitLoss.COMMITS, [texts[0], *(texts[1:] or ["HEAD"])], [IF_PRESENT]


def _push(arguments: Arguments) -> Iterator[Loss]:
    refspecs = arguments.texts[1:]
    deletes = arguments.has("-d", "--delete")
    if arguments.has("-f", "--force", "--mirror", "--prune") or any(spec[:1] == "+" for spec in refspecs):
        yield GitLoss.REMOTE_HISTORY, refspecs, []
    elif deletes or any(spec[:1] == ":" and spec != ":" for spec in refspecs):
        yield GitLoss.REMOTE_HISTORY, refspecs, ["delete"]
    elif arguments.has("--force-with-lease"):
        branches = [spec.rpartition(":")[2].removeprefix("refs/heads/") for spec in refspecs]
        yield GitLoss.REMOTE_HISTORY, branches or ["HEAD"], [] if arguments.has("--all") else ["lease"]


def _remove(arguments: Arguments) -> Iterator[Loss]:
    if arguments.has("-f", "--force") and not arguments.has("--cached"):
        yield GitLoss.EDITS, arguments.texts, [IF_PRESENT]


def _worktree(arguments: Arguments) -> Iterator[Loss]:
    if arguments.texts[:1] == ["remove"] and arguments.has("-f", "--force"):
        yield GitLoss.WORKTREE, arguments.texts[1:2], []


def _read_tree(arguments: Arguments) -> Iterator[Loss]:
    if arguments.has("--reset") and arguments.has("-u"):
        yield GitLoss.EDITS, [], []


def _checkout_index(arguments: Arguments) -> Iterator[Loss]:
    if arguments.has("-f", "--force") and not arguments.has("--prefix"):
        yield GitLoss.UNSTAGED_EDITS, arguments.texts, []


def _update_ref(arguments: Arguments) -> Iterator[Loss]:
    texts = arguments.texts
    if texts[:1] == ["refs/stash"]:
        yield GitLoss.STASH, [], []
    elif texts and (texts[0] == "HEAD" or texts[0].startswith("refs/heads/")):
        target = [] if arguments.has("-d") else texts[1:2]
        yield GitLoss.COMMITS, [texts[0].removeprefix("refs/heads/"), *target], [IF_PRESENT] * len(target)


_LOSSES: dict[str, Callable[[Arguments], Iterator[Loss]]] = {
    "reset": _reset,
    "switch": _switch,
    "restore": _restore,
    "clean": _clean,
    "stash": _stash,
    "branch": _branch,
    "push": _push,
    "rm": _remove,
    "worktree": _worktree,
    "read-tree": _read_tree,
    "checkout-index": _checkout_index,
    "update-ref": _update_ref,
}
