"""A snapshot as format 1 stores it. Every later release must restore it, so this test is never updated."""

import hashlib
import os
import sqlite3
import time
from contextlib import closing

from msgspec import msgpack
from snapshots.desk import picture

FORMAT_1 = """
    PRAGMA user_version = 1;
    CREATE TABLE snapshots (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, restored INTEGER NOT NULL DEFAULT 0,
        label BLOB NOT NULL, contents BLOB NOT NULL
    );
    CREATE TABLE chunks (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE uses (snapshot INTEGER NOT NULL, digest BLOB NOT NULL, PRIMARY KEY (snapshot, digest));
"""


def test_format_1_is_restored(desk):
    top = os.fsencode(desk.project / "old")
    chunks = {hashlib.sha256(data).digest(): data for data in (b"one", b"two")}
    one, two = chunks
    label = {"project": os.fsencode(desk.project), "folder": top, "cause": "delete", "files": 2, "size": 9}
    entries = [
        [top, 0o40750, 0, [], False],
        [top + b"/file", 0o100640, 6, [one, two], False],
        [top + b"/link", 0o120777, 3, [two], False],
    ]
    record = (time.time(), msgpack.encode(label), msgpack.encode({"entries": entries, "tips": []}))
    desk.folders.state.mkdir(parents=True)
    with closing(sqlite3.connect(desk.folders.state / "snapshots.db")) as connection, connection:
        connection.executescript(FORMAT_1)
        connection.execute("INSERT INTO snapshots (time, label, contents) VALUES (?, ?, ?)", record)
        connection.executemany("INSERT INTO chunks VALUES (?, ?)", chunks.items())
        connection.executemany("INSERT INTO uses VALUES (1, ?)", [(one,), (two,)])
    desk.undo()
    restored = {"file": ("0o100640", b"onetwo"), "link": ("link", "two")}
    assert picture(desk.project / "old") == ("0o40750", restored)
