"""The access token for a hub. It is looked for only when a download needs it, and kept only in memory."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

COMMAND_SECONDS = 30
SECRETS_FILE = Path("/run/secrets/hf-token-scan-injection")


class TokenError(Exception):
    """The message never holds a token."""


class TokenSources:
    def __init__(self, value: str, command: str, file: str, warn: Callable[[str], None]) -> None:
        self._value = value.strip()
        self._command = command.strip()
        self._file = file
        self._warn = warn

    @cached_property
    def token(self) -> str | None:
        """From the first source that is set. None leaves the hub's client to use a saved login, if any."""
        try:
            token = self._value or (_printed_by(self._command) if self._command else self._in_file())
            if not (token.isascii() and token.isprintable()) or " " in token:
                raise TokenError("the token is not a single word")
        except TokenError as error:
            self._warn(f"{error}. Trying without it.")
            return None
        return token or None

    def _in_file(self) -> str:
        if self._file:
            try:
                return _read(Path(os.path.expanduser(self._file)))
            except OSError as error:
                self._warn(f"the token file {self._file} cannot be read: {error.strerror}.")
        with suppress(OSError):
            return _read(SECRETS_FILE)
        return ""


def _read(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace").strip()


def _printed_by(command: str) -> str:
    with tempfile.TemporaryFile() as errors:
        reader, writer = os.pipe()
        with open(reader, "rb", buffering=0) as output:
            with open(writer, "wb") as sink:
                process = subprocess.Popen(
                    ["/bin/sh", "-c", command],
                    stdin=subprocess.DEVNULL,
                    stdout=sink,
                    stderr=errors,
                    start_new_session=True,
                )
            fault = _wait_for(process)
            os.set_blocking(reader, False)  # a child that has left the group may hold the pipe open
            token = (output.read(65_536) or b"").decode(errors="replace").strip()
        if token and not fault:
            return token
        errors.seek(0)
        last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    detail = (last_line.replace(token, "[hidden]") if token else last_line)[:200]
    raise TokenError(f"the token command {fault or 'printed nothing'}" + f" ({detail})" * bool(detail))


def _wait_for(process: subprocess.Popen[bytes]) -> str:
    """Ends whatever the command has left running, and says what went wrong."""
    try:
        return f"exited with {status}" if (status := process.wait(COMMAND_SECONDS)) else ""
    except subprocess.TimeoutExpired:
        return f"did not finish in {COMMAND_SECONDS} seconds"
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
