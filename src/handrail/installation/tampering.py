"""Tells whether a change to an agent's settings would leave it without Handrail's hook."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from handrail.folders import Folders
from handrail.hosts import HOSTS, codex
from handrail.hosts.host import Entry, Host
from handrail.hosts.settings_files import SettingsError, lookup, parse, read_text
from handrail.installation import ledger
from handrail.installation.entries import find_entries, flaw, is_intact, missing_events


def settings_harm(file: Path, new_text: str, folders: Folders) -> bool:
    """Whether this settings file would lose, alter or switch off the hook if it held `new_text`.

    Empty text stands for deleting the file.
    """
    try:
        old_text = read_text(file)
    except SettingsError:
        old_text = ""
    for host in _readers(file, folders):
        old, new = (_as_loaded(text, file, host) for text in (old_text, new_text))
        if set(host.off_switches(new)) - set(host.off_switches(old)):
            return True
        if host.hook_wrapper(new) not in (None, host.hook_wrapper(old)):
            return True
        if file.suffix == ".toml":
            if _loses_trust(old, new, file, folders):
                return True
            continue
        (intact, altered), (now_intact, now_altered) = (_entries(s, file, host, folders) for s in (old, new))
        # Hosts run one of two hooks with the same command, so an altered copy can displace the real one.
        if intact - now_intact or now_altered - altered or (altered - now_altered and not now_intact):
            return True
    return False


def is_harmed(file: Path, folders: Folders) -> bool:
    """The same question about a change that has been made already."""
    hooked = ledger.look_up(folders, file)  # `handrail uninstall` takes a file off this list first
    for host in _readers(file, folders):
        settings = {}
        with suppress(SettingsError):
            settings = _as_loaded(read_text(file), file, host)
        if any(host.off_switches(settings)) or (hooked and missing_events(settings, file, host, folders)):
            return True
    return False


def _readers(file: Path, folders: Folders) -> list[Host]:
    """The hosts that may read the file. It may be the target of a link, under any name."""
    if file.suffix == ".toml":
        return [HOSTS["codex"]]
    target = os.path.realpath(file)
    names = [hooked.host for name, hooked in ledger.read(folders).items() if os.path.realpath(name) == target]
    names = names or [file.parent.name.removeprefix(".")]
    return [HOSTS[name] for name in names if name in HOSTS] or list(HOSTS.values())


def _as_loaded(text: str, file: Path, host: Host) -> dict[str, Any]:
    """The settings, without hooks if the host would ignore the file."""
    try:
        settings = parse(text, file, host.allows_comments)
    except SettingsError:
        return {}
    # A flaw counts against the hook only. No off switch is excused by one, as our schemas may be too strict.
    return settings | {"hooks": None} if file.suffix != ".toml" and flaw(text, file, host) else settings


def _entries(settings: dict[str, Any], file: Path, host: Host, folders: Folders) -> tuple[set[str], set[str]]:
    """Handrail's intact entries and its altered ones, in a form that can be compared."""
    intact, altered = set(), set()
    for entry in find_entries(settings, file):
        place = codex.trust_key(entry) if host.trusts_by_position else entry.event
        if is_intact(entry, settings, host, folders):
            intact.add(place)
        else:
            altered.add(f"{place} {sorted(entry.handler.items())}")
    return intact, altered


def _loses_trust(old: dict[str, Any], new: dict[str, Any], config: Path, folders: Folders) -> bool:
    files = {config.with_name(HOSTS["codex"].user_file_name)}
    files |= {Path(name) for name, hooked in ledger.read(folders).items() if hooked.host == "codex"}
    entries: list[Entry] = [entry for file in files for entry in find_entries(lookup(file) or {}, file)]
    return any(
        holds(entry, old) and not holds(entry, new)
        for entry in entries
        for holds in (codex.is_trusted, codex.is_enabled)
    )
