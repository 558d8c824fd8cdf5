"""Starts, stops and asks after the daemon, for the commands that the user types."""

import contextlib
import os

import msgspec
from msgspec import Struct

from handrail import client
from handrail.folders import Folders


class DaemonError(OSError):
    """The daemon cannot be started, or does not answer."""


class Status(Struct, frozen=True):
    pid: int
    version: str
    idle_timeout: float
    outdated: bool

    def describe(self) -> str:
        end = (
            "The next call replaces it"
            if self.outdated
            else f"It stops after {self.idle_timeout:g} idle seconds"
        )
        return f"The daemon is running: pid {self.pid}, version {self.version}. {end}."


def status(folders: Folders) -> Status | None:
    try:
        with _keeping_cwd():
            connection = client.connect(str(folders.home))
        if connection is None:
            return None
        with contextlib.closing(connection):
            return msgspec.convert(
                client.exchange(connection, "status", None, client.SECONDS_BEFORE_TOOL), Status
            )
    except TimeoutError:
        raise DaemonError("The daemon does not answer. `handrail daemon stop` ends it.") from None
    except (OSError, EOFError):
        return None


def check(folders: Folders, question: tuple[object, ...]) -> object:
    """A running daemon's answer for `handrail check`, or None. None is started or replaced for it."""
    with _keeping_cwd(), contextlib.suppress(OSError, EOFError, ValueError):
        if connection := client.connect(str(folders.home)):
            with contextlib.closing(connection):
                return client.exchange(connection, "check", question, client.SECONDS_BEFORE_TOOL)
    return None


def start(folders: Folders, idle_timeout: float | None = None) -> Status:
    """A running daemon is kept, unless it is outdated or has another timeout."""
    running = status(folders)
    if running and not running.outdated and idle_timeout in (None, running.idle_timeout):
        return running
    stop(folders)
    try:
        with _keeping_cwd():
            client.start(str(folders.home), str(idle_timeout or "")).close()
    except OSError as error:
        raise DaemonError(f"The daemon could not be started in {folders.state}: {error}") from None
    if started := status(folders):
        return started
    raise DaemonError(f"The daemon stopped at once. See {folders.state / 'daemon.log'}.")


def stop(folders: Folders) -> bool:
    """Whether one was running. Returns once it has ended."""
    with _keeping_cwd(), contextlib.suppress(OSError):
        if connection := client.connect(str(folders.home)):
            pid, _ = client.peer(connection)
            with contextlib.closing(connection), contextlib.suppress(ConnectionError, EOFError):
                try:
                    client.exchange(connection, "stop", None, 3)
                except TimeoutError:
                    client.abandon(pid)
            return True
    return False


def _keeping_cwd() -> contextlib.AbstractContextManager[object]:
    """The client changes the working folder."""
    try:
        return contextlib.chdir(os.getcwd())
    except FileNotFoundError:
        return contextlib.nullcontext()
