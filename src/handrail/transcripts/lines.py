"""Reads a log that is still being written."""

import os
import re
import stat
from collections.abc import Iterator
from typing import BinaryIO, Generic, TypeVar

import msgspec

MAX_LINE_BYTES = 48 * 1024 * 1024
_BUFFER_BYTES = 256 * 1024
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")

T = TypeVar("T")


def open_log(path: str) -> BinaryIO:
    """Raises OSError, also for a FIFO or a device."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "it is not a regular file")
    return open(descriptor, "rb", _BUFFER_BYTES)


def batches(log: BinaryIO, size: int = 1024 * 1024) -> Iterator[tuple[list[bytes], int, bytes]]:
    """Whole lines, the offset after them, and an unfinished last line. Only the byte \\n ends a line."""
    lines: list[bytes] = []
    start = offset = log.tell()
    while (line := log.readline(MAX_LINE_BYTES)).endswith(b"\n") or len(line) == MAX_LINE_BYTES:
        lines.append(line)
        offset += len(line)
        if offset - start >= size:
            yield lines, offset, b""
            lines, start = [], offset
    yield lines, offset, line


def whole_lines(log: BinaryIO) -> Iterator[bytes | None]:
    """None stands for a line that is too long to hold."""
    while line := log.readline(MAX_LINE_BYTES):
        if len(line) < MAX_LINE_BYTES or line.endswith(b"\n"):
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = log.readline(_BUFFER_BYTES)
        yield None


class Records(Generic[T]):
    """Decodes lines into one type. Fields that the type lacks are skipped without being built."""

    def __init__(self, kind: type[T]) -> None:
        self._decode = msgspec.json.Decoder(kind).decode

    def decode(self, line: bytes) -> T | None:
        """None for a corrupt line, or one of another shape."""
        try:
            return self._decode(line)
        except (msgspec.ValidationError, RecursionError):
            return None
        except (msgspec.DecodeError, ValueError):
            # Hosts cut text in the middle of an emoji, and an editor may add a byte order mark.
            mended = _SURROGATE.sub(rb"\\ufffd", line).removeprefix(b"\xef\xbb\xbf")
            return None if mended == line else self.decode(mended)
