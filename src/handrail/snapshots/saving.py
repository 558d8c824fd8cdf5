"""Copies what a plan names into the vault."""

import os
import stat
from collections.abc import Iterator

from msgspec.structs import replace

from handrail.limits import Deadline, UncheckedError
from handrail.snapshots import tips
from handrail.snapshots.model import CHUNK_BYTES, Contents, Entry, Label
from handrail.snapshots.planning import Plan
from handrail.snapshots.vault import Keep, Vault
from handrail.store import StoreError


class _NothingReadError(Exception):
    pass


def save(plan: Plan, project: str, vault: Vault) -> tuple[int, str]:
    """The snapshot's id, or 0; and what would be lost after all."""
    context = plan.context
    unreadable: set[str] = set()

    def fill(keep: Keep) -> tuple[Label, Contents]:
        entries = []
        for path, entry in sorted(plan.entries.items()):
            try:
                entries.append(replace(entry, chunks=keep(chunks_of(entry, context.deadline))))
            except FileNotFoundError:
                pass
            except OSError:
                unreadable.add(path)
        if not entries and not packs:
            raise _NothingReadError
        packed = (replace(tip, pack=keep(_split(pack))) for tip, pack in packs)
        contents = Contents(tuple(entries), tuple(packed))
        label = label_for(contents, project, plan.cause)
        return replace(
            label, left_out=plan.left_out + len(unreadable), left_to_git=plan.left_to_git
        ), contents

    try:
        packs = [
            (one.tip, tips.pack(one, context.repository(os.fsdecode(one.tip.repository))))
            for one in plan.tips
        ]
        number = vault.add(fill, context.settings.snapshots)
    except _NothingReadError:
        number = 0
    except UncheckedError:
        return 0, _all_lost(plan, "too much to copy in time")
    except (StoreError, OSError):
        return 0, _all_lost(plan, "Handrail's state folder is full, locked or not writable")
    return number, plan.describe_loss(plan.insisted & unreadable, "not readable")


def _all_lost(plan: Plan, why: str) -> str:
    return plan.describe_loss(plan.insisted, why) or (f"commits: {why}" if plan.tips else "")


def label_for(contents: Contents, project: str, cause: str) -> Label:
    files = [entry for entry in contents.entries if not entry.is_folder]
    places = [*(entry.raw_path for entry in contents.entries), *(tip.repository for tip in contents.tips)]
    return Label(
        project=os.fsencode(project),
        folder=os.path.commonpath(places),
        cause=cause,
        files=len(files),
        size=sum(file.size for file in files),
        tips=len(contents.tips),
    )


def chunks_of(entry: Entry, deadline: Deadline | None = None) -> Iterator[bytes]:
    """What is on the disk at the entry's path."""
    if stat.S_ISLNK(entry.mode):
        yield os.readlink(entry.raw_path)
    elif stat.S_ISREG(entry.mode):
        with open(os.open(entry.raw_path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            left = entry.size  # a file that grows meanwhile must not fill the vault
            while left > 0 and (chunk := file.read(min(left, CHUNK_BYTES))):
                left -= len(chunk)
                yield chunk
                if deadline:
                    deadline.check()


def _split(data: bytes) -> Iterator[bytes]:
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
