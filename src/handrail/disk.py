"""Looks at files that an agent names. They may be missing, huge, FIFOs or devices."""

import os
import stat
from collections.abc import Iterator

MAX_FILE_BYTES = 1024 * 1024


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> str | None:
    """The text of a regular file of at most `limit` bytes, else None."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return None
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(limit)
    except (OSError, ValueError):
        return None


def lineage(path: str) -> Iterator[str]:
    """The path, then each folder above it, short of the root."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it. Both are normalised already."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")
