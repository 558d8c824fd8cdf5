"""Tells from one `stat` whether a file may have changed."""

import os
import time

Stamp = tuple[int, ...]

MISSING: Stamp = ()

# File times move in steps, so a second write may leave a young stamp as it is.
_SECOND_NS = 1_000_000_000
_FINE_STEP_NS = 50_000_000
_COARSE_STEP_NS = 2 * _SECOND_NS


def stamp(path: str) -> Stamp | None:
    """Equal stamps mean equal content. None means that only reading the file can tell."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return MISSING
    except (OSError, ValueError):
        return None
    step = _FINE_STEP_NS if status.st_ctime_ns % _SECOND_NS else _COARSE_STEP_NS
    if abs(time.time_ns() - status.st_ctime_ns) < step:
        return None
    return (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
