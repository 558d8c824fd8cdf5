"""The proxy's process: it starts the server, and stands between it and the client."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NoReturn

from handrail.folders import Folders
from handrail.limits import STACK_BYTES
from handrail.mcp.checks import Checks
from handrail.mcp.conversation import Conversation, Routed
from handrail.mcp.wire import read_lines
from handrail.mcp.wrapped import Server

_PASSED_ON = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
_QUIET_SECONDS = 1.0
_SIGNAL_SECONDS = 0.5


class _Outlet:
    """Takes whole lines from both threads."""

    def __init__(self, stream: IO[bytes], when_broken: Callable[[], None] = lambda: None) -> None:
        self._stream = stream
        self._when_broken = when_broken
        self._lock = threading.Lock()

    def write(self, line: bytes) -> None:
        if not line:
            return
        try:
            with self._lock:
                self._stream.write(line)
                self._stream.flush()
        except (OSError, ValueError):
            self._when_broken()

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._stream.close()


class _Pump(threading.Thread):
    """One direction. It waits for no reply, so any number of calls can be under way."""

    def __init__(
        self, source: IO[bytes], route: Callable[[bytes], Routed], onward: _Outlet, back: _Outlet
    ) -> None:
        super().__init__(daemon=True)
        self._source = source
        self._route = route
        self._onward = onward
        self._back = back
        self._idle_since: float | None = time.monotonic()

    def run(self) -> None:
        try:
            for line in read_lines(self._source):
                self._idle_since = None
                routed = self._route(line)
                self._back.write(routed.back)
                self._onward.write(routed.onward)
                self._idle_since = time.monotonic()
        finally:
            self._onward.close()

    def drain(self) -> None:
        """A process that the server has left behind may hold the pipe open for ever."""
        began = time.monotonic()
        while self.is_alive():
            idle_since = self._idle_since
            if idle_since is not None and time.monotonic() > max(idle_since, began) + _QUIET_SECONDS:
                return
            self.join(0.05)


def tell(note: str) -> None:
    with suppress(OSError):
        print(note, file=sys.stderr, flush=True)


def run(server: Server, folders: Folders) -> NoReturn:
    """Ends as the server does. Raises OSError if it cannot be started."""
    checks = Checks(folders, server, dict(os.environ), tell)
    conversation = Conversation(server, checks, tell)
    process = subprocess.Popen(server.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin is not None
    assert process.stdout is not None

    def pass_on(number: int, _frame: object) -> None:
        if process.returncode is not None:
            os._exit(128 + number)
        process.send_signal(number)

    for number in _PASSED_ON:
        signal.signal(number, pass_on)
    to_server = _Outlet(process.stdin)
    to_client = _Outlet(os.fdopen(os.dup(1), "wb"), when_broken=process.terminate)
    os.dup2(2, 1)  # whatever a library prints must not reach the client
    threading.stack_size(STACK_BYTES)
    threading.Thread(target=checks.warm_up, daemon=True).start()
    _Pump(sys.stdin.buffer, conversation.from_client, to_server, to_client).start()
    replies = _Pump(process.stdout, conversation.from_server, to_client, to_server)
    replies.start()
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    while waiter.is_alive():
        waiter.join(_SIGNAL_SECONDS)  # a signal that lands on another thread would not end an endless wait
    status = process.returncode
    replies.drain()
    os._exit(128 - status if status < 0 else status)  # the other thread may be waiting for input
