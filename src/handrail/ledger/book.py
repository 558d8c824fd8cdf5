"""The ledger's SQLite file. It is apart from the state, whose readers an import must not hold up."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from handrail.config.settings import Budget
from handrail.ledger.prices import Tariff, tariff_for
from handrail.store import StoreError

FORMAT_VERSION = 1

# A file's id is its time of change when first seen, so the lowest id among a reply's copies is the original.
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS files (
        id INTEGER PRIMARY KEY, path BLOB UNIQUE, host TEXT, archive BLOB, session TEXT, project BLOB,
        stamp TEXT, offset INTEGER, last_bytes BLOB, progress BLOB
    );
    CREATE INDEX IF NOT EXISTS files_by_session ON files (session);
    CREATE TABLE IF NOT EXISTS replies (
        key INTEGER UNIQUE, file INTEGER, time REAL, model TEXT, input INTEGER, output INTEGER,
        cache_write INTEGER, cache_write_hour INTEGER, cache_read INTEGER, searches INTEGER, fast INTEGER,
        completeness INTEGER, usd REAL
    );
    CREATE INDEX IF NOT EXISTS replies_by_time ON replies (time);
    CREATE INDEX IF NOT EXISTS replies_by_file ON replies (file);
    CREATE TABLE IF NOT EXISTS tariffs (model TEXT PRIMARY KEY, basis BLOB, tariff BLOB);
    PRAGMA user_version = {FORMAT_VERSION};
"""
_REPRICE = """
    UPDATE replies
    SET usd = cost(time, fast, input, output, cache_write, cache_write_hour, cache_read, searches)
    WHERE model = ?
"""
_LOCK_WAIT_SECONDS = 20
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Book:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.tariffs: dict[str, Tariff] = {}
        self._budget = Budget()
        self._basis = b""

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.connection.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.execute("BEGIN IMMEDIATE")
        with self.connection:
            yield

    def use_prices(self, budget: Budget) -> None:
        """Prices anew what was priced by other overrides, or by another release of the library."""
        basis = msgspec.json.encode((_library_stamp(), budget.prices, budget.fallback_price))
        if basis != self._basis:
            self._budget, self._basis, self.tariffs = budget, basis, {}
        for model, saved_basis, saved in self.rows("SELECT * FROM tariffs"):
            if saved_basis != basis:
                self._list(model, reprice=True)
            elif model not in self.tariffs:
                self.tariffs[model] = msgspec.json.decode(saved, type=Tariff)

    def tariff(self, model: str) -> Tariff:
        """Call it outside a transaction."""
        return self.tariffs.get(model) or self._list(model, reprice=False)

    def _list(self, model: str, *, reprice: bool) -> Tariff:
        tariff = self.tariffs[model] = tariff_for(model, self._budget)
        with self.transaction():
            self.rows(
                "INSERT OR REPLACE INTO tariffs VALUES (?, ?, ?)",
                model,
                self._basis,
                msgspec.json.encode(tariff),
            )
            if reprice:
                self.connection.create_function("cost", 8, tariff.cost)
                self.rows(_REPRICE, model)
        return tariff


@contextmanager
def open_book(state: Path) -> Iterator[Book]:
    """Raises StoreError. A damaged file is put aside, and the next use starts from the transcripts."""
    file = state / "ledger.db"
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not file.exists():
        file.touch(mode=0o600)
    connection = None
    try:
        connection = sqlite3.connect(file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise StoreError(f"{file} was written by a newer Handrail. Upgrade Handrail, or delete the file.")
        if not version:
            connection.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000")
        yield Book(connection)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE:
            raise StoreError(f"Cannot use the ledger in {file}: {error}.") from error
        file.replace(f"{file}.damaged")
        raise StoreError(f"The ledger was damaged and was moved to {file}.damaged. Try again.") from error
    finally:
        if connection:
            connection.close()


def _library_stamp() -> list[int]:
    """Changes with the library's data and with ours. Loading the library to ask would take far longer."""
    library = find_spec("genai_prices")
    ours = Path(__file__).parents[1] / "rules" / "prices.toml"
    return [os.stat(file).st_mtime_ns for file in (library and library.origin, ours) if file]
