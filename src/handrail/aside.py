"""Runs scans in a second process, once the daemon has asked for that. Elsewhere they are plain calls.

One pattern's pass over a long text holds Python's lock from end to end, and so does loading a model.
In the daemon, every other agent's call would wait for them.
"""

import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from handrail.client import python_arguments
from handrail.limits import STACK_BYTES, Deadline, UncheckedError

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

P = ParamSpec("P")
T = TypeVar("T")

_LONG_TEXT = 50_000
_GRACE_SECONDS = 0.5  # lets the scan report its own deadline first
_SCANS_AT_ONCE = 4  # more would only take the processors from the daemon
_TURN_SECONDS = 0.0005  # a call waits this long behind a busy thread, each time that it looks at a file


def workers(count: int) -> "ThreadPoolExecutor":
    """Threads for checks, in a process that is Handrail's own."""
    from concurrent.futures import ThreadPoolExecutor

    threading.stack_size(STACK_BYTES)
    sys.setswitchinterval(_TURN_SECONDS)
    return ThreadPoolExecutor(count)


class _Helper:
    """Starts on first use, and ends with this process. Each job is handed over on a socket of its own."""

    def __init__(self) -> None:
        self.is_wanted = False
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._lock = threading.Lock()

    def run(self, job: Callable[[], T], deadline: Deadline) -> T:
        process = None
        try:
            ours, theirs = socket.socketpair()
            with ours, theirs:
                process, control = self._start()
                socket.send_fds(control, [b"!"], [theirs.fileno()])
                theirs.close()
                ours.settimeout(deadline.remaining() + _GRACE_SECONDS)
                ours.sendall(pickle.dumps(job))
                with ours.makefile("rb") as answer:
                    result: T | Exception = pickle.load(answer)
        except TimeoutError:
            if process:
                process.kill()
                process.wait()
            raise UncheckedError("the scan did not finish in time") from None
        except (OSError, EOFError, pickle.UnpicklingError):
            return job()
        if isinstance(result, Exception):
            raise result
        return result

    def _start(self) -> tuple["subprocess.Popen[bytes]", socket.socket]:
        with self._lock:
            if not self._running or self._running[0].poll() is not None:
                ours, theirs = socket.socketpair()
                command = [sys.executable, "-I", "-X", "utf8", *python_arguments("aside", "serve")]
                with theirs:
                    self._running = (subprocess.Popen(command, stdin=theirs.fileno()), ours)
                ours.settimeout(_GRACE_SECONDS)
            return self._running


_helper = _Helper()


def enable() -> None:
    _helper.is_wanted = True


def run(job: Callable[[], T], deadline: Deadline) -> T:
    """The job and its result must be fit to pickle. It runs here if the other process is lost."""
    return _helper.run(job, deadline) if _helper.is_wanted else job()


def if_long(
    scan: Callable[Concatenate[str, Deadline, P], T],
    text: str,
    deadline: Deadline,
    *arguments: P.args,
    **options: P.kwargs,
) -> T:
    """For a scan that takes less time over a short text than handing it over would."""
    job = partial(scan, text, deadline, *arguments, **options)
    return run(job, deadline) if len(text) > _LONG_TEXT else job()


def serve() -> None:
    control, pool = socket.socket(fileno=0), workers(_SCANS_AT_ONCE)
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        pool.submit(_do_job, socket.socket(fileno=descriptors[0]))
    os._exit(0)


def _do_job(connection: socket.socket) -> None:
    with suppress(OSError), connection, connection.makefile("rb") as request:
        job = pickle.load(request)
        try:
            result = job()
        except Exception as error:
            result = error
        connection.sendall(pickle.dumps(result))
