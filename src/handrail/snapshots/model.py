"""What a snapshot holds. These records are stored, so a change to them needs a migration."""

import os
import stat

from msgspec import Struct

CHUNK_BYTES = 1024 * 1024
MEGABYTE = 1_000_000


class Entry(Struct, frozen=True, array_like=True):
    """A file, symlink or folder. No folder above it was a symlink."""

    raw_path: bytes  # a name need not be valid Unicode
    mode: int  # with its kind, as `stat` gives it
    size: int
    chunks: tuple[bytes, ...] = ()  # digests of a file's content, or of a symlink's target
    is_guess: bool = False  # the call may have spared it, so it only comes back if it is gone

    @property
    def path(self) -> str:
        return os.fsdecode(self.raw_path)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


class Tip(Struct, frozen=True, array_like=True):
    """A branch or a stash."""

    repository: bytes
    name: bytes  # a branch's, or a stash's message
    commit: str
    is_stash: bool = False
    pack: tuple[bytes, ...] = ()  # digests of a git pack of the objects that nothing else keeps


class Contents(Struct, frozen=True):
    entries: tuple[Entry, ...] = ()  # sorted, so a folder comes before what is in it
    tips: tuple[Tip, ...] = ()

    def digests(self) -> set[bytes]:
        lists = [*(entry.chunks for entry in self.entries), *(tip.pack for tip in self.tips)]
        return {digest for digests in lists for digest in digests}


class Label(Struct, frozen=True, kw_only=True):
    """All that a listing shows. It never holds the command, which may hold a secret."""

    project: bytes
    folder: bytes  # the innermost that holds all of it
    cause: str  # "delete", "overwrite", "git", or "undo" with an id
    files: int
    size: int
    tips: int = 0
    left_out: int = 0  # could not be saved, and the user was told so
    left_to_git: bool = False  # committed files went too, but were too many to copy


class Snapshot(Struct, frozen=True):
    id: int
    time: float
    was_restored: bool
    label: Label


def readable_size(size: int) -> str:
    if size < 1000:
        return f"{size} byte{'s' * (size != 1)}"
    return f"{size / MEGABYTE:,.1f} MB" if size >= MEGABYTE else f"{size / 1000:.1f} KB"
