"""A file of lines that many processes append to, and that stays within a size and an age.

A full file is renamed, never cut, so `tail -F` and log shippers miss nothing.
"""

import fcntl
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

DAY = 86_400

_PARTS = 10  # of the size limit, the most that is dropped at once
_ATTEMPTS = 5
_HEAD_BYTES = 32  # of the first line, which hold an entry's id
# Neither call may wait, whatever has been put in the file's place.
_APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY
_READING = os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY


class Journal:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._path = str(file)

    def append(self, line: bytes, max_bytes: float, max_seconds: float = float("inf")) -> bool:
        """Returns whether older lines had to go. Raises OSError, and never waits."""
        dropped = False
        for attempts_left in reversed(range(_ATTEMPTS)):
            descriptor = self._open()
            try:
                is_free = try_lock(descriptor, fcntl.LOCK_SH)  # else a reader is about to remove it
                status = os.fstat(descriptor)
                if not stat.S_ISREG(status.st_mode):
                    raise OSError(f"{self._path} is not a regular file")
                is_done = status.st_size >= max_bytes / _PARTS or status.st_mtime // DAY < time.time() // DAY
                if attempts_left and status.st_size and is_done:
                    self.close_part(status.st_ino)
                    dropped |= self._prune(max_bytes - max_bytes / _PARTS, max_seconds)
                elif not attempts_left or (is_free and status.st_nlink):
                    self._write(descriptor, line)
                    break
            finally:
                os.close(descriptor)
        return dropped

    def close_part(self, inode: int | None = None) -> None:
        """Later lines go to a new file. With an inode: unless another writer has seen to that."""
        with suppress(FileNotFoundError):
            if inode is None or inode == os.stat(self._path).st_ino:
                seconds, nanoseconds = divmod(time.time_ns(), 10**9)
                stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(seconds))
                os.rename(self._path, f"{self._path}.{stamp}-{nanoseconds:09}")

    def closed_parts(self) -> list[Path]:
        """Oldest first."""
        name = re.compile(rf"{re.escape(self.file.name)}\.\d{{8}}-\d{{6}}-\d{{9}}")
        try:
            return [
                self.file.with_name(each)
                for each in sorted(os.listdir(self.file.parent))
                if name.fullmatch(each)
            ]
        except FileNotFoundError:
            return []

    def obstacle(self) -> str:
        """Why nothing can be appended, if that is so."""
        if not os.path.lexists(self._path):
            return ""
        if not stat.S_ISREG(os.lstat(self._path).st_mode):
            return "it is not a regular file"
        if not os.statvfs(self._path).f_bavail:
            return "the disk is full"
        return "" if os.access(self._path, os.W_OK) else "it cannot be written"

    def _open(self) -> int:
        try:
            return os.open(self._path, _APPENDING, 0o600)
        except FileNotFoundError:
            for folder in reversed(self.file.parents):
                folder.mkdir(mode=0o700, exist_ok=True)
            return os.open(self._path, _APPENDING, 0o600)

    def _write(self, descriptor: int, line: bytes) -> None:
        if (
            0 < os.write(descriptor, line) < len(line)
        ):  # the disk is full; the stump must not spoil the next line
            end = os.lseek(descriptor, 0, os.SEEK_CUR)
            fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_NONBLOCK)
            os.pwrite(descriptor, b"\n", end - 1)

    def _prune(self, max_bytes: float, max_seconds: float) -> bool:
        total, dropped = 0, False
        for part in reversed(self.closed_parts()):
            with suppress(FileNotFoundError):
                status = part.lstat()
                total += status.st_size
                if total > max_bytes or status.st_mtime < time.time() - max_seconds:
                    part.unlink()
                    dropped = True
        return dropped


class Reader:
    """Gives each whole line once, however often the files are renamed between reads."""

    def __init__(self, journal: Journal, since: float = 0) -> None:
        self._journal = journal
        self._since = since
        self._offsets: dict[bytes, int] = {}  # by a file's first bytes, since names and inodes are reused

    def new_lines(self) -> Iterator[bytes]:
        # Opened before the listing, so that it is read even if it is renamed meanwhile.
        latest = open_regular(self._journal.file)
        try:
            for part in self._journal.closed_parts():
                if file := open_regular(part):
                    with file:
                        yield from self._rest_of(file)
            if latest:
                yield from self._rest_of(latest)
        finally:
            if latest:
                latest.close()

    def _rest_of(self, file: BinaryIO) -> Iterator[bytes]:
        if os.fstat(file.fileno()).st_mtime < self._since:
            return
        head = file.read(_HEAD_BYTES)
        offset = file.seek(self._offsets.get(head, 0))
        for line in file:
            if not line.endswith(b"\n"):  # it is still being written
                return
            self._offsets[head] = offset = offset + len(line)
            yield line


def open_regular(path: Path) -> BinaryIO | None:
    try:
        return open(os.open(path, _READING), "rb") if stat.S_ISREG(path.lstat().st_mode) else None
    except (FileNotFoundError, NotADirectoryError):
        return None


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
