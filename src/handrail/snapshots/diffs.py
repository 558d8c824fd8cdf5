"""What restoring a snapshot would change, as a unified diff."""

import difflib
import stat
from collections.abc import Callable, Iterable, Iterator

from handrail.snapshots import tips
from handrail.snapshots.model import MEGABYTE, Entry
from handrail.snapshots.restoring import Restoration, present_at
from handrail.snapshots.saving import chunks_of

_MAX_SHOWN_BYTES = MEGABYTE // 4  # difflib's time grows with the square


def diff(restoration: Restoration, shown: Callable[[str], str]) -> Iterator[str]:
    """Lines without their ends. `shown` gives the name to print for a path."""
    for tip in restoration.missing_tips():
        yield f"restore {tips.describe(tip)}"
    for saved in restoration.changes():
        present, name = present_at(saved), shown(saved.path)
        if present and present.mode != saved.mode:
            yield f"mode {stat.filemode(present.mode)} to {stat.filemode(saved.mode)}: {name}"
        if saved.is_folder:
            yield from [f"new folder: {name}"] * (not present)
            continue
        old = _lines(present, chunks_of(present)) if present else []
        new = _lines(saved, restoration.vault.chunks(saved.chunks))
        if old is None or new is None:
            yield f"binary or large file, {present.size if present else 0:,} to {saved.size:,} bytes: {name}"
        elif not present and not new:
            yield f"new empty file: {name}"
        else:
            yield from difflib.unified_diff(old, new, name if present else "/dev/null", name, lineterm="")


def _lines(entry: Entry, chunks: Iterable[bytes]) -> list[str] | None:
    if entry.size > _MAX_SHOWN_BYTES or b"\0" in (content := b"".join(chunks)):
        return None
    text = content.decode(errors="backslashreplace")
    if stat.S_ISLNK(entry.mode):
        return [f"symlink to {text}"]
    *lines, rest = text.split("\n")
    return [*lines, f"{rest} (no newline at the end)"] if rest else lines
