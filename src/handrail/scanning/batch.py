"""Scans whole files for the commands that the user types."""

import os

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

    def add(self, path: str, content: bytes | None = None) -> None:
        """Reads the file, unless its content is given."""
        try:
            text = read_file(path) if content is None else as_text(content, path)
            if text is None:
                self.binary.append(path)
                return
            found = self._scan(Document(path, text), channel_of(os.path.abspath(path)))
            self.scanned += 1
        except UncheckedError as error:
            found = [unchecked(path, error)]
        found.sort(key=lambda finding: finding.line)
        self.findings += [finding for finding in found if finding.id not in self._harmless]

    def _scan(self, document: Document, channel: Channel) -> list[FileFinding]:
        settings, deadline = self._settings, Deadline(SECONDS_PER_FILE)
        hits = self.scanner.injections(
            document.text, channel, settings, deadline, rules_only=self._rules_only
        )
        secrets = document.secrets(deadline, settings) if is_on(SECRET, settings) else []
        return [*document.injections(hits, settings), *secrets]
