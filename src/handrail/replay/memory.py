"""The hook's state during a replay: it starts empty, apart from the user's choices, and is never saved."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from handrail.hub.choices import PULLED
from handrail.policy.files import LAST_GOOD
from handrail.policy.sources import TRUSTED
from handrail.policy.standing import CHOSEN
from handrail.scanning.harmless import MARKED
from handrail.store import ForgivingStore, Shelf, Store

T = TypeVar("T")

_CHOICES = {shelf.name for shelf in (TRUSTED, CHOSEN, MARKED, PULLED, LAST_GOOD)}


class PassingStore(ForgivingStore):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._shelves: dict[str, dict[str, Any]] = defaultdict(dict)

    def get(self, shelf: Shelf[T], key: str) -> T | None:
        records: dict[str, T | None] = self._shelves[shelf.name]
        if key not in records and shelf.name in _CHOICES:
            records[key] = super().get(shelf, key)
        return records.get(key)

    def put_many(self, shelf: Shelf[T], records: Mapping[str, T]) -> None:
        for key, record in records.items():
            self.put(shelf, key, record)

    def update(self, shelf: Shelf[T], key: str, change: Callable[[T | None], T | None]) -> None:
        record, records = change(self.get(shelf, key)), self._shelves[shelf.name]
        records.pop(key, None)
        records[key] = record
        if len(records) > shelf.limit:
            del records[next(iter(records))]
