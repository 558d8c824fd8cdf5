"""What the store and the config say about projects, for the commands that show it."""

import os
import re
import subprocess
from collections import Counter
from typing import Literal

from msgspec import Struct

from handrail.config.settings import Settings
from handrail.folders import Folders
from handrail.policy.files import ConfigFiles
from handrail.policy.records import OBSERVED
from handrail.policy.sources import TRUSTED, digest_of, present, project_files
from handrail.policy.standing import CHOSEN, SEEN, ProjectState, ignored_parent, project_state
from handrail.store import ForgivingStore, Store
from handrail.verdicts import Decision

Trust = Literal["none", "untrusted", "trusted", "changed"]


class Project(Struct, frozen=True):
    path: str
    state: ProjectState
    ignored_under: str | None  # the entry of projects.ignore_under that decides its state
    config: Trust
    remote: str | None
    exists: bool


class Observed(Struct, frozen=True):
    calls: int
    since: float | None
    would_ask: int
    would_deny: int
    rules: dict[str, int]  # most frequent first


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


def summarise_observed(store: Store) -> Observed:
    calls = store.items(OBSERVED).values()
    decisions = Counter(call.decision for call in calls)
    return Observed(
        calls=len(calls),
        since=min((call.time for call in calls), default=None),
        would_ask=decisions[Decision.ASK],
        would_deny=decisions[Decision.DENY],
        rules=dict(Counter(rule for call in calls for rule in call.rules).most_common()),
    )


def _trust(store: ForgivingStore, root: str) -> Trust:
    files = project_files(ConfigFiles(store), root)
    if not present(files):
        return "none"
    pinned = store.get(TRUSTED, root)
    return "untrusted" if pinned is None else "trusted" if pinned == digest_of(files) else "changed"


def _remote(root: str) -> str | None:
    """The address of `origin`, without any credentials in it. Reading one config file runs no program."""
    query = ["git", "config", "--file", os.path.join(root, ".git", "config"), "--get", "remote.origin.url"]
    try:
        answer = subprocess.run(query, capture_output=True, cwd="/", timeout=2, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", os.fsdecode(answer.stdout).strip()) or None
