"""Scan results by digest, shared by all projects and processes. It holds offsets and rule ids, never text.

It has its own file, since a write to the main store makes every other read of that store slow once.
"""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from handrail.scan.hits import Hit

LIFETIME_SECONDS = 30 * 86_400
PRUNE_SECONDS = 3600
MAX_ENTRIES = 200_000

_MAX_RECENT = 10_000
_LOCK_WAIT_SECONDS = 0.05
_REST_SECONDS = 10.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SET_UP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS scans (key BLOB PRIMARY KEY, hits BLOB, saved REAL) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS by_age ON scans (saved);
"""
_TRIM = "DELETE FROM scans WHERE saved <= (SELECT saved FROM scans ORDER BY saved DESC LIMIT 1 OFFSET ?)"
_HITS = msgspec.json.Decoder(list[Hit])

T = TypeVar("T")


class RecentScans:
    """In place of the file, for a process that must leave no trace."""

    def __init__(self) -> None:
        self._hits: dict[bytes, list[Hit]] = {}

    def get(self, key: bytes) -> list[Hit] | None:
        return self._hits.get(key)

    def put(self, key: bytes, hits: list[Hit]) -> None:
        if len(self._hits) >= _MAX_RECENT:
            self._hits.clear()
        self._hits[key] = hits


class ScanCache:
    """Thread-safe. Trouble with the file only ever costs a fresh scan."""

    def __init__(self, state_folder: Path) -> None:
        self.file = state_folder / "scans-1.db"  # the number is the format's
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._resting_until = 0.0
        self._pruned = 0.0

    def get(self, key: bytes) -> list[Hit] | None:
        def look_up(connection: sqlite3.Connection) -> list[Hit] | None:
            query = "SELECT hits FROM scans WHERE key = ? AND saved > ?"
            row = connection.execute(query, (key, time.time() - LIFETIME_SECONDS)).fetchone()
            return _HITS.decode(row[0]) if row else None

        return self._attempt(look_up) if self._connection or os.path.exists(self.file) else None

    def put(self, key: bytes, hits: list[Hit]) -> None:
        row = (key, msgspec.json.encode(hits), time.time())
        self._attempt(lambda connection: connection.execute("REPLACE INTO scans VALUES (?, ?, ?)", row))

    def _attempt(self, action: Callable[[sqlite3.Connection], T]) -> T | None:
        with self._lock:
            if time.monotonic() < self._resting_until:
                return None
            try:
                self._connection = self._connection or self._connect()
                self._prune(self._connection)
                return action(self._connection)
            except msgspec.DecodeError:
                return None
            except (OSError, sqlite3.Error) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                    self._discard()
                else:
                    self._resting_until = time.monotonic() + _REST_SECONDS
                return None

    def _connect(self) -> sqlite3.Connection:
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.file.exists():  # closing any descriptor of an open database would drop SQLite's locks
            self.file.touch(mode=0o600)
        connection = sqlite3.connect(
            self.file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, connection.close)
        connection.executescript(_SET_UP)
        return connection

    def _prune(self, connection: sqlite3.Connection) -> None:
        now = time.time()
        if abs(now - self._pruned) < PRUNE_SECONDS:
            return
        # The time of the last pruning is kept in the file, so that short-lived processes share it.
        self._pruned = connection.execute("PRAGMA user_version").fetchone()[0] * 60
        if abs(now - self._pruned) >= PRUNE_SECONDS:
            self._pruned = now
            connection.execute("DELETE FROM scans WHERE saved <= ?", (now - LIFETIME_SECONDS,))
            connection.execute(_TRIM, (MAX_ENTRIES,))
            connection.execute(f"PRAGMA user_version = {int(now // 60)}")

    def _discard(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                os.unlink(f"{self.file}{suffix}")
