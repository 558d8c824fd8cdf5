"""Handrail's state: one private SQLite file with a format version."""

from handrail.store.database import StoreError
from handrail.store.forgiving import ForgivingStore
from handrail.store.shelves import LAST_FIRED, Shelf, Store

__all__ = ["LAST_FIRED", "ForgivingStore", "Shelf", "Store", "StoreError"]
