"""Scans whole files for the commands that the user types."""

import os
from collections.abc import Callable, Generator, Sequence

from handrail import aside
from handrail.config.settings import Settings
from handrail.folders import Folders
from handrail.limits import Deadline, UncheckedError
from handrail.scan.hits import Channel
from handrail.scanning.channels import channel_of
from handrail.scanning.files import SECRET, Document, FileFinding, as_text, is_on, read_file, unchecked
from handrail.scanning.harmless import marked
from handrail.scanning.scanner import Scanner
from handrail.store import ForgivingStore

SECONDS_PER_FILE = 3600
_MAX_THREADS = 4
_SMALL_BYTES = 200_000


class Batch:
    def __init__(
        self, folders: Folders, store: ForgivingStore, settings: Settings, *, rules_only: bool
    ) -> None:
        self.scanner = Scanner(folders, store)
        self.findings: list[FileFinding] = []
        self.scanned = 0
        self.binary: list[str] = []
        self._harmless = marked(store)
        self._settings = settings
        self._rules_only = rules_only

    def add_all(
        self, paths: Sequence[str], standard_input: Callable[[], bytes]
    ) -> Generator[str, None, None]:
        """Yields each path, in order, once it is done. "-" is standard input."""
        with aside.workers(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:  # the model runs outside the GIL
            small = [path for path in paths if _is_small(path)]
            started, results = set(small), pool.map(self._look_at, small)
            try:
                for path in paths:
                    content = standard_input() if path == "-" else None
                    found, was_read = next(results) if path in started else self._look_at(path, content)
                    self.binary += [path] * (not was_read and not found)
                    self.scanned += was_read
                    found.sort(key=lambda finding: finding.line)
                    self.findings += [finding for finding in found if finding.id not in self._harmless]
                    yield path
            finally:
                pool.shutdown(cancel_futures=True)

    def _look_at(self, path: str, content: bytes | None = None) -> tuple[list[FileFinding], bool]:
        """The findings, and whether it was read as text."""
        try:
            text = read_file(path) if content is None else as_text(content, path)
            if text is None:
                return [], False
            return self._scan(Document(path, text), channel_of(os.path.abspath(path))), True
        except UncheckedError as error:
            return [unchecked(path, error)], False

    def _scan(self, document: Document, channel: Channel) -> list[FileFinding]:
        settings, deadline = self._settings, Deadline(SECONDS_PER_FILE)
        hits = self.scanner.injections(
            document.text, channel, settings, deadline, rules_only=self._rules_only
        )
        secrets = document.secrets(deadline, settings) if is_on(SECRET, settings) else []
        return [*document.injections(hits, settings), *secrets]


def _is_small(path: str) -> bool:
    """Large files take turns, so that their memory does not add up and Ctrl-C does not wait for one."""
    try:
        return path != "-" and os.path.getsize(path) <= _SMALL_BYTES
    except OSError:
        return False
