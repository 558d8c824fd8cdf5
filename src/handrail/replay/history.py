"""Finds the user's transcripts, and sorts them into sessions."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from handrail.disk import is_within
from handrail.projects import project_root
from handrail.transcripts.finding import archives, files_under, transcripts_in
from handrail.transcripts.steps import READERS, host_of

UNKNOWN_FOLDER = "/unknown/project"


class Selection(Struct, frozen=True, kw_only=True):
    paths: Sequence[str] = ()  # files and folders, in place of the agents' own
    hosts: Sequence[str] = ()
    project: str = ""  # its root
    since: float = 0
    until: float = float("inf")


class Log(Struct, frozen=True):
    """One file, and what its first lines say."""

    start: float
    changed: float
    path: str
    size: int
    host: str
    thread: str
    session: str  # a sub-agent shares its parent's, and with it the hook's memory
    folder: str  # where the session's agent was started
    may_hold_copies: bool


class History:
    def __init__(self, home: Path, environment: Mapping[str, str], selection: Selection) -> None:
        self.skipped_lines = 0
        self.problems: list[str] = []
        self._selection = selection
        files = self._named_files() if selection.paths else _usual_files(home, environment)
        wanted = (file for file in dict.fromkeys(files) if not selection.hosts or file[0] in selection.hosts)
        logs = [log for host, path in wanted if (log := self._opening(host, path))]
        self.sessions = [session for session in _by_session(logs) if self._is_selected(session)]
        self.size = sum(log.size for session in self.sessions for log in session)

    def _named_files(self) -> Iterator[tuple[str, str]]:
        for named in map(os.path.realpath, self._selection.paths):
            for path in files_under(named) if os.path.isdir(named) else [named]:
                try:
                    if host := host_of(path):
                        yield host, path
                    elif path == named:
                        self.problems.append(f"{path} is no transcript of Claude Code, Codex or Gemini.")
                except OSError as error:
                    self.problems.append(cannot_read(path, error))

    def _opening(self, host: str, path: str) -> Log | None:
        reader = READERS[host](path)
        try:
            status = os.stat(path)
            steps = reader.steps()
            first = next(steps, None)
            # Where the first lines do not name the folder, a later one may.
            while first and not reader.folder and next(steps, None):
                pass
        except OSError as error:
            self.problems.append(cannot_read(path, error))
            return None
        if first is None:
            self.skipped_lines += reader.skipped_lines
            return None
        folder = reader.folder if os.path.isabs(reader.folder) and "\0" not in reader.folder else ""
        return Log(
            *(first.time, status.st_mtime, path, status.st_size, host, reader.thread or path),
            *(reader.session or path, folder or UNKNOWN_FOLDER, reader.may_hold_copies),
        )

    def _is_selected(self, session: Sequence[Log]) -> bool:
        chosen, folder = self._selection, session[0].folder
        if all(max(log.start, log.changed) < chosen.since for log in session):
            return False
        return not chosen.project or is_within(project_root(folder), chosen.project)


def cannot_read(path: str, error: OSError) -> str:
    return f"{path} cannot be read: {error.strerror}."


def _usual_files(home: Path, environment: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for archive in archives(home, environment):
        yield from ((archive.host, transcript.path) for transcript in transcripts_in(archive))


def _by_session(logs: Iterable[Log]) -> list[list[Log]]:
    """Oldest first, so that an original comes before its copies."""
    sessions: dict[tuple[str, str], list[Log]] = defaultdict(list)
    session_of_thread: dict[str, str] = {}
    for log in sorted(logs, key=lambda log: (log.start, log.changed, log.path)):
        # Older logs name a sub-agent's parent, which may itself be a sub-agent.
        name = session_of_thread[log.thread] = session_of_thread.get(log.session, log.session)
        members = sessions[log.host, name]
        members.append(replace(log, session=name, folder=members[0].folder if members else log.folder))
    return list(sessions.values())
