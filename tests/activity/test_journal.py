import os
import time
from concurrent.futures import ThreadPoolExecutor

from support.recorded import line

from handrail.activity.entries import entries_in
from handrail.activity.journal import DAY, Journal, Reader


def test_the_size_is_bounded_and_the_newest_lines_stay(tmp_path):
    journal, lines = Journal(tmp_path / "file"), [line() for _ in range(1000)]
    for each in lines:
        journal.append(each, 20_000)
        assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 20_000 + len(each)
    kept = list(Reader(journal).new_lines())
    assert len(kept) > 80
    assert kept == lines[-len(kept) :]


def test_each_day_has_its_file_and_old_days_go(tmp_path):
    journal, lines = Journal(tmp_path / "file"), [line() for _ in range(3)]
    (tmp_path / "file.backup").write_text("the user's own\n")
    for each, age in zip(lines, (40, 20, 0), strict=True):
        journal.append(each, 1e6, 30 * DAY)
        os.utime(journal.file, (0, time.time() - age * DAY))
    assert list(Reader(journal).new_lines()) == lines[1:]
    assert (tmp_path / "file.backup").exists()


def test_a_reader_gets_each_line_once_while_writers_race_and_files_are_renamed(tmp_path):
    journal, lines = Journal(tmp_path / "file"), [line() for _ in range(3000)]
    reader, seen = Reader(journal), []
    with ThreadPoolExecutor(8) as writers:
        writes = [writers.submit(journal.append, each, 700_000) for each in lines]
        while not all(write.done() for write in writes):
            seen += reader.new_lines()
    assert len(journal.closed_parts()) > 5
    assert sorted([*seen, *reader.new_lines()]) == sorted(lines)


def test_a_full_file_is_renamed_whole_so_that_an_open_reader_can_finish_it(tmp_path):
    journal, lines = Journal(tmp_path / "file"), [line() for _ in range(3)]
    journal.append(lines[0], 3000)
    with journal.file.open("rb") as shipper:
        journal.append(lines[1], 3000)
        journal.append(lines[2], 3000)
        assert [*shipper, journal.file.read_bytes()] == lines


def test_damaged_lines_are_skipped_and_the_first_format_still_opens():
    first = (
        b'{"v":1,"id":"00ff","time":"2026-03-01T10:00:00Z","host":"codex","event":"after-tool","input_bytes":1,'
        b'"output_bytes":2,"verdict":"mask","a_later_field":1}\n'
    )
    damaged = [b"\n", b"\xff\x00\n", first[:30], b"[" * 5000, first.replace(b"Z", b"")]
    assert [entry.verdict for entry in entries_in([*damaged, first])] == ["mask"]
