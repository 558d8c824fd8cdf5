"""Config files as they are now, or as they last worked."""

import hashlib
import threading

from msgspec import Struct

from handrail.config.predecessors import parser_for
from handrail.config.reading import ConfigError, Problem, Values, parse, read_text
from handrail.stamps import Stamp, stamp
from handrail.store import ForgivingStore, Shelf

LAST_GOOD = Shelf("last-good-config", str, limit=200)  # by path
_MAX_WATCHED = 500


class ConfigFile(Struct, frozen=True, eq=False):
    """Compared by identity: an unchanged file stays the same object."""

    path: str
    text: str | None  # what is in force; None if there is no file, or only a broken one
    values: Values
    skipped: tuple[Problem, ...] = ()
    error: Problem | None = None  # why the file on disk is not in force

    @property
    def digest(self) -> str:
        return hashlib.sha256((self.text or "").encode()).hexdigest()

    def problems(self) -> list[str]:
        if self.error is None:
            return [f"{problem.located(self.path)}." for problem in self.skipped]
        fallback = "The file is not used" if self.text is None else "Its last good version stays in force"
        return [f"{self.error.located(self.path)}. {fallback} until this is fixed."]


class ConfigFiles:
    def __init__(self, store: ForgivingStore) -> None:
        self._store = store
        self._watched: dict[str, tuple[Stamp | None, ConfigFile]] = {}
        self._lock = threading.Lock()

    def load(self, path: str) -> ConfigFile:
        current = stamp(path)
        seen, previous = self._watched.get(path, (None, None))
        if previous and current is not None and current == seen:
            return previous
        file = self._read(path, previous)
        with self._lock:
            if len(self._watched) >= _MAX_WATCHED:
                self._watched.clear()
            self._watched[path] = (current, file)
        return file

    def remember(self, file: ConfigFile) -> None:
        """Saves a working file, for the day that it breaks."""
        if file.error is None and self._store.get(LAST_GOOD, file.path) != file.text:
            self._store.put(LAST_GOOD, file.path, file.text)

    def _read(self, path: str, previous: ConfigFile | None) -> ConfigFile:
        try:
            text = read_text(path)
            if previous and previous.error is None and previous.text == text:
                return previous
            values, skipped = (parser_for(path) or parse)(text) if text else ({}, [])
            return ConfigFile(path, text, values, tuple(skipped))
        except ConfigError as error:
            if previous and previous.error == error.problem:
                return previous
            if previous:
                return ConfigFile(path, previous.text, previous.values, error=error.problem)
            return self._last_good(path, error.problem)

    def _last_good(self, path: str, error: Problem) -> ConfigFile:
        text = self._store.get(LAST_GOOD, path)
        try:
            return ConfigFile(path, text, (parser_for(path) or parse)(text or "")[0], error=error)
        except ConfigError:  # saved by a version with other settings
            return ConfigFile(path, None, {}, error=error)
