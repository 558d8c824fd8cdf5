"""Puts a snapshot back. What stands in its way is saved first."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from handrail.disk import is_within, lineage
from handrail.git import Repository
from handrail.limits import Deadline
from handrail.snapshots import tips
from handrail.snapshots.model import Contents, Entry, Label, Snapshot, Tip
from handrail.snapshots.planning import entry_at
from handrail.snapshots.saving import chunks_of, label_for
from handrail.snapshots.vault import Keep, Vault, digest_of
from handrail.store import StoreError

_GIT_SECONDS = 600
_FILES_PER_READ = 200


class Outcome(Struct):
    restored: list[Entry] = field(default_factory=list)
    replaced: set[str] = field(default_factory=set)  # those of their paths at which something else stood
    tips: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by path or tip: why
    saved_as: int = 0  # the snapshot of what was replaced


class Restoration:
    """With `only`, just the files under those paths, even ones that the call may have spared."""

    def __init__(self, vault: Vault, snapshot: Snapshot, home: str, only: Sequence[str] = ()) -> None:
        self.vault = vault
        self.snapshot = snapshot
        self._home = home
        contents = vault.contents(snapshot.id)
        self._tips = () if only else contents.tips
        self._entries = [
            replace(entry, is_guess=entry.is_guess and not only)
            for entry in contents.entries
            if not only or any(is_within(entry.path, path) for path in only)
        ]

    @property
    def is_empty(self) -> bool:
        return not self._entries and not self._tips

    def missing_tips(self) -> list[Tip]:
        return [tip for tip in self._tips if not tips.is_in_place(tip, self._repository(tip))]

    def changes(self) -> list[Entry]:
        """The entries that differ from the disk."""
        changed = []
        spared: set[str] = set()
        for entry in self._entries:
            if entry.is_guess and (os.path.lexists(entry.path) or os.path.dirname(entry.path) in spared):
                spared.add(entry.path)
            elif not _is_on_disk(entry):
                changed.append(entry)
        return changed

    def run(self) -> Outcome:
        outcome = Outcome()
        for tip in self.missing_tips():  # first, since moving a branch forward changes files
            try:
                packed = b"".join(self.vault.chunks(tip.pack))
                outcome.tips.append(tips.put_back(tip, packed, self._repository(tip)))
            except (OSError, StoreError) as error:
                outcome.failures[tips.describe(tip)] = str(error)
        changes = self.changes()
        outcome.saved_as = self._save_obstacles(changes, outcome)
        for place, entry in enumerate(changes):
            try:
                if place % _FILES_PER_READ == 0:
                    self.vault.read_ahead(changes[place : place + _FILES_PER_READ])
                self._write(entry)
                outcome.restored.append(entry)
            except (OSError, StoreError) as error:
                outcome.failures[entry.path] = getattr(error, "strerror", None) or str(error)
        for folder in reversed([entry for entry in outcome.restored if entry.is_folder]):
            os.chmod(folder.path, stat.S_IMODE(folder.mode))  # last, since it may forbid writing
        with suppress(StoreError):
            self.vault.mark_restored(self.snapshot.id)
        return outcome

    def _save_obstacles(self, changes: list[Entry], outcome: Outcome) -> int:
        """Raises if one cannot be saved, and then no file has been changed."""
        obstacles: list[Entry] = []
        for entry in changes:
            if present := present_at(entry):
                stays = present.is_folder and entry.is_folder
                obstacles += [present] if stays else _with_content(present)
                outcome.replaced.update([entry.path] * (not stays))
        if not obstacles:
            return 0

        def fill(keep: Keep) -> tuple[Label, Contents]:
            contents = Contents(tuple(replace(one, chunks=keep(chunks_of(one))) for one in obstacles))
            project = os.fsdecode(self.snapshot.label.project)
            return label_for(contents, project, f"undo {self.snapshot.id}"), contents

        return self.vault.add(fill, None)

    def _write(self, entry: Entry) -> None:
        path, folder = entry.path, os.path.dirname(entry.path)
        if _is_behind_link(path):
            link = next(above for above in lineage(folder) if os.path.islink(above))
            raise OSError(f"{link} is now a symlink, which is not followed; move it aside and undo again")
        os.makedirs(folder, exist_ok=True)
        is_folder_now = os.path.isdir(path) and not os.path.islink(path)
        if entry.is_folder:
            if not is_folder_now:
                with suppress(FileNotFoundError):
                    os.unlink(path)
                os.mkdir(path, 0o700)
            return
        draft = os.path.join(folder, f".handrail-{os.urandom(6).hex()}")
        try:
            self._make(entry, draft)
            if is_folder_now:
                shutil.rmtree(path)
            os.replace(draft, path)  # replaces a symlink or a hard link, and leaves its other end alone
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)

    def _make(self, entry: Entry, path: str) -> None:
        chunks = self.vault.chunks(entry.chunks)
        if stat.S_ISLNK(entry.mode):
            os.symlink(b"".join(chunks), path)
            return
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fchmod(file.fileno(), stat.S_IMODE(entry.mode))

    def _repository(self, tip: Tip) -> Repository:
        return Repository(os.fsdecode(tip.repository), self._home, Deadline(_GIT_SECONDS))


def present_at(entry: Entry) -> Entry | None:
    """What stands at the entry's own place now."""
    present = entry_at(entry.path)
    return None if present and _is_behind_link(entry.path) else present


def _is_behind_link(path: str) -> bool:
    return os.path.realpath(os.path.dirname(path)) != os.path.dirname(path)


def _is_on_disk(entry: Entry) -> bool:
    present = present_at(entry)
    if present is None or (present.mode, present.size) != (entry.mode, entry.size):
        return False
    try:
        return tuple(map(digest_of, chunks_of(present))) == entry.chunks
    except OSError:
        return False


def _with_content(entry: Entry) -> Iterator[Entry]:
    yield entry
    for name in sorted(os.listdir(entry.path)) if entry.is_folder else ():
        if child := entry_at(f"{entry.path}/{name}"):
            yield from _with_content(child)
