"""The steps that have come up before."""

import sqlite3


class Seen:
    """In a nameless temporary database, so that memory does not grow with the history."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE steps (key INTEGER PRIMARY KEY)")

    def is_new(self, *key: str) -> bool:
        return bool(self._database.execute("INSERT OR IGNORE INTO steps VALUES (?)", (hash(key),)).rowcount)

    def close(self) -> None:
        self._database.close()
