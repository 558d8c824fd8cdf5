"""The store as the hook uses it: trouble with the disk never stops a check."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from handrail.store.database import StoreError
from handrail.store.shelves import Shelf, Store

T = TypeVar("T")

_MAX_UNSAVED = 2000


class ForgivingStore:
    """Keeps in memory what cannot be saved, and reads as empty what cannot be read."""

    def __init__(self, store: Store) -> None:
        self.strict = store
        self.trouble = ""  # why the latest write failed, if it did
        self._unsaved: dict[tuple[str, str], tuple[Any, float]] = {}
        self._lock = threading.Lock()

    def get(self, shelf: Shelf[T], key: str) -> T | None:
        if (unsaved := self._unsaved.get((shelf.name, key))) and time.time() < unsaved[1]:
            record: T | None = unsaved[0]
            return record
        try:
            return self.strict.get(shelf, key)
        except StoreError:
            return None

    def put(self, shelf: Shelf[T], key: str, record: T | None) -> None:
        self.update(shelf, key, lambda _: record)

    def put_many(self, shelf: Shelf[T], records: Mapping[str, T]) -> None:
        try:
            self.strict.put_many(shelf, records)
        except StoreError:
            for key, record in records.items():
                self.put(shelf, key, record)

    def update(self, shelf: Shelf[T], key: str, change: Callable[[T | None], T | None]) -> None:
        place = (shelf.name, key)
        with self._lock:
            unsaved = self._unsaved.get(place)
            latest = (lambda _: change(unsaved[0])) if unsaved else change
            try:
                self.strict.update(shelf, key, latest)
            except StoreError as error:
                self.trouble = str(error)
                self._unsaved[place] = (change(self.get(shelf, key)), time.time() + shelf.lifetime)
                if len(self._unsaved) > _MAX_UNSAVED:
                    del self._unsaved[next(iter(self._unsaved))]
            else:
                self.trouble = ""
                self._unsaved.pop(place, None)
