"""The daemon's process. `client.start` runs it, with a socket that is already listening."""

import marshal
import os
import resource
import select
import signal
import socket
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from handrail import __version__, aside, checking, client
from handrail.daemon.slots import Slot, Slots
from handrail.folders import Folders
from handrail.hook import load

_WORKERS = 64  # started on demand, and enough that calls do not queue behind those that wait for a scan
_OPEN_FILES = 1024  # all that `select` can watch; macOS starts with 256
_TICK_SECONDS = 2.0
_WARM_UP_SECONDS = 2.0

Channel = TypeVar("Channel", Slot, socket.socket)


class Server:
    def __init__(self, folders: Folders, version: str, idle_timeout: float | None) -> None:
        self._listener = socket.socket(fileno=client.LISTENER_FD)
        self._listener.set_inheritable(False)
        self._listener.setblocking(False)
        self._socket_file = folders.state / client.SOCKET_NAME
        self._socket_inode = self._current_inode()
        self._slots = Slots(folders.state / client.SLOTS_FOLDER)
        self._hook = load(str(folders.home))
        self._version = version
        self._chosen_idle_timeout = idle_timeout
        self._last_call = time.monotonic()
        self._retiring = threading.Lock()
        self._first_call = threading.Lock()  # taken once, and kept
        self._first_thread = 0
        self._warm = threading.Event()
        self._wakened, self._waker = os.pipe()

    def serve(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: os.write(self._waker, b"!"))
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, _OPEN_FILES), most))
        aside.enable()
        self._slots.sweep()
        with aside.workers(_WORKERS) as workers:
            until = time.monotonic() + 0.1
            while self._take_calls(workers, until):
                idle_left = self._last_call + self._idle_timeout() - time.monotonic()
                if idle_left <= 0 or self._current_inode() != self._socket_inode:
                    break
                self._slots.sweep()
                until = time.monotonic() + min(idle_left, _TICK_SECONDS)
            self._retire()
            # Callers still in the queue try again, and start a successor.
            self._slots.close()
            self._listener.close()
            signal.alarm(int(client.SECONDS_AFTER_TOOL) + 1)  # calls in progress may finish, stuck ones not

    def _take_calls(self, workers: ThreadPoolExecutor, until: float) -> bool:
        """False once the daemon is to stop."""
        while (wait := until - time.monotonic()) > 0:
            watched: list[socket.socket | int | Slot] = [self._listener, self._wakened, *self._slots.waiting]
            ready, _, _ = select.select(watched, [], [], wait)
            if self._wakened in ready:
                return False
            for slot in self._slots.completed(ready):
                workers.submit(self._handle, self._answer_slot, slot)
            if self._listener in ready:
                with suppress(OSError):
                    workers.submit(self._handle, self._answer_connection, self._listener.accept()[0])
            self._slots.refill()
        return True

    def _handle(self, answer: Callable[[Channel], None], channel: Channel) -> None:
        try:
            with closing(channel):
                answer(channel)
        except (ConnectionError, TimeoutError, EOFError):
            pass  # the caller went away
        except Exception:
            traceback.print_exc()  # without a reply, the caller checks the call itself
        if self._first_thread == threading.get_ident() and not self._warm.is_set():
            try:
                self._hook.warm_up()
            finally:
                self._warm.set()
            self._hook.engine.warm_up()  # no call waits for this

    def _answer_slot(self, slot: Slot) -> None:
        if not (call := slot.call()):
            return
        package, request = call
        if self._runs(package):
            slot.send(self._answer(request))
        else:
            self._retire()

    def _runs(self, package: str) -> bool:
        try:
            return client.version(package) == self._version
        except OSError:
            return False  # it is gone, which the launcher will say

    def _answer_connection(self, connection: socket.socket) -> None:
        if client.peer(connection)[1] != os.geteuid():
            return
        connection.settimeout(client.SECONDS_BEFORE_TOOL)
        version, kind, body = cast(tuple[str, str, Any], client.receive(connection))
        if kind == "status":
            connection.sendall(marshal.dumps(self._status(version)))
        elif kind == "check":
            connection.sendall(marshal.dumps(checking.answer(body) if version == self._version else None))
        elif kind == "stop":
            connection.detach()  # stays open until this process ends, which the caller waits for
            self._retire()
        elif version != self._version:
            self._retire()
            connection.sendall(marshal.dumps(None))
        else:
            connection.sendall(marshal.dumps(self._answer(body)))

    def _answer(self, request: client.Request) -> bytes:
        """Calls that race the first one wait for it, or each would load the rules anew."""
        self._last_call = time.monotonic()
        if self._first_call.acquire(blocking=False):
            self._first_thread = threading.get_ident()
        else:
            self._warm.wait(_WARM_UP_SECONDS)
        return self._hook.answer(request)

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
