"""Whether Handrail is on duty: the pause, and each project's state."""

import os
import time
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from handrail.config.settings import Settings
from handrail.disk import is_within
from handrail.folders import with_home
from handrail.store import ForgivingStore, Shelf, Store


class ProjectState(StrEnum):
    UNKNOWN = "unknown"  # checked like a monitored project
    MONITORED = "monitored"
    IGNORED = "ignored"


# By the project's root. Projects that were merely seen are apart, so that they never push out a choice.
CHOSEN = Shelf("chosen-projects", ProjectState, limit=10_000)
SEEN = Shelf("seen-projects", bool, limit=1000)

_PAUSE = Shelf("pause", float, limit=1)


def pause_until(store: Store, end: float | None) -> None:
    store.put(_PAUSE, "end", end)


def pause_end(store: Store | ForgivingStore) -> float | None:
    end = store.get(_PAUSE, "end")
    return end if end and end > time.time() else None


def project_state(store: Store | ForgivingStore, root: str, settings: Settings, home: Path) -> ProjectState:
    if chosen := store.get(CHOSEN, root):
        return chosen
    if ignored_parent(root, settings, home):
        return ProjectState.IGNORED
    return ProjectState.MONITORED if store.get(SEEN, root) else ProjectState.UNKNOWN


def ignored_parent(root: str, settings: Settings, home: Path) -> str | None:
    """The entry of `projects.ignore_under` that covers the project."""
    for entry in settings.projects.ignore_under:
        if is_within(root, os.path.realpath(with_home(entry, home))):
            return entry
    return None


def is_ignored(store: ForgivingStore, roots: Sequence[str], settings: Settings, home: Path) -> bool:
    """An agent must both have started in an ignored project and still be in one."""
    first, last = roots[0], roots[-1]
    if project_state(store, first, settings, home) is not ProjectState.IGNORED:
        return False
    if is_within(last, first) and store.get(CHOSEN, last) is None:
        return True
    return project_state(store, last, settings, home) is ProjectState.IGNORED
