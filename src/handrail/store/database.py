"""An SQLite file: private to the user, versioned, and replaced if it is corrupt."""

import os
import sqlite3
import stat
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

FORMAT_VERSION = 1

_LOCK_WAIT_SECONDS = 1.0  # for another process
_TURN_WAIT_SECONDS = 3.0
_IMPATIENT_SECONDS = 3.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

T = TypeVar("T")


class StoreError(Exception):
    """The state cannot be read or saved. The message names the file and the cause."""


class Database:
    """Threads take turns on one connection. SQLite's own locks are polled for, and starve some under load."""

    def __init__(self, folder: Path, name: str, schema: str) -> None:
        self.file = folder / name
        self.damaged_copy = folder / f"{name}.damaged"
        self._schema = schema
        self.repairs = 0
        self._impatient_until = 0.0
        self._lock = threading.RLock()
        self._opened: tuple[tuple[float, ...], sqlite3.Connection] | None = None
        self._close: Callable[[], object] = lambda: None

    def read(self, query: str, *parameters: object) -> list[sqlite3.Row]:
        """Creates and repairs nothing."""
        try:
            if not self.file.exists():
                return []
            with self._turn() as connection:
                return connection.execute(query, parameters).fetchall() if self._version(connection) else []
        except (OSError, sqlite3.Error) as error:
            raise self._failure("read", error) from error

    def write(self, change: Callable[[sqlite3.Connection], T]) -> T:
        """Runs `change` in a transaction that excludes every other writer."""
        try:
            inode = self._create()
            try:
                return self._transact(change)
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
                    raise
            if self._create() == inode:  # else another process has replaced it already
                self.file.replace(self.damaged_copy)
                self._create()
            self.repairs += 1
            return self._transact(change)
        except (OSError, sqlite3.Error) as error:
            raise self._failure("save", error) from error

    def check_writable(self) -> None:
        """Raises what `write` would raise for want of permission, without creating anything."""
        folder = next(path for path in self.file.parents if os.path.lexists(path))
        for path in (folder, self.file):
            if not os.path.isdir(folder) or (os.path.exists(path) and not os.access(path, os.W_OK)):
                raise self._failure("save", OSError(f"{path} is not writable"))

    def _transact(self, change: Callable[[sqlite3.Connection], T]) -> T:
        with self._turn() as connection:
            if not self.file.stat().st_size:
                connection.execute("PRAGMA auto_vacuum = FULL")  # can only be chosen in an empty file
            connection.execute("BEGIN IMMEDIATE")
            if not self._version(connection):
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for statement in self._schema.split(";"):  # `executescript` would end the transaction
                connection.execute(statement)
            result = change(connection)
            connection.execute("COMMIT")
            return result

    def _create(self) -> int:
        """Returns the file's inode. SQLite gives its journal the same mode."""
        folder = self.file.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.file.exists():
            os.close(os.open(self.file, os.O_CREAT | os.O_WRONLY, 0o600))
        for path, mode in ((folder, 0o700), (self.file, 0o600)):
            if path.stat().st_mode & 0o077:
                path.chmod(mode)
        return self.file.stat().st_ino

    @contextmanager
    def _turn(self) -> Iterator[sqlite3.Connection]:
        if not self._lock.acquire(timeout=_TURN_WAIT_SECONDS):
            raise OSError("it is busy")
        try:
            yield self._connect()
        except BaseException:
            self._opened = None
            self._close()  # which rolls back
            raise
        finally:
            self._lock.release()

    def _connect(self) -> sqlite3.Connection:
        """Opens the file anew if it has been replaced."""
        status = self.file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it is not a regular file")
        wait = 0 if time.monotonic() < self._impatient_until else _LOCK_WAIT_SECONDS
        wanted = (status.st_dev, status.st_ino, wait)
        if self._opened is None or self._opened[0] != wanted:
            self._close()
            address = f"{self.file.absolute().as_uri()}?mode=rw"
            connection = sqlite3.connect(
                address, uri=True, timeout=wait, isolation_level=None, check_same_thread=False
            )
            self._opened, self._close = (wanted, connection), weakref.finalize(self, connection.close)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA synchronous = NORMAL")
        return self._opened[1]

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.file} was written by a newer Handrail (format {version}; this one knows "
                f"{FORMAT_VERSION}) and is left untouched. Upgrade Handrail, or delete the file."
            )
        return version

    def _failure(self, verb: str, error: Exception) -> StoreError:
        is_locked = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
        if is_locked and time.monotonic() >= self._impatient_until:  # or waits would add up in one call
            self._impatient_until = time.monotonic() + _IMPATIENT_SECONDS
        return StoreError(
            f"Cannot {verb} the state in {self.file}: {getattr(error, 'strerror', None) or error}."
        )
