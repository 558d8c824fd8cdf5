"""Finds files, and can tell later, from a `stat` each, whether any has come, gone or changed."""

import os
from collections.abc import Iterator

from handrail.limits import UncheckedError
from handrail.rules.paths import matches, special_paths
from handrail.stamps import MISSING, Stamp, stamp

MAX_FOLDER_ENTRIES = 5000


class Watch:
    def __init__(self) -> None:
        self._stamps: dict[str, Stamp | None] = {}

    def has(self, path: str) -> bool:
        """Whether it is there. Call this before reading it, so that no change is missed."""
        if path not in self._stamps:
            parent = os.path.dirname(path)
            # One stamp then stands for all that might have been in a missing folder, such as `.codex`.
            if self._stamps.get(parent) == MISSING or (stamp(parent) == MISSING and not self.has(parent)):
                return False
            self._stamps[path] = stamp(path)
        return os.path.exists(path)

    def files_under(self, top: str) -> Iterator[str]:
        """Links are followed, as agents follow them."""
        folders, seen, entries = [top] * (self.has(top) and os.path.isdir(top)), set(), 0
        for folder in folders:
            if (real := os.path.realpath(folder)) in seen or not self.has(folder):
                continue
            seen.add(real)
            try:
                names = sorted(os.listdir(folder))
            except OSError as error:
                raise UncheckedError(f"a folder in it cannot be read: {error.strerror}") from None
            for name in names:
                if (entries := entries + 1) > MAX_FOLDER_ENTRIES:
                    raise UncheckedError(f"it holds more than {MAX_FOLDER_ENTRIES} files")
                path = os.path.join(folder, name)
                if not os.path.isdir(path):
                    yield path
                elif name != ".git" and not _is_installed(path):
                    folders.append(path)

    def is_current(self) -> bool:
        return all(seen is not None and stamp(path) == seen for path, seen in self._stamps.items())


def _is_installed(folder: str) -> bool:
    """A skill may be called anything, `venv` included."""
    is_skill = os.path.exists(os.path.join(folder, "SKILL.md"))
    return matches(f"/{os.path.basename(folder)}", special_paths().rebuildable) and not is_skill
