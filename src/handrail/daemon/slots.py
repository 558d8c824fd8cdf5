"""The daemon's end of the shell relay in installation/launcher.sh, which cannot use a socket.

A slot is a pair of FIFOs that the daemon holds open, so its death shows at once. A caller claims one
by creating a file beside it. Names are random and serve one call, so no reply can reach another call.

    NAME.call        NUL after each of: format, package, pid, parent pid, host, moment, mode,
                     payload, working folder, variables
    NAME.call.reply  the pid and the length of the reply on one line, then the reply on another
    NAME.call.claim  empty
"""

import os
import select
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from handrail import client
from handrail.daemon import exports

FORMAT = "1"  # a launcher may be older than the package
MAX_RELAYED_BYTES = 256 * 1024  # beside the check of a larger payload, Python's start is nothing

_FREE_SLOTS = 32
_FIELDS = 10
_BUFFER = memoryview(bytearray(1 << 16))  # a fresh one for each read would fragment the heap


class Slot:
    def __init__(self, folder: Path, daemon: str) -> None:
        self.name = f"{daemon}-{os.urandom(6).hex()}.call"
        self.was_claimed = False
        self._path = f"{folder}/{self.name}"
        self._received = self._caller = b""
        self._descriptors: list[int] = []
        try:
            # Callers find a slot by its last name, and must find it open.
            for path in (f"{self._path}.reply", f"{self._path}.new"):
                os.mkfifo(path, 0o600)
                self._descriptors.append(os.open(path, os.O_RDWR | os.O_NONBLOCK))
            os.rename(f"{self._path}.new", self._path)
        except OSError:
            self.close()
            raise

    def fileno(self) -> int:
        return self._descriptors[1]

    def receive(self) -> bool:
        """Takes what has arrived, and says whether the call is complete."""
        with suppress(BlockingIOError):
            self._received += _BUFFER[: os.readv(self.fileno(), [_BUFFER])]
        return self._received.count(b"\0") >= _FIELDS

    def call(self) -> tuple[str, client.Request] | None:
        """The package that the launcher names, and its request. None if it cannot be read."""
        form, *fields = self._received.split(b"\0")[:-1]
        if form != FORMAT.encode() or len(fields) != _FIELDS - 1:
            return None
        package, self._caller, parent, host, moment, mode, payload, cwd, listing = fields
        if (environment := exports.parse(listing)) is None:
            return None
        cwd = cwd.removesuffix(b"\n") if cwd.startswith(b"/") else b"/"
        request = (host.decode(), moment.decode(), mode == b"preview", int(parent), cwd, environment, payload)
        return os.fsdecode(package), request

    def send(self, reply: bytes) -> None:
        """The reply is empty, or one line."""
        descriptor = self._descriptors[0]
        rest = memoryview(b"%b %d\n%b" % (self._caller, len(reply.rstrip(b"\n")), reply))
        while rest := rest[os.write(descriptor, rest) :]:
            if not select.select([], [descriptor], [], client.SECONDS_BEFORE_TOOL)[1]:
                raise TimeoutError

    def close(self) -> None:
        for suffix in ("", ".reply", ".claim"):
            with suppress(OSError):
                os.unlink(self._path + suffix)
        while self._descriptors:
            os.close(self._descriptors.pop())


class Slots:
    """Those whose call is not complete yet. For the main thread alone."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._daemon = os.urandom(4).hex()  # tells a client that waited in vain whose slot it had
        self.waiting: list[Slot] = []

    def completed(self, ready: Iterable[object]) -> Iterator[Slot]:
        for slot in ready:
            if isinstance(slot, Slot) and slot.receive():
                self.waiting.remove(slot)
                yield slot

    def refill(self) -> None:
        with suppress(OSError):  # on a full or read-only disk, calls take the socket
            while len(self.waiting) < _FREE_SLOTS:
                self.waiting.append(Slot(self._folder, self._daemon))

    def sweep(self) -> None:
        """Clears away what killed callers and daemons left. A caller that was only slow takes the socket."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            files = set(os.listdir(self._folder))
            for slot in list(self.waiting):
                if slot.was_claimed or not {slot.name, f"{slot.name}.reply"} <= files:
                    self.waiting.remove(slot)
                    slot.close()
                slot.was_claimed = f"{slot.name}.claim" in files
            ours = {slot.name for slot in self.waiting}
            for name in sorted(files):  # a claim outlasts its slot
                if name.removesuffix(".reply").removesuffix(".claim") not in ours:
                    (self._folder / name).unlink(missing_ok=True)
        self.refill()

    def close(self) -> None:
        while self.waiting:
            self.waiting.pop().close()
        with suppress(OSError):
            self._folder.rmdir()
