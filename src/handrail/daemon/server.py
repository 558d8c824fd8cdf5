"""The daemon's process. `client.start` runs it, with a socket that is already listening."""

import marshal
import os
import select
import signal
import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

from handrail import __version__, client
from handrail.folders import Folders
from handrail.hook import load

_WORKERS = 32
_STACK_BYTES = 32 * 1024 * 1024  # the engine recurses deeply, and macOS gives a thread 512 KB
_TICK_SECONDS = 2.0
_WARM_UP_SECONDS = 2.0


class Server:
    def __init__(self, folders: Folders, version: str, idle_timeout: float | None) -> None:
        self._listener = socket.socket(fileno=client.LISTENER_FD)
        self._listener.set_inheritable(False)
        self._listener.setblocking(False)
        self._socket_file = folders.state / client.SOCKET_NAME
        self._socket_inode = self._current_inode()
        self._hook = load(str(folders.home))
        self._version = version
        self._chosen_idle_timeout = idle_timeout
        self._last_call = time.monotonic()
        self._retiring = threading.Lock()
        self._first_call = threading.Lock()  # taken once, and kept
        self._warm = threading.Event()
        self._wakened, self._waker = os.pipe()

    def serve(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: os.write(self._waker, b"!"))
        threading.stack_size(_STACK_BYTES)
        with ThreadPoolExecutor(_WORKERS) as workers:
            wait = 0.1
            while True:
                ready, _, _ = select.select([self._listener.fileno(), self._wakened], [], [], wait)
                if self._wakened in ready:
                    break
                if ready:
                    self._accept(workers)
                    continue
                idle_left = self._last_call + self._idle_timeout() - time.monotonic()
                if idle_left <= 0 or self._current_inode() != self._socket_inode:
                    break
                wait = min(idle_left, _TICK_SECONDS)
            self._retire()
            self._listener.close()  # callers still in the queue try again, and start a successor
            signal.alarm(int(client.SECONDS_AFTER_TOOL) + 1)  # calls in progress may finish, stuck ones not

    def _accept(self, workers: ThreadPoolExecutor) -> None:
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        workers.submit(self._handle, connection)

    def _handle(self, connection: socket.socket) -> None:
        is_first = False
        try:
            with connection:
                if client.peer(connection)[1] != os.geteuid():
                    return
                connection.settimeout(client.SECONDS_BEFORE_TOOL)
                version, kind, body = cast(tuple[str, str, Any], client.receive(connection))
                if kind == "status":
                    connection.sendall(marshal.dumps(self._status(version)))
                elif kind == "stop":
                    connection.detach()  # stays open until this process ends, which the caller waits for
                    self._retire()
                elif version != self._version:
                    self._retire()
                    connection.sendall(marshal.dumps(None))
                else:
                    is_first = self._take_turn()
                    connection.sendall(marshal.dumps(self._hook.answer(body)))
        except (ConnectionError, TimeoutError, EOFError):
            pass  # the caller went away
        except Exception:
            traceback.print_exc()  # without a reply, the caller checks the call itself
        if is_first:
            try:
                self._hook.warm_up()
            finally:
                self._warm.set()
            self._hook.engine.warm_up()  # no call waits for this

    def _take_turn(self) -> bool:
        """Whether this is the first call. Those racing it wait, or each would load the rules anew."""
        self._last_call = time.monotonic()
        if self._first_call.acquire(blocking=False):
            return True
        self._warm.wait(_WARM_UP_SECONDS)
        return False

    def _status(self, version: str) -> dict[str, str | float]:
        return {
            "pid": os.getpid(),
            "version": __version__,
            "idle_timeout": self._idle_timeout(),
            "outdated": version != self._version,
        }

    def _retire(self) -> None:
        """Give up the socket's name while still listening, when no successor can have taken it yet."""
        with self._retiring:
            if self._socket_inode and self._current_inode() == self._socket_inode:
                self._socket_inode = None
                self._socket_file.unlink(missing_ok=True)
        os.write(self._waker, b"!")

    def _current_inode(self) -> int | None:
        try:
            return self._socket_file.stat().st_ino
        except OSError:
            return None

    def _idle_timeout(self) -> float:
        return self._chosen_idle_timeout or self._hook.engine.settings().daemon.idle_timeout


def main(version: str, idle_timeout: str = "") -> None:
    Server(Folders.for_hook(Path.home()), version, float(idle_timeout) if idle_timeout else None).serve()
    os._exit(0)
