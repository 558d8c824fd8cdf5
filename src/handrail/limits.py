"""The limits past which a call is refused as unchecked."""

import time

MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
MAX_COMMAND_CHARS = 2 * 1024 * 1024
MAX_EXPANDED_CHARS = 64 * 1024 * 1024  # all that variables, braces and output come to in one call
MAX_NESTING = 100
STACK_BYTES = 32 * 1024 * 1024  # the engine recurses deeply, and macOS gives a thread 512 KB
SECONDS_BEFORE_TOOL = 5.0
SECONDS_AFTER_TOOL = 10.0


class UncheckedError(Exception):
    """A check could not finish. The message is shown, so it holds our own words only."""


class Deadline:
    """The time left for one check. Long loops call `check`; subprocesses get `remaining`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def leaving(self, seconds: float) -> "Deadline":
        """One that ends so much sooner."""
        return Deadline(self.remaining() - seconds)

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise UncheckedError(f"the check took more than {self._seconds:g} seconds")
