"""What kind of place a path is in."""

import os
import re
from enum import Enum, auto

from handrail.config.settings import Settings
from handrail.disk import is_within
from handrail.effects.model import FOREIGN_HOME, REMOTE, THROWAWAY
from handrail.effects.paths import is_on_disk
from handrail.events import Event
from handrail.folders import with_home
from handrail.projects import linked_worktrees, main_tree, working_tree
from handrail.rules.paths import matches, special_paths

_A_HOME = re.compile(r"/(?:root|(?:home|Users)(?:/[^/]+)?|mnt/[a-z](?:/Users(?:/[^/]+)?)?)", re.IGNORECASE)


class Zone(Enum):
    PROJECT = auto()
    SCRATCH = auto()
    SYSTEM = auto()
    OUTSIDE = auto()
    UNKNOWN = auto()


def bare(path: str) -> str:
    """Without the prefix of another machine."""
    return path.removeprefix(REMOTE).removeprefix(THROWAWAY)


def resolved(path: str, follow_last: bool = True) -> str:
    """With symlinks followed, as far as the path is known."""
    if not is_on_disk(path):
        return path
    if follow_last:
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def exists(path: str) -> bool:
    return is_on_disk(path) and os.path.lexists(path)


class Places:
    """The innermost of the known folders decides: a project may lie in /tmp, and a cache in the home."""

    def __init__(self, event: Event, settings: Settings, home: str) -> None:
        self._homes = {home, os.path.realpath(home)}
        self.home = home
        configured = [self.configured(path) for path in settings.paths.project]
        self.roots = _project_folders(event, configured, os.path.realpath(home))
        scratch = [*special_paths().temporary, *map(self.configured, settings.paths.scratch)]
        self._known = {
            **{os.path.realpath(folder): Zone.SCRATCH for folder in scratch},
            **dict.fromkeys(special_paths().temporary, Zone.SCRATCH),
            **dict.fromkeys(self._homes, Zone.OUTSIDE),
            **dict.fromkeys(self.roots, Zone.PROJECT),
        }
        self._configured_scratch = [self.configured(path) for path in settings.paths.scratch]

    def configured(self, path: str) -> str:
        return os.path.realpath(with_home(path, self.home))

    def zone(self, path: str) -> Zone:
        if path.startswith((REMOTE, THROWAWAY)):
            return _foreign_zone(path)
        if not path.startswith("/"):
            return Zone.UNKNOWN
        if any(is_within(path, folder) for folder in self._configured_scratch):
            return Zone.SCRATCH
        folder = max((folder for folder in self._known if is_within(path, folder)), key=len, default="")
        zone = self._known.get(folder)
        if zone is Zone.SCRATCH or (zone is Zone.PROJECT and folder not in self._homes):
            return zone
        if matches(path, special_paths().scratch, self.home):
            return Zone.SCRATCH
        return zone or (Zone.SYSTEM if matches(path, special_paths().system) else Zone.OUTSIDE)

    def holds_everything(self, path: str) -> bool:
        """The root, a home folder, or one of the system's top folders."""
        plain = bare(path).rstrip("/")
        if plain in ("", FOREIGN_HOME) or plain.removeprefix("/private") in special_paths().system_roots:
            return bool(path) and path not in self.roots
        return bool(_A_HOME.fullmatch(plain)) or any(is_within(home, path) for home in self._homes)

    def holds_a_project(self, path: str) -> bool:
        return any(is_within(root, path) for root in self.roots)


def _foreign_zone(path: str) -> Zone:
    plain = bare(path)
    is_temporary = any(is_within(plain, folder) for folder in special_paths().temporary)
    if path.startswith(THROWAWAY) or is_temporary or matches(plain, special_paths().scratch):
        return Zone.SCRATCH
    if not plain.startswith("/"):
        return Zone.UNKNOWN
    return Zone.SYSTEM if matches(plain, special_paths().system) else Zone.OUTSIDE


def _project_folders(event: Event, configured: list[str], home: str) -> list[str]:
    start = event.start_folder or event.cwd
    folders = [*configured, *(os.path.realpath(folder) for folder in event.granted_folders)]
    for folder in filter(is_on_disk, dict.fromkeys((start, event.cwd))):
        real = os.path.realpath(folder)
        tree = working_tree(real)
        if tree and not is_within(home, tree):  # a repository of dotfiles does not make the home a project
            root = main_tree(tree)
            is_scratch = folder != start and any(is_within(root, temp) for temp in special_paths().temporary)
            folders[:0] = [] if is_scratch else [tree, root, *linked_worktrees(root)]
        elif folder == start:
            folders.insert(0, real)
    return [folder for folder in dict.fromkeys(folders) if folder != "/"]
