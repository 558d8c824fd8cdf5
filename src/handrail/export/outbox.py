"""The entries that one server has yet to accept, and how sending them last went."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct, field

from handrail.activity.journal import Journal, Reader, try_lock
from handrail.client import clean_environment, python_arguments
from handrail.disk import read_text
from handrail.folders import Folders
from handrail.installation.atomic import write_atomically

_SECONDS_BETWEEN_STARTS = 5.0  # should the courier die at once; a healthy one stays longer than this


class Progress(Struct, kw_only=True):
    v: int = 1
    instance: str = field(
        default_factory=lambda: os.urandom(8).hex()
    )  # tells senders apart, and names nobody
    part: str = ""  # the file being sent
    offset: int = 0  # how much of it the server has accepted
    delivered_at: float | None = None
    error: str = ""
    failing_since: float | None = None
    failed_at: float = 0
    not_before: float = 0  # the server's Retry-After


class Outbox:
    def __init__(self, folders: Folders, name: str) -> None:
        self.folder = folders.state / "outbox" / name
        self.journal = Journal(self.folder / "entries.jsonl")
        self._name = name
        self._home = str(folders.home)
        self._lock_file = str(self.folder / "lock")
        self._progress_file = self.folder / "progress.json"
        self._hurry_file = self.folder / "hurry"
        self._overflow_file = self.folder / "overflowed"
        self._dismissal_file = self.folder / "dismissed"
        self._no_start_before = 0.0

    def put(self, line: bytes, max_bytes: float) -> None:
        if self.journal.append(line, max_bytes):
            _mark(self._overflow_file)

    def hurry(self) -> None:
        """Has the courier send what there is, however little."""
        _mark(self._hurry_file)

    def flush(self, seconds: float) -> None:
        """Waits until all is sent, an attempt has failed, or the time is up."""
        start, give_up = time.time(), time.monotonic() + seconds
        while not self.is_empty() and self.progress().failed_at < start:
            self.hurry()
            self.summon_courier()
            if time.monotonic() >= give_up:
                return
            time.sleep(0.1)

    def take_hurry(self) -> bool:
        try:
            self._hurry_file.unlink()
        except FileNotFoundError:
            return False
        return True

    def overflowed_at(self) -> float | None:
        return self._overflow_file.stat().st_mtime if self._overflow_file.exists() else None

    def progress(self) -> Progress:
        with suppress(msgspec.DecodeError):  # then some entries are sent twice, under the same ids
            return msgspec.json.decode(read_text(str(self._progress_file)) or "", type=Progress)
        return Progress()

    def save(self, progress: Progress) -> None:
        with suppress(OSError):  # on a full disk, sending is what frees space
            if self.folder.is_dir():
                write_atomically(self._progress_file, msgspec.json.encode(progress), 0o600)

    def is_empty(self) -> bool:
        """The open file is looked at first, since it may turn into a closed part at any moment."""
        with suppress(FileNotFoundError):
            if self.journal.file.lstat().st_size:
                return False
        return not self.journal.closed_parts()

    def waiting(self) -> int:
        progress = self.progress()
        delivered = 0
        with suppress(OSError), open(self.folder / progress.part, "rb") as part:
            delivered = part.read(progress.offset).count(b"\n")
        return max(0, sum(1 for _ in Reader(self.journal).new_lines()) - delivered)

    def take_lock(self) -> int | None:
        """A descriptor that makes its holder the one courier, or None if there is one."""
        descriptor = os.open(self._lock_file, os.O_RDONLY | os.O_CREAT | os.O_NONBLOCK, 0o600)
        if try_lock(descriptor):
            return descriptor
        os.close(descriptor)
        return None

    def dismiss_courier(self) -> None:
        """What it has not sent stays for the next one."""
        with suppress(FileNotFoundError):
            _mark(self._dismissal_file)

    def wants_courier(self) -> bool:
        return self.folder.is_dir() and not self._dismissal_file.exists()

    def summon_courier(self) -> None:
        """Starts one unless one is running. It outlives this process, and nothing waits for it."""
        if time.monotonic() < self._no_start_before or (lock := self.take_lock()) is None:
            return
        import subprocess
        import threading

        self._no_start_before = time.monotonic() + _SECONDS_BETWEEN_STARTS
        arguments = [*python_arguments("export.courier", "main"), self._home, self._name, str(lock)]
        try:
            self._dismissal_file.unlink(missing_ok=True)
            courier = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock],
                env=clean_environment(self._home),
                cwd="/",
                start_new_session=True,
            )
        finally:
            os.close(lock)
        threading.Thread(target=courier.wait, daemon=True).start()


def _mark(file: Path) -> None:
    file.touch(mode=0o600)
