"""The process that empties one outbox. The hook starts it, and it ends when there is nothing to do."""

import os
import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from itertools import islice
from pathlib import Path

from handrail import client
from handrail.activity.entries import Entry, entries_in
from handrail.activity.journal import open_regular, try_lock
from handrail.config.settings import Export
from handrail.export import posting, targets
from handrail.export.destination import ExportError
from handrail.export.outbox import Outbox, Progress
from handrail.folders import Folders
from handrail.policy.sources import Sources
from handrail.store import ForgivingStore, Store

FLUSH_ENTRIES = 50
TICK_SECONDS = 0.2
FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 300.0
_IDLE_SECONDS = 20.0
_PATIENCE_SECONDS = 1800.0  # with a server that fails and no new entry; the next hook call starts afresh
_ABOUT_THE_BATCH = (HTTPStatus.CONFLICT, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)

Post = Callable[[Sequence[Entry]], None]


class Courier:
    def __init__(self, folders: Folders, name: str) -> None:
        self.outbox = Outbox(folders, name)
        self._name = name
        self._folders = folders
        self._sources = Sources(folders, ForgivingStore(Store(folders.state)), typed=False)
        self._progress = self.outbox.progress()
        self._version = client.version()
        self._pause = 0.0
        self._next_try = 0.0
        self._is_hurried = False

    def run(self) -> bool:
        """Returns whether it ended with the outbox empty."""
        last_size, last_news = 0, time.monotonic()
        while settings := self._settings():
            if (size := self._size()) != last_size:
                last_size, last_news = size, time.monotonic()
            quiet = time.monotonic() - last_news
            if self.outbox.take_hurry():
                self._is_hurried, self._next_try = True, 0
            if self.outbox.is_empty():
                if quiet > _IDLE_SECONDS:
                    return True
            elif self._is_due(settings):
                self._try(settings)
                if self._progress.error and quiet > _PATIENCE_SECONDS:
                    break
            time.sleep(TICK_SECONDS)
        return False

    def _settings(self) -> Export | None:
        """None once the export is switched off, or Handrail is upgraded or removed."""
        if not self.outbox.wants_courier() or client.version() != self._version:
            return None
        settings = self._sources.config([], {}).settings.export
        return settings if self._name in targets.switched_on(settings, self._folders.home) else None

    def _size(self) -> int:
        with suppress(FileNotFoundError):
            return self.outbox.journal.file.stat().st_size
        return 0

    def _is_due(self, settings: Export) -> bool:
        now, progress = time.time(), self._progress
        if time.monotonic() < self._next_try or progress.failed_at <= now < progress.not_before:
            return False
        if self._is_hurried or self.outbox.journal.closed_parts():
            return True
        if not (file := open_regular(self.outbox.journal.file)):
            return False
        with file:
            lines = list(islice(file, FLUSH_ENTRIES))
        age = next((now - entry.time.timestamp() for entry in entries_in(lines)), float("inf"))
        return len(lines) == FLUSH_ENTRIES or not 0 <= age < settings.flush_seconds

    def _try(self, settings: Export) -> None:
        progress = self._progress
        try:
            self._send_all(settings)
        except ExportError as error:
            now = time.time()
            progress.error, progress.failed_at, progress.not_before = str(error), now, now + error.retry_after
            progress.failing_since = progress.failing_since or now
            self.outbox.save(progress)
            self._pause = min(max(self._pause * 2, FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
            self._next_try = time.monotonic() + self._pause * random.uniform(
                0.5, 1
            )  # a team must not retry in step

    def _send_all(self, settings: Export) -> None:
        home, journal = self._folders.home, self.outbox.journal
        destination = targets.destination(self._name, settings, home, self._progress.instance)
        with posting.open_client(destination, settings, home) as session:
            post = partial(posting.post, session, destination)
            for part in journal.closed_parts():
                self._send_part(part, post, destination.batch_size)
            # Closed only now, or a long outage would leave a file for each attempt.
            if self._is_due(settings):
                self._is_hurried = False
                journal.close_part()
                for part in journal.closed_parts():
                    self._send_part(part, post, destination.batch_size)

    def _send_part(self, part: Path, post: Post, batch_size: int) -> None:
        progress = self._progress
        if not (file := open_regular(part)):
            part.unlink(missing_ok=True)
            return
        with file:
            if not try_lock(file.fileno()):  # a hook opened it before it was closed, and is still writing
                return
            file.seek(progress.offset if progress.part == part.name else 0)
            while lines := list(islice(file, batch_size)):
                _deliver(list(entries_in(lines)), post)
                self._progress = Progress(
                    instance=progress.instance, part=part.name, offset=file.tell(), delivered_at=time.time()
                )
                self.outbox.save(self._progress)
                self._pause = 0
            part.unlink(missing_ok=True)


def _deliver(entries: Sequence[Entry], post: Post) -> None:
    """Halves a batch that is too large, or of which the server has some already."""
    try:
        if entries:
            post(entries)
    except ExportError as error:
        if error.status in _ABOUT_THE_BATCH and len(entries) > 1:
            _deliver(entries[: len(entries) // 2], post)
            _deliver(entries[len(entries) // 2 :], post)
        elif error.status != HTTPStatus.CONFLICT:
            raise


def main(home: str, name: str, lock: str) -> None:
    """`lock` is the descriptor that `Outbox.summon_courier` hands over."""
    os.nice(5)
    descriptor: int | None = int(lock)
    while descriptor is not None:
        courier = Courier(Folders.for_hook(Path(home)), name)
        if not courier.run():
            return
        os.close(descriptor)
        # A hook may have added an entry while it still found the lock taken.
        descriptor = None if courier.outbox.is_empty() else courier.outbox.take_lock()
