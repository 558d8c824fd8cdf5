"""Typed, bounded, expiring records in the database."""

import math
import sqlite3
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from handrail.stamps import Stamp, stamp
from handrail.store.database import Database

T = TypeVar("T")

_CACHED_READS = 2000


class Shelf(Struct, Generic[T], frozen=True):
    """One kind of record. Declare it beside the code that uses it."""

    name: str
    record: type[T]
    limit: int  # past this many records, those written longest ago go
    lifetime: float = math.inf  # seconds from a record's last write


LAST_FIRED = Shelf("last-fired", float, limit=50)  # by host


class Store:
    """Safe across threads and processes. Every method may raise `StoreError`.

    Keys may be any text. Records hold valid Unicode only.
    """

    def __init__(self, state_folder: Path) -> None:
        self.database = Database(state_folder, "state.db", _SCHEMA)
        self._file = str(self.database.file)
        self._cache: tuple[Stamp | None, dict[tuple[str, str], tuple[Any, float]]] = (None, {})

    def get(self, shelf: Shelf[T], key: str) -> T | None:
        """Costs one `stat` while the database is unchanged. Do not alter the record."""
        current = stamp(self._file)
        cached_at, cache = self._cache
        if current is None or current != cached_at or len(cache) > _CACHED_READS:
            cache = {}
            self._cache = (current, cache)
        if (shelf.name, key) not in cache:
            rows = self.database.read(_SELECT, shelf.name, _encode_key(key))
            cache[shelf.name, key] = (_decode(shelf, rows[0]), rows[0]["expires"]) if rows else (None, 0)
        record, expires = cache[shelf.name, key]
        return record if time.time() < expires else None

    def items(self, shelf: Shelf[T]) -> dict[str, T]:
        """Oldest first."""
        rows = self.database.read(
            "SELECT key, value FROM entries WHERE shelf = ? AND expires > ? ORDER BY rowid",
            shelf.name,
            time.time(),
        )
        records = ((row["key"].decode(errors="surrogatepass"), _decode(shelf, row)) for row in rows)
        return {key: record for key, record in records if record is not None}

    def put(self, shelf: Shelf[T], key: str, record: T | None) -> None:
        """None deletes."""
        self.update(shelf, key, lambda _: record)

    def update(self, shelf: Shelf[T], key: str, change: Callable[[T | None], T | None]) -> T | None:
        """Replaces a record by `change(record)` with no other writer between, and returns the new one."""

        def apply(connection: sqlite3.Connection) -> T | None:
            now = time.time()
            place = (shelf.name, _encode_key(key))
            connection.execute("DELETE FROM entries WHERE expires <= ?", (now,))
            row = connection.execute(_SELECT, place).fetchone()
            record = change(_decode(shelf, row) if row else None)
            connection.execute("DELETE FROM entries WHERE shelf = ? AND key = ?", place)
            if record is not None:
                value = msgspec.json.encode(record)
                connection.execute(
                    "INSERT INTO entries VALUES (?, ?, ?, ?)", (*place, value, now + shelf.lifetime)
                )
                connection.execute(_TRIM, (shelf.name, shelf.limit))
            return record

        return self.database.write(apply)

    def put_many(self, shelf: Shelf[T], records: Mapping[str, T]) -> None:
        def apply(connection: sqlite3.Connection) -> None:
            expires = time.time() + shelf.lifetime
            rows = [
                (shelf.name, _encode_key(key), msgspec.json.encode(record), expires)
                for key, record in records.items()
            ]
            connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            connection.execute(_TRIM, (shelf.name, shelf.limit))

        self.database.write(apply)

    def last_fired(self) -> dict[str, float]:
        """When each host's hook last reached the engine, in seconds since the epoch."""
        return self.items(LAST_FIRED)


_SCHEMA = """
    CREATE TABLE IF NOT EXISTS entries (
        shelf TEXT NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL, expires REAL NOT NULL,
        PRIMARY KEY (shelf, key)
    )
"""
_SELECT = "SELECT value, expires FROM entries WHERE shelf = ? AND key = ?"
_TRIM = """
    DELETE FROM entries WHERE rowid IN
    (SELECT rowid FROM entries WHERE shelf = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)
"""


def _encode_key(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


def _decode(shelf: Shelf[T], row: sqlite3.Row) -> T | None:
    try:
        return msgspec.json.decode(row["value"], type=shelf.record)
    except (ValueError, TypeError, msgspec.DecodeError):
        return None
