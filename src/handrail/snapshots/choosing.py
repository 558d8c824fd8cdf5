"""Which snapshots belong to a folder, and which of them `handrail undo` means."""

import os
from collections.abc import Sequence

from handrail.disk import is_within
from handrail.projects import project_root, working_tree
from handrail.snapshots.model import Snapshot
from handrail.snapshots.restoring import Restoration
from handrail.snapshots.vault import Vault


def of_project(snapshots: Sequence[Snapshot], folder: str) -> list[Snapshot]:
    """The agent may have been started above or below the folder, and the call may have deleted `.git`."""
    folder, root = os.path.realpath(folder), project_root(folder)
    in_repository = working_tree(folder) is not None
    projects = {os.fsdecode(snapshot.label.project) for snapshot in snapshots}
    around = [
        one for one in projects if is_within(folder, one) and (not in_repository or is_within(one, root))
    ]
    meant = {os.fsencode(root), os.fsencode(max(around, key=len, default=root))}
    return [
        snapshot
        for snapshot in snapshots
        if snapshot.label.project in meant
        or (in_repository and is_within(os.fsdecode(snapshot.label.folder), root))
    ]


def latest(vault: Vault, snapshots: Sequence[Snapshot], home: str, only: Sequence[str]) -> Restoration | None:
    """Passes over those whose call destroyed nothing, as when the user refused it."""
    for snapshot in snapshots:
        restoration = Restoration(vault, snapshot, home, only)
        if (snapshot.was_restored and not only) or restoration.changes() or restoration.missing_tips():
            return restoration
    return None
