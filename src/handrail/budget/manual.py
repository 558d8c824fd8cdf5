"""The costs entered by hand, kept ready for each call."""

import threading
import time
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from handrail.config.settings import Budget
from handrail.folders import Folders
from handrail.ledger.entries import Entries, Entry, ledger_files, own_ledger, read_entries
from handrail.stamps import MISSING, Stamp, stamp

_RECENT_SECONDS = 26 * 3600
_MAX_FILES = 200


class ManualCosts:
    def __init__(self, folders: Folders) -> None:
        self._own = own_ledger(folders)
        self._paths = lru_cache(_MAX_FILES)(lambda project, names: ledger_files(project, names, folders.home))
        self._files: dict[str, tuple[Stamp | None, Entries]] = {}
        self._recent: list[Entry] = []
        self._lock = threading.Lock()

    def refresh(self, project: str, budget: Budget) -> list[str]:
        """Returns the problems of the files that have changed."""
        problems: list[str] = []
        for path in (self._own, *(self._paths(project, budget.ledgers) if project else ())):
            current = stamp(path)
            seen, earlier = self._files.get(path, (MISSING, None))
            if current is not None and current == seen:
                continue
            read = read_entries(path, "" if path == self._own else project, earlier)
            problems += read.problems
            with self._lock:
                self._files[path] = (current, read)
                oldest = time.time() - _RECENT_SECONDS
                recent = (
                    each for _, file in self._files.values() for each in file.entries if each.time > oldest
                )
                self._recent = sorted(recent, key=_time)
        return problems

    def since(self, start: float, end: float) -> Sequence[Entry]:
        recent = self._recent
        return recent[bisect_left(recent, start, key=_time) : bisect_left(recent, end, key=_time)]


def _time(entry: Entry) -> float:
    return entry.time
