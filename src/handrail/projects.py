"""Which project a folder belongs to, read from the disk without running git."""

import os

from handrail.disk import read_text


def working_tree(folder: str) -> str | None:
    """The top of the git working tree that holds `folder`."""
    while not _is_top(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def _is_top(folder: str) -> bool:
    """An empty `.git` does not count: Codex's sandbox puts one into each writable folder, such as /tmp."""
    marker = os.path.join(folder, ".git")
    return os.path.exists(os.path.join(marker, "HEAD")) or bool(read_text(marker))


def project_root(folder: str) -> str:
    """The repository's main working tree, also from a linked worktree; else the folder itself."""
    folder = os.path.realpath(folder)
    tree = working_tree(folder)
    return folder if tree is None else main_tree(tree)


def main_tree(tree: str) -> str:
    """The working tree that `tree` is linked to, or `tree` itself."""
    link = read_text(os.path.join(tree, ".git")) or ""
    if not link.startswith("gitdir:"):
        return tree
    record = os.path.realpath(os.path.join(tree, link.removeprefix("gitdir:").strip().replace("\0", "")))
    # Any folder can claim to be a worktree; only the repository's own record proves it.
    if _recorded_tree(record) != tree:
        return tree
    store = os.path.dirname(os.path.dirname(record))
    return os.path.dirname(store) if os.path.basename(store) == ".git" else store


def linked_worktrees(root: str) -> list[str]:
    store = os.path.join(root, ".git") if os.path.isdir(os.path.join(root, ".git")) else root
    records = os.path.join(store, "worktrees")
    try:
        names = os.listdir(records)
    except OSError:
        return []
    trees = (_recorded_tree(os.path.join(records, name)) for name in names)
    return [tree for tree in trees if tree and main_tree(tree) == root]


def _recorded_tree(record: str) -> str | None:
    text = read_text(os.path.join(record, "gitdir"))
    if not text or "\0" in text:
        return None
    return os.path.dirname(os.path.realpath(os.path.join(record, text.strip())))
