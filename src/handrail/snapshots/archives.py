"""The files that unpacking an archive would replace."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from handrail.effects.model import Run
from handrail.effects.paths import is_on_disk
from handrail.limits import Deadline
from handrail.snapshots.model import MEGABYTE

_MAX_BYTES = 20 * MEGABYTE  # a tar file has no index, so listing it means unpacking it
_MAX_MEMBERS = 5000
_MAX_WORDS = 20


def replaced_by(run: Run, folder: str, deadline: Deadline) -> Iterator[str]:
    """Going by the archives that the command names."""
    if not os.path.isdir(folder):
        return
    for word in run.words[1:_MAX_WORDS]:
        file = os.path.join(run.folder, word.removeprefix("--file="))
        if is_on_disk(file) and os.path.isfile(file) and os.path.getsize(file) <= _MAX_BYTES:
            for name in islice(_members(file), _MAX_MEMBERS):
                deadline.check()
                yield os.path.normpath(f"{folder}/{name}")


def _members(file: str) -> Iterator[str]:
    import lzma
    import tarfile
    import zipfile

    with suppress(
        OSError, EOFError, ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError
    ):
        if tarfile.is_tarfile(file):
            with tarfile.open(file) as tar:
                for member in tar:
                    if member.offset_data + member.size > 5 * _MAX_BYTES:
                        return
                    yield member.name
        else:
            with zipfile.ZipFile(file) as archive:
                yield from archive.namelist()
