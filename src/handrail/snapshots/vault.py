"""Where snapshots are kept: a private SQLite file, in which each piece of content stands once.

A snapshot is written in one transaction, so one that was interrupted does not exist.
"""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import DecodeError, msgpack

from handrail.config.settings import Snapshots
from handrail.snapshots.model import MEGABYTE, Contents, Entry, Label, Snapshot
from handrail.store import StoreError
from handrail.store.database import Database

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS snapshots (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, restored INTEGER NOT NULL DEFAULT 0,
        label BLOB NOT NULL, contents BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS chunks (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS uses (
        snapshot INTEGER NOT NULL, digest BLOB NOT NULL, PRIMARY KEY (snapshot, digest)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS uses_by_digest ON uses (digest)
"""
_DROP_UNSHARED_CHUNKS = """
    DELETE FROM chunks WHERE digest IN (
        SELECT digest FROM uses AS own WHERE snapshot = :id
        AND NOT EXISTS (SELECT 1 FROM uses WHERE digest = own.digest AND snapshot != :id)
    )
"""
_USED_BYTES = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DAY = 86_400
_SMALL_FILE_BYTES = 64_000

Keep = Callable[[Iterable[bytes]], tuple[bytes, ...]]  # stores chunks, and returns their digests


def digest_of(chunk: bytes) -> bytes:
    return hashlib.sha256(chunk).digest()


class Vault:
    """Every method may raise `StoreError`."""

    def __init__(self, state_folder: Path) -> None:
        self._database = Database(state_folder, "snapshots.db", _SCHEMA)
        self._ahead: dict[bytes, bytes] = {}

    def add(self, fill: Callable[[Keep], tuple[Label, Contents]], bounds: Snapshots | None) -> int:
        """Returns the id. With `bounds`, older snapshots make room."""

        def write(connection: sqlite3.Connection) -> int:
            label, contents = fill(lambda chunks: tuple(_keep(connection, chunk) for chunk in chunks))
            number = _insert(connection, label, contents)
            if bounds:
                _prune(connection, bounds, spared=number)
            return number

        return self._database.write(write)

    def expire(self, bounds: Snapshots) -> None:
        if self._database.read("SELECT 1 FROM snapshots WHERE time < ? LIMIT 1", _oldest_kept(bounds)):
            self._database.write(lambda connection: _prune(connection, bounds, spared=0))

    def snapshots(self) -> list[Snapshot]:
        """The latest first."""
        rows = self._database.read("SELECT id, time, restored, label FROM snapshots ORDER BY id DESC")
        try:
            return [
                Snapshot(row[0], row[1], bool(row[2]), msgpack.decode(row[3], type=Label)) for row in rows
            ]
        except DecodeError:
            raise self._damaged() from None

    def contents(self, number: int) -> Contents:
        rows = self._database.read("SELECT contents FROM snapshots WHERE id = ?", number)
        try:
            return msgpack.decode(rows[0][0], type=Contents)
        except (DecodeError, IndexError):
            raise self._damaged() from None

    def chunks(self, digests: Iterable[bytes]) -> Iterator[bytes]:
        """Each is checked against its digest."""
        for digest in digests:
            chunk = self._ahead.get(digest) or self._read([digest]).get(digest)
            if chunk is None:
                raise self._damaged()
            yield chunk

    def read_ahead(self, entries: Iterable[Entry]) -> None:
        """A query costs more than writing a small file does."""
        small = (entry for entry in entries if entry.size <= _SMALL_FILE_BYTES)
        self._ahead = self._read([digest for entry in small for digest in entry.chunks])

    def _read(self, digests: list[bytes]) -> dict[bytes, bytes]:
        query = f"SELECT data FROM chunks WHERE digest IN ({','.join('?' * len(digests))})"
        return {digest_of(row[0]): row[0] for row in self._database.read(query, *digests)}

    def mark_restored(self, number: int) -> None:
        query = "UPDATE snapshots SET restored = 1 WHERE id = ?"
        self._database.write(lambda connection: connection.execute(query, (number,)))

    def forget(self, numbers: Iterable[int]) -> None:
        def drop_all(connection: sqlite3.Connection) -> None:
            for number in numbers:
                _drop(connection, number)

        self._database.write(drop_all)

    def _damaged(self) -> StoreError:
        return StoreError(f"This snapshot has just expired, or {self._database.file} is damaged.")


def _keep(connection: sqlite3.Connection, chunk: bytes) -> bytes:
    digest = digest_of(chunk)
    connection.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?)", (digest, chunk))
    return digest


def _insert(connection: sqlite3.Connection, label: Label, contents: Contents) -> int:
    encoded = msgpack.encode(contents)
    latest = "(SELECT max(id) FROM snapshots)"
    # Two hooks may see one call, and a refused call is often tried again.
    twin = connection.execute(f"SELECT id FROM snapshots WHERE id = {latest} AND contents = ?", (encoded,))
    previous = twin.fetchone()
    connection.execute(
        "INSERT OR REPLACE INTO snapshots (id, time, label, contents) VALUES (?, ?, ?, ?)",
        (previous and previous[0], time.time(), msgpack.encode(label), encoded),
    )
    number: int = connection.execute(f"SELECT {latest}").fetchone()[0]
    uses = ((number, digest) for digest in contents.digests())
    connection.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", uses)
    return number


def _prune(connection: sqlite3.Connection, bounds: Snapshots, spared: int) -> None:
    while oldest := connection.execute("SELECT id, time FROM snapshots ORDER BY id LIMIT 1").fetchone():
        fits = connection.execute(_USED_BYTES).fetchone()[0] <= bounds.total_mb * MEGABYTE
        if oldest["id"] == spared or (fits and oldest["time"] >= _oldest_kept(bounds)):
            return
        _drop(connection, oldest["id"])


def _drop(connection: sqlite3.Connection, number: int) -> None:
    connection.execute(_DROP_UNSHARED_CHUNKS, {"id": number})
    connection.execute("DELETE FROM uses WHERE snapshot = ?", (number,))
    connection.execute("DELETE FROM snapshots WHERE id = ?", (number,))


def _oldest_kept(bounds: Snapshots) -> float:
    return time.time() - bounds.keep_days * _DAY
