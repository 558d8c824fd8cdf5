"""What the store and the config say about projects, for the commands that show it."""

import os
import re
from typing import Literal

from msgspec import Struct

from handrail.config.settings import Settings
from handrail.folders import Folders
from handrail.git import glance
from handrail.policy.files import ConfigFiles
from handrail.policy.sources import TRUSTED, digest_of, present, project_files
from handrail.policy.standing import CHOSEN, SEEN, ProjectState, ignored_parent, project_state
from handrail.store import ForgivingStore, Store

Trust = Literal["none", "untrusted", "trusted", "changed"]


class Project(Struct, frozen=True):
    path: str
    state: ProjectState
    ignored_under: str | None  # the entry of projects.ignore_under that decides its state
    config: Trust
    remote: str | None
    exists: bool


def describe_project(store: ForgivingStore, root: str, settings: Settings, folders: Folders) -> Project:
    return Project(
        path=root,
        state=project_state(store, root, settings, folders.home),
        ignored_under=None if store.get(CHOSEN, root) else ignored_parent(root, settings, folders.home),
        config=_trust(store, root),
        remote=_remote(root),
        exists=os.path.isdir(root),
    )


def known_projects(store: Store) -> list[str]:
    return sorted({*store.items(CHOSEN), *store.items(SEEN), *store.items(TRUSTED)})


def forget_project(store: Store, root: str) -> bool:
    """Returns whether anything was recorded."""
    if root not in known_projects(store):
        return False
    store.put(CHOSEN, root, None)
    store.put(SEEN, root, None)
    store.put(TRUSTED, root, None)
    return True


def _trust(store: ForgivingStore, root: str) -> Trust:
    files = project_files(ConfigFiles(store), root)
    if not present(files):
        return "none"
    pinned = store.get(TRUSTED, root)
    return "untrusted" if pinned is None else "trusted" if pinned == digest_of(files) else "changed"


def _remote(root: str) -> str | None:
    """The address of `origin`, without any credentials in it. Reading one config file runs no program."""
    address = glance(
        "/", "config", "--file", os.path.join(root, ".git", "config"), "--get", "remote.origin.url"
    )
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", (address or "").strip()) or None
