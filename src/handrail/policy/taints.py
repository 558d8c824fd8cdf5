"""Which sessions and projects have read a prompt injection. A taint lasts until the user clears it."""

import time
from collections.abc import Sequence

from msgspec import Struct

from handrail.printable import printable
from handrail.store import ForgivingStore, Shelf, Store

_MAX_PASSAGES = 20


class Taint(Struct, frozen=True):
    project: str
    since: float
    rules: tuple[str, ...]
    passages: tuple[str, ...]  # their fingerprints


_SESSIONS = Shelf("tainted-sessions", Taint, limit=1000)
_PROJECTS = Shelf("tainted-projects", Taint, limit=1000)


def add_taint(
    store: ForgivingStore, session: str, project: str, rules: Sequence[str], passages: Sequence[str]
) -> None:
    def add(old: Taint | None) -> Taint:
        old = old or Taint(printable(project), time.time(), (), ())
        fingerprints = tuple(dict.fromkeys([*old.passages, *passages]))[:_MAX_PASSAGES]
        return Taint(old.project, old.since, tuple(dict.fromkeys([*old.rules, *rules])), fingerprints)

    store.update(_SESSIONS, session, add)
    store.update(_PROJECTS, printable(project), add)


def session_taint(store: ForgivingStore, session: str) -> Taint | None:
    return store.get(_SESSIONS, session)


def project_taint(store: ForgivingStore, project: str) -> Taint | None:
    return store.get(_PROJECTS, printable(project))


def tainted_sessions(store: Store, project: str | None) -> dict[str, Taint]:
    """None stands for every project."""
    return _within(store.items(_SESSIONS), project)


def clear_taints(store: Store, project: str | None) -> None:
    for shelf in (_SESSIONS, _PROJECTS):
        for key in _within(store.items(shelf), project):
            store.put(shelf, key, None)


def _within(taints: dict[str, Taint], project: str | None) -> dict[str, Taint]:
    return {
        key: taint for key, taint in taints.items() if project is None or taint.project == printable(project)
    }
