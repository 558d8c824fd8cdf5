"""Moves a payload to the daemon and its reply back, starting the daemon if there is none.

It takes every call that the launcher cannot relay itself. It runs under `python -I -S`, and a warm
call imports only built-in modules: `os` and `socket` would cost more than the check.
"""

import _socket
import marshal
import posix
import sys
import time

PACKAGE = __file__.rpartition("/")[0]

# Copies of what folders.py and limits.py say, which are too slow to import. A test compares them.
STATE_FOLDER = ".local/state/handrail"
MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
SECONDS_BEFORE_TOOL = 5.0
SECONDS_AFTER_TOOL = 10.0

# Relative to the state folder, since a socket's path may not be much longer than 100 bytes.
SOCKET_NAME = "daemon.sock"
SLOTS_FOLDER = "relay"
LISTENER_FD = 3
EXIT_UNCHECKED = 2
GRACE_SECONDS = 1.5  # lets the engine report its own deadline first

_LATE = "Handrail's daemon did not answer in time"
_LOCK_SECONDS = 2.0
_ATTEMPTS = 3
_CHUNK = 1 << 16

# host, moment, preview, pid, cwd, environment, payload
Request = tuple[str, str, bool, int, bytes, dict[bytes, bytes], bytes]


class BrokenInstallError(Exception):
    """Handrail's own code cannot be loaded."""


def version(package: str = PACKAGE) -> str:
    """Changes with every installation, even of the same release."""
    return f"{package} {posix.stat(f'{package}/__init__.py').st_mtime_ns}"


def clean_environment(home: str) -> dict[str, str]:
    """All that the engine runs with. The caller's variables are only ever data."""
    system = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin"
    return {"HOME": home, "PATH": f"{system}:{home}/.nix-profile/bin"}


def peer(connection: _socket.socket) -> tuple[int, int]:
    """The process and user at the other end. The process is 0 if it is in another container."""
    if sys.platform == "darwin":
        sol_local, local_peercred, local_peerpid = 0, 1, 2
        credentials = memoryview(connection.getsockopt(sol_local, local_peercred, 76)).cast("I")
        return connection.getsockopt(sol_local, local_peerpid), credentials[1]
    credentials = memoryview(connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)).cast("I")
    return credentials[0], credentials[1]


def receive(connection: _socket.socket) -> object:
    """One message. One that was cut short raises EOFError, so it is never taken for silence."""
    chunks = []
    while chunk := connection.recv(_CHUNK):
        chunks.append(chunk)
    return marshal.loads(b"".join(chunks))


def exchange(
    connection: _socket.socket, kind: str, body: tuple[object, ...] | None, seconds: float
) -> object:
    connection.settimeout(seconds)
    connection.sendall(marshal.dumps((version(), kind, body)))  # type: ignore[arg-type]
    connection.shutdown(_socket.SHUT_WR)
    return receive(connection)


def connect(home: str) -> _socket.socket | None:
    """A connection to this user's daemon, if one is running. Changes the working folder."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(_LOCK_SECONDS)
    try:
        posix.chdir(f"{home}/{STATE_FOLDER}")
        connection.connect(SOCKET_NAME)
        if peer(connection)[1] == posix.geteuid():
            return connection
    except (FileNotFoundError, ConnectionRefusedError):
        pass
    connection.close()
    return None


def start(home: str, *options: str) -> _socket.socket:
    """Start the daemon unless a racing client did, and connect to it."""
    import fcntl
    import os

    os.umask(0o077)
    os.makedirs(f"{home}/{STATE_FOLDER}", exist_ok=True)
    os.chdir(f"{home}/{STATE_FOLDER}")
    give_up = time.monotonic() + _LOCK_SECONDS
    with open("daemon.lock", "a+b", buffering=0) as lock:
        while not (connection := connect(home)):
            if time.monotonic() > give_up:
                raise ConnectionError("the daemon could not be started")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.01)
            else:
                return connect(home) or _spawn(home, options)
    return connection


def _spawn(home: str, options: tuple[str, ...]) -> _socket.socket:
    """The socket listens before the daemon has loaded, so callers queue instead of polling."""
    import os

    if os.path.lexists(SOCKET_NAME):
        os.unlink(SOCKET_NAME)
    listening, announce = os.pipe()
    if os.fork() == 0:
        try:
            _become_daemon(home, options)
        finally:
            os._exit(1)
    os.close(announce)
    os.read(listening, 1)  # returns when the child closes its end
    os.close(listening)
    if not (connection := connect(home)):
        raise ConnectionError("the daemon could not be started")
    return connection


def _become_daemon(home: str, options: tuple[str, ...]) -> None:
    import os

    os.setsid()
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    listener.bind(SOCKET_NAME)
    listener.listen(1024)  # here, not in the parent: clients are told the pid of whoever called this
    # Hosts wait for every process that holds one of the hook's streams.
    nothing = os.open(os.devnull, os.O_RDWR)
    log = os.open("daemon.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK, 0o600)
    for target, source in enumerate((nothing, nothing, log, listener.fileno())):
        os.dup2(source, target)
    os.closerange(LISTENER_FD + 1, 4096)
    os.chdir("/")
    command = [sys.executable, "-I", "-X", "utf8", *python_arguments("daemon.server", "main"), version()]
    one_heap = {"MALLOC_ARENA_MAX": "1"}  # with a heap for each thread, glibc's memory creeps up
    os.execve(sys.executable, [*command, *options], clean_environment(home) | one_heap)


def python_arguments(module: str, function: str) -> list[str]:
    """Make Python call a function of this very copy of Handrail with the arguments that follow."""
    code = f"import sys; sys.path.append(sys.argv[1]); from handrail.{module} import {function} as run"
    return ["-c", f"{code}; run(*sys.argv[2:])", PACKAGE.rpartition("/")[0]]


def _ask_daemon(home: str, request: Request, deadline: float) -> bytes | None:
    """The reply, or None if no daemon can be had. Raises TimeoutError if it does not answer."""
    for _ in range(_ATTEMPTS):
        try:
            connection = connect(home) or start(home)
            pid, _user = peer(connection)
        except OSError:
            return None
        try:
            reply = exchange(connection, "call", request, max(deadline - time.monotonic(), 0.01))
        except TimeoutError:
            abandon(pid)
            raise
        except (OSError, EOFError, ValueError):
            continue  # it died in mid-call
        finally:
            connection.close()
        if isinstance(reply, bytes):  # a daemon of another version makes way instead
            return reply
    return None


def abandon(pid: int) -> None:
    """End a daemon that is stuck, so that the next call gets a new one."""
    import contextlib
    import shutil
    import signal

    # Its files go first: its other callers start a successor the moment that it dies.
    shutil.rmtree(SLOTS_FOLDER, ignore_errors=True)
    with contextlib.suppress(OSError):
        posix.unlink(SOCKET_NAME)
    with contextlib.suppress(OSError):
        if pid:
            posix.killpg(pid, signal.SIGKILL)  # its helpers may be stuck too


def _abandon_owner(home: str, slot: str) -> None:
    """End the daemon for which the launcher waited in vain, unless another has taken its place."""
    import contextlib

    with contextlib.suppress(OSError):
        connection = connect(home)
        daemon = slot.partition("-")[0]
        if connection and any(name.startswith(daemon) for name in posix.listdir(SLOTS_FOLDER)):
            abandon(peer(connection)[0])


def _answer_here(home: str, request: Request, seconds: float, failure: str = "") -> bytes:
    import os
    import site

    os.environ.clear()
    os.environ.update(clean_environment(home))
    if sys.flags.no_site:
        site.main()
    try:
        from handrail.hook import load

        hook = load(home)
    except Exception as error:
        raise BrokenInstallError from error
    return hook.answer_alone(request, seconds, failure)


def _read_payload() -> bytes:
    chunks, size = [], 0
    while chunk := posix.read(0, _CHUNK):
        if size <= MAX_PAYLOAD_BYTES:  # the rest is drained, or the host would see a broken pipe
            chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def _answer(
    home: str, host: str, moment: str, preview: bool, late_slot: str, flags: dict[bytes, bytes] | None
) -> bytes:
    payload = _read_payload()
    try:
        cwd = posix.getcwdb()
    except OSError:
        cwd = b"/"
    request = (host, moment, preview, posix.getppid(), cwd, posix.environ | (flags or {}), payload)
    after_tool = moment in ("after-tool", "failed-tool") if moment else b'"tool_response"' in payload
    seconds = (SECONDS_AFTER_TOOL if after_tool else SECONDS_BEFORE_TOOL) + GRACE_SECONDS
    if late_slot:
        _abandon_owner(home, late_slot)
        return _answer_here(home, request, seconds, _LATE)
    deadline = time.monotonic() + seconds
    try:
        reply = _ask_daemon(home, request, deadline)
    except TimeoutError:
        return _answer_here(home, request, seconds, _LATE)
    if reply is None:
        return _answer_here(home, request, max(deadline - time.monotonic(), GRACE_SECONDS))
    return reply


def relay(
    home: str,
    host: str = "",
    moment: str = "",
    mode: str = "",
    late_slot: str = "",
    flags: dict[bytes, bytes] | None = None,
) -> None:
    """Answer the payload on standard input, and exit. Launchers of every release give these arguments.

    The self-test's mode is "preview". A late slot is one on which the launcher has waited out the deadline.
    """
    try:
        reply = memoryview(_answer(home, host, moment, mode == "preview", late_slot, flags))
        while reply:
            reply = reply[posix.write(1, reply) :]
    except BrokenInstallError:
        raise
    except Exception as error:
        posix.write(2, f"Handrail could not check this call ({type(error).__name__}).\n".encode())
        posix._exit(EXIT_UNCHECKED)
    posix._exit(0)  # skips the interpreter's clean-up, which takes a millisecond


def relay_for_user(host: str, flags: dict[bytes, bytes] | None = None) -> None:
    """For `handrail hook`, which has no launcher to name the home."""
    import os

    try:
        relay(os.path.abspath(os.path.expanduser("~")), host, flags=flags)
    except BrokenInstallError:
        print('{"systemMessage":"Handrail is half installed: nothing is guarded. Install it again."}')
