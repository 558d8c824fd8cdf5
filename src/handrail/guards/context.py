"""What every guard is given, and what it gives back."""

import os
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

from msgspec import Struct

from handrail.config.settings import Settings
from handrail.events import Event
from handrail.folders import Folders
from handrail.git import Repository
from handrail.guards.places import Places
from handrail.limits import Deadline
from handrail.rules.paths import Credential, special_paths
from handrail.verdicts import Span

T = TypeVar("T")


class Met(Struct, frozen=True):
    """A rule that an effect meets."""

    rule: str
    detail: str = ""
    span: Span | None = None  # where the effect's own is not the telling one


class Context:
    def __init__(self, event: Event, settings: Settings, folders: Folders, deadline: Deadline) -> None:
        self.event = event
        self.settings = settings
        self.folders = folders
        self.deadline = deadline
        self.home = str(folders.home)
        self.created: set[str] = set()  # by earlier effects of this call
        self.credentials: dict[str, Credential | None] = {}  # the paths that have been looked at
        self.worked_out: dict[object, Any] = {}  # for `once_per_call`
        self._repositories: dict[str, Repository] = {}

    @cached_property
    def places(self) -> Places:
        return Places(self.event, self.settings, self.home)

    @cached_property
    def config_file(self) -> str:
        """Where it really is: users keep it among their dotfiles, behind a symlink."""
        return os.path.realpath(self.folders.config_file)

    @cached_property
    def linked_files(self) -> dict[str, str]:
        """The home's special files that really lie elsewhere, by where that is."""
        known, linked = special_paths(), {}
        for name in (*known.hook_files, *known.often_linked):
            file = f"{self.home}/{name}"
            if os.path.islink(file) or ("/" in name and os.path.islink(os.path.dirname(file))):
                linked[os.path.realpath(file)] = file
        return linked

    def repository(self, folder: str) -> Repository:
        return self._repositories.setdefault(folder, Repository(folder, self.home, self.deadline))


def once_per_call(work: Callable[[Context], T]) -> Callable[[Context], T]:
    """For what each of a call's many effects would otherwise look up again."""

    @wraps(work)
    def remembered(context: Context) -> T:
        if work not in context.worked_out:
            context.worked_out[work] = work(context)
        result: T = context.worked_out[work]
        return result

    return remembered


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
