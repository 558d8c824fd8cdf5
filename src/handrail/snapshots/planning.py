"""Chooses what to save for one call. It only looks, so a preview can use it too."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from handrail.disk import lineage
from handrail.effects.model import Delete, Effect, GitDiscard, Run
from handrail.guards.context import Context, count
from handrail.guards.deletes import fits
from handrail.guards.unsaved import is_git_store, is_marked_as_output, is_output, unsaved_among
from handrail.limits import UncheckedError
from handrail.projects import working_tree
from handrail.rules.paths import matches, special_paths
from handrail.snapshots import tips
from handrail.snapshots.model import MEGABYTE, Entry, readable_size
from handrail.snapshots.targets import Care, targets_of

MAX_FILES = 20_000
# Files that git or a build could give back are saved with the rest while they are few, so that a
# folder comes back whole.
_MAX_COMPANIONS = 2000
_MAX_COMPANION_BYTES = 20 * MEGABYTE


class Plan:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.cause = ""
        self.entries: dict[str, Entry] = {}
        self.tips: list[tips.Doomed] = []
        self.insisted: set[str] = set()  # the paths whose loss is worth a question
        self.left_out = 0
        self.left_to_git = False
        self.shortfall = ""  # what would be lost for good, and why
        self._room = int(context.settings.snapshots.max_mb * MEGABYTE)

    @property
    def is_empty(self) -> bool:
        return not self.entries and not self.tips

    def describe_loss(self, paths: Iterable[str], why: str) -> str:
        files = [self.entries[path] for path in paths]
        size = readable_size(sum(file.size for file in files))
        return f"{count(len(files), 'file')}, {size}: {why}" if files else ""

    def cover(self, effects: Sequence[Effect]) -> None:
        groups: dict[Care, set[str]] = {}
        try:
            self._aim(effects, groups)
            for care in sorted(groups, key=lambda care: (not care.insists, care.is_guess)):
                self._add_unsaved(groups[care], care)
        except UncheckedError:
            if not groups or any(care.insists for care in groups):
                self.shortfall = f"at least {count(len(self.entries), 'file')}: too many to copy in time"
            self.left_out += 1
            self._fit()
            return
        self._fit()
        with suppress(UncheckedError):
            self._add_companions(groups)

    def _aim(self, effects: Sequence[Effect], groups: dict[Care, set[str]]) -> None:
        runs: list[Run] = []
        for effect in dict.fromkeys(effects):
            if isinstance(effect, Run):
                runs += [effect] * bool(effect.words)
                continue
            is_waived = bool(runs) and runs[-1].words[0] in self.context.settings.commands.harmless
            for path, care in targets_of(effect, runs, self.context):
                groups.setdefault(replace(care, insists=care.insists and not is_waived), set()).add(path)
                self.cause = self.cause or _cause(effect)
                self.context.deadline.check()
            if isinstance(effect, GitDiscard):
                self._add_tips(effect)

    def _add_tips(self, effect: GitDiscard) -> None:
        for doomed in tips.doomed_by(effect, self.context):
            self.cause = self.cause or "git"
            if doomed.size > self._room:
                self.left_out += 1
                self.shortfall = f"commits of {readable_size(doomed.size)}: {self._over_the_limit()}"
            elif doomed not in self.tips:
                self._room -= doomed.size
                self.tips.append(doomed)

    def _add_unsaved(self, paths: set[str], care: Care) -> None:
        for found in unsaved_among(paths, self.context, care.ignored_too):
            target = _target_of(found, paths)
            if care.pattern and not fits(found.removeprefix(target), care.pattern):
                continue
            if care.pattern and not care.is_deleted and not os.path.isfile(found):
                continue
            for entry in self._walk(found, everything=is_git_store(found)):
                if entry.path not in self.entries:
                    self.entries[entry.path] = replace(entry, is_guess=_is_guess(entry.path, target, care))
                    self.insisted.update([entry.path] * (care.insists and stat.S_ISREG(entry.mode)))
                if len(self.entries) > MAX_FILES:
                    raise UncheckedError
            self._add_folders(found, target, care)

    def _add_folders(self, path: str, target: str, care: Care) -> None:
        """Those between the target and the path, for their modes."""
        for folder in lineage(os.path.dirname(path)) if care.is_deleted and not care.pattern else ():
            if len(folder) < len(target) + care.keeps_hidden or folder in self.entries:
                break
            if entry := entry_at(folder):
                self.entries[folder] = replace(entry, is_guess=_is_guess(folder, target, care))

    def _fit(self) -> None:
        """Of too much, the smallest files are saved."""
        too_large = []
        for path, entry in sorted(self.entries.items(), key=lambda item: item[1].size):
            if entry.size > self._room:
                too_large.append(path)
            else:
                self._room -= entry.size
        lost = self.describe_loss(self.insisted.intersection(too_large), self._over_the_limit())
        self.shortfall = self.shortfall or lost
        self.left_out += len(too_large)
        self.insisted.difference_update(too_large)
        for path in too_large:
            del self.entries[path]

    def _over_the_limit(self) -> str:
        return f"over the limit of {self.context.settings.snapshots.max_mb:g} MB"

    def _add_companions(self, groups: dict[Care, set[str]]) -> None:
        holders = {folder for path in self.entries for folder in lineage(path)}
        files_left, bytes_left = _MAX_COMPANIONS, min(self._room, _MAX_COMPANION_BYTES)
        for care, paths in groups.items():
            for target in sorted(paths) if care.is_deleted and not care.is_guess else ():
                if target not in holders and (care.pattern or not self._may_be_handmade(target)):
                    continue
                found: dict[str, Entry] = {}
                for entry in self._companions(target, care):
                    found[entry.path] = entry
                    files_left, bytes_left = files_left - 1, bytes_left - entry.size
                    if files_left < 0 or bytes_left < 0:
                        self.left_to_git = True
                        return
                self.entries |= found

    def _companions(self, target: str, care: Care) -> Iterator[Entry]:
        for entry in self._walk(target, everything=False, with_history=not care.pattern):
            path = entry.path
            if path in self.entries or (path == target and (care.pattern or care.keeps_hidden)):
                continue
            if not care.pattern or fits(path.removeprefix(target), care.pattern):
                yield replace(entry, is_guess=_is_guess(path, target, care))

    def _may_be_handmade(self, path: str) -> bool:
        """Though git reports nothing unsaved in it: it sees no empty folders, and names can mislead."""
        if not is_output(path):
            return all(entry.is_folder for entry in self._walk(path, everything=True))
        if not matches("/" + os.path.basename(path), special_paths().perhaps_written_by_hand):
            return False
        tree = working_tree(os.path.dirname(path))
        return not tree or not self.context.repository(tree).ignores(path)

    def _walk(self, path: str, *, everything: bool, with_history: bool = True) -> Iterator[Entry]:
        self.context.deadline.check()
        if not (entry := entry_at(path)):
            return
        yield entry
        with suppress(OSError):
            for name in os.listdir(path) if entry.is_folder else ():
                child = f"{path}/{name}"
                if name == ".git":
                    yield from self._walk(child, everything=True) if with_history else ()
                elif everything or not _is_surely_output(child):
                    yield from self._walk(child, everything=everything, with_history=with_history)


def entry_at(path: str) -> Entry | None:
    """Without its content. None for what is missing, and for devices, sockets and FIFOs."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
        return None
    return Entry(os.fsencode(path), status.st_mode, 0 if stat.S_ISDIR(status.st_mode) else status.st_size)


def _is_surely_output(path: str) -> bool:
    return matches("/" + os.path.basename(path), special_paths().rebuildable) or is_marked_as_output(path)


def _target_of(path: str, targets: set[str]) -> str:
    return next((above for above in lineage(path) if above in targets), path)


def _is_guess(path: str, target: str, care: Care) -> bool:
    below = path.removeprefix(target)
    # A pattern does not say how deep the call goes, or what it leaves out.
    is_deep_match = bool(care.pattern) and care.is_deleted and below.count("/") > 1
    return care.is_guess or is_deep_match or (care.keeps_hidden and below.startswith("/."))


def _cause(effect: Effect) -> str:
    if isinstance(effect, GitDiscard):
        return "git"
    return "delete" if isinstance(effect, Delete) else "overwrite"
