"""What the engine remembers from one call to the next."""

import json
import time
from collections.abc import Mapping

from handrail.events import Event
from handrail.store import LAST_FIRED, ForgivingStore, Shelf

_DAY = 86_400
_FIRED_PRECISION_SECONDS = 30
_MAX_STAGED_FILES = 500

# By agent session. Paths are JSON-quoted, since a file's name need not be valid Unicode.
_STAGED = Shelf("staged", dict[str, str], limit=200, lifetime=7 * _DAY)
TOKENS = Shelf("tokens", str, limit=20_000, lifetime=7 * _DAY)  # personal data, by its token's id
_TOLD = Shelf("told", bool, limit=1000, lifetime=30 * _DAY)


def record_firing(store: ForgivingStore, host: str) -> None:
    now = time.time()
    if host and abs(now - (store.get(LAST_FIRED, host) or 0)) > _FIRED_PRECISION_SECONDS:
        store.put(LAST_FIRED, host, now)


def was_told(store: ForgivingStore, topic: str) -> bool:
    return bool(store.get(_TOLD, topic))


def is_news(store: ForgivingStore, topic: str) -> bool:
    """True the first time that a topic comes up."""
    if was_told(store, topic):
        return False
    store.put(_TOLD, topic, True)
    return True


def staged_in(store: ForgivingStore, event: Event) -> dict[str, str]:
    return {json.loads(path): label for path, label in (store.get(_STAGED, session_of(event)) or {}).items()}


def record_staged(store: ForgivingStore, event: Event, changes: Mapping[str, str]) -> None:
    """An empty label forgets the path."""
    quoted = {json.dumps(path): label for path, label in changes.items()}

    def apply(old: dict[str, str] | None) -> dict[str, str] | None:
        kept = [entry for entry in (old or {}).items() if entry[0] not in quoted]
        added = [entry for entry in quoted.items() if entry[1]]
        return dict([*kept, *added][-_MAX_STAGED_FILES:]) or None

    store.update(_STAGED, session_of(event), apply)


def session_of(event: Event) -> str:
    return f"{event.host}:{event.session or event.cwd}"
