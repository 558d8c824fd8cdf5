"""The engine's end of the follower: starts it, nudges it, and keeps its latest totals."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from handrail.client import clean_environment, python_arguments
from handrail.config.settings import Budget
from handrail.events import Event
from handrail.ledger.messages import Nudge, Totals

_WAIT_SECONDS = 2.0
_REST_SECONDS = 20.0  # after a failure or a wait in vain
_QUIET_SECONDS = 0.5  # between nudges about a transcript that has not grown
_LONG_HISTORY_BYTES = 8 * 1024 * 1024  # nobody waits for such a transcript to be read
_MAX_SESSIONS = 500


class Link:
    def __init__(self, home: Path) -> None:
        self.totals = Totals()
        self.trouble = ""
        self._home = str(home)
        self._process: subprocess.Popen[bytes] | None = None
        self._changed = threading.Condition()
        self._number = 0
        self._nudged: dict[str, tuple[int, int, float]] = {}  # by transcript: nudge when it grew, size, time
        self._no_start_before = self._no_wait_before = 0.0

    def nudge(self, event: Event, budget: Budget) -> int:
        """Returns the nudge after whose answer the totals are at most one call behind this session."""
        try:
            size = os.stat(event.transcript).st_size
        except (OSError, ValueError):
            if not budget.has_limit:
                return 0
            size = 0  # other sessions may have reached it
        now = time.monotonic()
        with self._changed:
            grown, known_size, when = self._nudged.get(event.transcript, (0, -1, 0.0))
            if (size != known_size or now - when >= _QUIET_SECONDS) and self._send(event, budget):
                if len(self._nudged) > _MAX_SESSIONS:
                    self._nudged.clear()
                self._nudged[event.transcript] = (grown if size == known_size else self._number, size, now)
                grown = grown or self._number
        is_slow = size >= _LONG_HISTORY_BYTES or self.totals.importing
        return 0 if is_slow else grown

    def _send(self, event: Event, budget: Budget) -> bool:
        if not self._process:
            self._start()
        pricing = Budget(prices=budget.prices, fallback_price=budget.fallback_price, timezone=budget.timezone)
        nudge = Nudge(self._number + 1, event.host, event.session, event.transcript, pricing)
        if self._process and self._process.stdin:
            with suppress(OSError, UnicodeError):  # it has just ended, or is far behind
                os.write(self._process.stdin.fileno(), msgspec.json.encode(nudge) + b"\n")
                self._number = nudge.number
        return self._number == nudge.number

    def wait(self, number: int | None = None) -> None:
        """For the answer to a nudge, by default the latest."""
        wanted = self._number if number is None else number
        if self.totals.answers >= wanted or time.monotonic() < self._no_wait_before:
            return
        with self._changed:
            if not self._changed.wait_for(
                lambda: self.totals.answers >= wanted or not self._process, _WAIT_SECONDS
            ):
                self._no_wait_before = time.monotonic() + _WAIT_SECONDS

    def close(self) -> None:
        """Ends the follower. The end of this process does the same."""
        with self._changed:
            if self._process:
                self._process.terminate()
            self._changed.wait_for(lambda: not self._process, _WAIT_SECONDS)

    def _start(self) -> None:
        if time.monotonic() < self._no_start_before:
            return
        command = [
            sys.executable,
            "-I",
            "-X",
            "utf8",
            *python_arguments("ledger.follower", "main"),
            self._home,
        ]
        pipe, environment = subprocess.PIPE, clean_environment(self._home)
        try:
            process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment, cwd="/"
            )
        except OSError as error:
            self._fail(f"Its reader cannot be started ({error.strerror}).")
            return
        self._process = process
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
        threading.Thread(target=self._listen, args=(process,), daemon=True).start()

    def _listen(self, process: "subprocess.Popen[bytes]") -> None:
        for line in process.stdout or ():
            with self._changed, suppress(msgspec.DecodeError):
                totals = msgspec.json.decode(line, type=Totals)
                if totals.trouble:
                    self._fail(totals.trouble)
                else:
                    self.totals, self.trouble = totals, ""
                self._changed.notify_all()
        with self._changed, process:
            if process.wait() > 0:
                self._fail("Its reader has failed; `handrail costs` shows why.")
            self._process = None
            self._nudged.clear()
            self._changed.notify_all()

    def _fail(self, trouble: str) -> None:
        self.trouble, self._no_start_before = trouble, time.monotonic() + _REST_SECONDS
