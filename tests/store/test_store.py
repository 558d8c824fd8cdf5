import os
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.store import ForgivingStore, Shelf, Store, StoreError

COUNTS = Shelf("counts", int, limit=3, lifetime=60)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "odd ?#% name"


def test_reading_creates_nothing(folder):
    assert Store(folder).get(COUNTS, "a") is None
    assert Store(folder).last_fired() == {}
    assert not folder.exists()


def test_state_is_private(folder):
    folder.mkdir(mode=0o755)
    Store(folder).put(COUNTS, "a", 1)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_a_shelf_drops_what_was_written_longest_ago(folder):
    store = Store(folder)
    for number, key in enumerate(["a", "b", "c", "a", "\udc80\0"]):
        store.put(COUNTS, key, number)
    assert list(store.items(COUNTS).items()) == [("c", 2), ("a", 3), ("\udc80\0", 4)]


def test_records_expire_and_leave_the_file(folder, monkeypatch):
    store = Store(folder)
    store.put(COUNTS, "old-key", 1)
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert (store.get(COUNTS, "old-key"), store.items(COUNTS)) == (None, {})
    store.put(COUNTS, "b", 1)
    assert b"old-key" not in (folder / "state.db").read_bytes()


def test_updates_are_atomic(folder):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Store(folder).update(COUNTS, "a", lambda old: (old or 0) + 1), range(12)))
    assert Store(folder).get(COUNTS, "a") == 12


def test_another_writer_and_a_deleted_folder_are_seen_at_once(folder):
    reader = Store(folder)
    for number in range(5):
        Store(folder).put(COUNTS, "a", number)
        assert reader.get(COUNTS, "a") == number
    shutil.rmtree(folder)
    assert reader.get(COUNTS, "a") is None


@pytest.mark.parametrize("damage", [lambda _: b"garbage" * 99, lambda content: content[:5000]])
def test_a_damaged_file_is_set_aside_by_the_next_write(folder, damage):
    store = Store(folder)
    store.put(COUNTS, "a", 1)
    damaged = damage((folder / "state.db").read_bytes())
    (folder / "state.db").write_bytes(damaged)
    with pytest.raises(StoreError, match="Cannot read"):
        store.get(COUNTS, "a")
    store.put(COUNTS, "b", 2)
    assert store.items(COUNTS) == {"b": 2}
    assert (folder / "state.db.damaged").read_bytes() == damaged


def test_a_record_of_another_shape_reads_as_absent(folder):
    Store(folder).put(Shelf("counts", str, limit=1), "a", "text")
    assert Store(folder).get(COUNTS, "a") is None


def test_the_forgiving_store_keeps_what_it_cannot_save_and_saves_it_later(folder):
    folder.mkdir()
    os.mkfifo(folder / "state.db")
    store = ForgivingStore(Store(folder))
    store.put(COUNTS, "a", 1)
    assert store.get(COUNTS, "a") == 1
    assert "not a regular file" in store.trouble
    (folder / "state.db").unlink()
    store.update(COUNTS, "a", lambda old: old + 1)
    assert (Store(folder).get(COUNTS, "a"), store.trouble) == (2, "")


def test_a_failed_change_is_undone_and_a_replaced_file_is_followed(tmp_path):
    shelf, store, other = Shelf("counts", int, limit=5), Store(tmp_path / "a"), Store(tmp_path / "b")
    store.put(shelf, "key", 1)

    def fail(connection):
        connection.execute("DELETE FROM entries")
        raise KeyError

    with pytest.raises(KeyError):
        store.database.write(fail)
    assert store.items(shelf) == {"key": 1}
    other.put(shelf, "key", 2)
    other.database.file.replace(store.database.file)
    assert store.update(shelf, "key", lambda count: count + 1) == 3
