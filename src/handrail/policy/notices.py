"""Things that the user or the model should hear once, whatever the verdict."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from handrail.config.settings import Settings
from handrail.events import Event, Moment
from handrail.policy import messages
from handrail.policy.files import ConfigFiles
from handrail.policy.records import is_news, session_of
from handrail.policy.sources import Config
from handrail.policy.standing import SEEN, ProjectState, project_state
from handrail.printable import printable
from handrail.store import ForgivingStore

_MAX_CONFIGS = 256


class Notices:
    def __init__(self, store: ForgivingStore, files: ConfigFiles, home: Path) -> None:
        self._store = store
        self._files = files
        self._home = home
        self._announced: set[Config] = set()
        self._told_trouble = ""
        self._known_repairs = -1  # so that one made by another process is looked for at the start

    def for_user(self, config: Config) -> str:
        notes = []
        if config not in self._announced:
            if len(self._announced) >= _MAX_CONFIGS:
                self._announced.clear()
            self._announced.add(config)
            for file in config.files:
                self._files.remember(file)
            notes += [problem for problem in config.problems if is_news(self._store, _topic(problem, config))]
        notes += self._damage()
        if (trouble := self._store.trouble) and trouble != self._told_trouble:
            self._told_trouble = trouble
            notes.append(f"{printable(trouble)} Calls are still checked.")
        return "\n".join(f"Handrail: {note}" for note in notes)

    def for_model(self, event: Event, root: str, settings: Settings) -> str:
        """Notes a new project as monitored or, in ask-first mode, has the agent ask."""
        if project_state(self._store, root, settings, self._home) is not ProjectState.UNKNOWN:
            return ""
        if not settings.projects.ask_first:
            self._store.put(SEEN, root, True)
        elif event.moment is Moment.PROMPT and is_news(self._store, f"{session_of(event)} in {root}"):
            return messages.NEW_PROJECT
        return ""

    def _damage(self) -> list[str]:
        database = self._store.strict.database
        if database.repairs == self._known_repairs:
            return []
        self._known_repairs = database.repairs
        copy = database.damaged_copy
        with suppress(OSError):
            if is_news(self._store, f"damaged {copy.stat().st_mtime_ns}"):
                return [
                    f"the state file was damaged and was moved to {printable(str(copy))}. "
                    "Pauses, ignored projects and trusted project files have to be set again."
                ]
        return []


def _topic(problem: str, config: Config) -> str:
    """A mistake is news again once its file was saved again."""
    saved_at = []
    for file in config.files:
        if problem.startswith(printable(file.path)):
            with suppress(OSError):
                saved_at.append(os.stat(file.path).st_mtime_ns)
    return hashlib.sha256(f"{problem}{saved_at}".encode()).hexdigest()
