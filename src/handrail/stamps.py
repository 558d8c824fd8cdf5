"""Tells from one `stat` whether a file may have changed."""

import os
import time

Stamp = tuple[int, ...]

MISSING: Stamp = ()

# File systems round their times, some to two seconds, so a second write may leave a young stamp as it is.
_SETTLED_AFTER_NS = 2_000_000_000


def stamp(path: str) -> Stamp | None:
    """Equal stamps mean equal content. None means that only reading the file can tell."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return MISSING
    except (OSError, ValueError):
        return None
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_AFTER_NS:
        return None
    return (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
