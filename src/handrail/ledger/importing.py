"""Brings the ledger up to date with transcripts, reading only what is new in each."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache
from hashlib import blake2b
from stat import S_ISREG
from typing import BinaryIO

import msgspec

from handrail.ledger.book import Book
from handrail.projects import project_root
from handrail.transcripts.finding import Transcript
from handrail.transcripts.lines import MAX_LINE_BYTES, batches, open_log
from handrail.transcripts.usage import Progress, Reply, reader_for

_STEP_BYTES = 8 * 1024 * 1024
_LONG_STEP_BYTES = 64 * 1024 * 1024  # fewer commits, where nobody waits for a step to end
_LAST_BYTES = 200  # compared, to tell a file that has grown from one that was written anew

_SAVE_REPLY = """
    INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET
    file = min(file, excluded.file), time = min(time, excluded.time), model = excluded.model,
    input = excluded.input, output = excluded.output, cache_write = excluded.cache_write,
    cache_write_hour = excluded.cache_write_hour, cache_read = excluded.cache_read,
    searches = excluded.searches, fast = excluded.fast, completeness = excluded.completeness,
    usd = excluded.usd
    WHERE excluded.completeness >= completeness
"""


class _Piece(msgspec.Struct):
    """What one reading adds to a file's record."""

    transcript: Transcript
    changed_at: int
    stamp: str  # empty until the end is reached
    offset: int
    last_bytes: bytes
    progress: Progress
    replies: list[Reply]


def catch_up(book: Book, transcripts: Iterable[Transcript]) -> None:
    for _ in steps(book, transcripts, _LONG_STEP_BYTES):
        pass


def steps(book: Book, transcripts: Iterable[Transcript], step_bytes: int = _STEP_BYTES) -> Iterator[None]:
    """Saves a few megabytes' worth at each step, so that it can be paused or dropped between them."""
    pieces, size = [], 0
    for transcript, status in _changed(book, transcripts):
        with suppress(OSError):  # deleted meanwhile, or not ours to read
            for piece, piece_size in _read(book, transcript, status):
                pieces.append(piece)
                size += piece_size
                if size >= step_bytes:
                    _save(book, pieces)
                    pieces, size = [], 0
                    yield
    if pieces:
        _save(book, pieces)


def is_far_behind(book: Book, transcripts: Iterable[Transcript]) -> bool:
    """Whether the files that were never read are more than one step. It looks no further than it must."""
    size = 0
    for transcript in transcripts:
        if not book.rows("SELECT 1 FROM files WHERE path = ?", os.fsencode(transcript.path)):
            with suppress(OSError):
                size += os.stat(transcript.path).st_size
            if size > _STEP_BYTES:
                return True
    return False


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _changed(book: Book, transcripts: Iterable[Transcript]) -> list[tuple[Transcript, os.stat_result]]:
    """The latest first, since today's spending is what limits are about."""
    changed = []
    for transcript in transcripts:
        with suppress(OSError):
            status = os.stat(transcript.path)
            saved = book.rows("SELECT stamp FROM files WHERE path = ?", os.fsencode(transcript.path))
            if S_ISREG(status.st_mode) and saved != [(_stamp(status),)]:
                changed.append((transcript, status))
    return sorted(changed, key=lambda entry: -entry[1].st_mtime_ns)


def _read(book: Book, transcript: Transcript, status: os.stat_result) -> Iterator[tuple[_Piece, int]]:
    born = int(getattr(status, "st_birthtime", 0) * 1e9) or status.st_mtime_ns
    with open_log(transcript.path) as log:
        offset, progress = _resume(book, transcript, log)
        log.seek(offset)
        reader = reader_for(transcript, progress)
        is_document = transcript.path.endswith(".json")
        for lines, end, rest in [([], 0, log.read(MAX_LINE_BYTES))] if is_document else batches(log):
            replies = reader.read(lines)
            saved = copy(progress)
            if rest:  # counted if it is whole, but read again next time
                replies += reader.read([rest])
                saved.session, saved.folder = progress.session, progress.folder
            stamp = _stamp(status) if rest or end >= status.st_size else ""
            yield (
                _Piece(transcript, born, stamp, end, _before(end, log), saved, replies),
                end - offset + len(rest),
            )
            offset = end


def _resume(book: Book, transcript: Transcript, log: BinaryIO) -> tuple[int, Progress]:
    query = "SELECT offset, last_bytes, progress FROM files WHERE path = ?"
    for offset, last_bytes, progress in book.rows(query, os.fsencode(transcript.path)):
        if offset and _before(offset, log) == last_bytes:
            return offset, msgspec.json.decode(progress, type=Progress)
    return 0, Progress()


def _before(offset: int, log: BinaryIO) -> bytes:
    """A digest, since the ledger holds none of a transcript's text."""
    size = min(offset, _LAST_BYTES)
    return blake2b(os.pread(log.fileno(), size, offset - size), digest_size=8).digest()


def _save(book: Book, pieces: list[_Piece]) -> None:
    tariffs = {model: book.tariff(model) for model in {reply.model for p in pieces for reply in p.replies}}
    with book.transaction():
        for piece in pieces:
            file, archive = _save_file(book, piece), piece.transcript.archive
            scope = os.fsencode(archive.host if archive.is_usual else archive.folder)
            best: dict[str, Reply] = {}
            for reply in piece.replies:
                if reply.completeness >= best.get(reply.key, reply).completeness:
                    best[reply.key] = reply
            rows = []
            for key, reply in best.items():
                _, time, model, *counts, fast, completeness = msgspec.structs.astuple(reply)
                digest = blake2b(scope + key.encode(errors="replace"), digest_size=8).digest()
                usd = tariffs[model].cost(time, fast, *counts)
                rows.append(
                    (
                        int.from_bytes(digest, signed=True),
                        file,
                        time,
                        model,
                        *counts,
                        +fast,
                        completeness,
                        usd,
                    )
                )
            book.connection.executemany(_SAVE_REPLY, rows)


def _save_file(book: Book, piece: _Piece) -> int:
    path, archive, progress = os.fsencode(piece.transcript.path), piece.transcript.archive, piece.progress
    known = book.rows("SELECT id FROM files WHERE path = ?", path)
    file: int = known[0][0] if known else piece.changed_at
    while not known and book.rows("SELECT 1 FROM files WHERE id = ?", file):
        file += 1
    session = progress.session or os.path.basename(path).decode(errors="replace").partition(".")[0]
    book.rows(
        "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(file, path, archive.host, os.fsencode(archive.folder), session, _project(progress.folder)),
        *(piece.stamp, piece.offset, piece.last_bytes, msgspec.json.encode(progress)),
    )
    return file


@lru_cache(maxsize=1000)
def _project(folder: str) -> bytes:
    with suppress(OSError, ValueError):
        if os.path.isabs(folder):
            return os.fsencode(project_root(folder))
    return folder.encode()
