"""Changes one agent's settings file, for the user or for a project."""

import os
import shutil
import stat
from pathlib import Path

from msgspec import Struct

from handrail.folders import Folders
from handrail.hosts.host import Host
from handrail.hosts.settings_files import SettingsError, read_text
from handrail.installation import ledger, repository
from handrail.installation.atomic import write_atomically
from handrail.installation.entries import with_entries, without_entries


class Change(Struct, frozen=True):
    file: Path
    changed: bool
    backup: Path | None = None


def is_found(host: Host, folders: Folders) -> bool:
    return bool(shutil.which(host.name)) or host.user_folder(folders.home, os.environ).is_dir()


def settings_file(host: Host, folders: Folders, project: Path | None) -> Path:
    if project is None or project == folders.home.resolve():
        return host.user_file(folders.home, os.environ)
    return host.project_file(project)


def add_hook(host: Host, folders: Folders, project: Path | None) -> Change:
    file = settings_file(host, folders, project)
    in_project = file != settings_file(host, folders, None)
    shared = in_project and (host.project_file_is_shared or repository.is_tracked(file))
    known = ledger.look_up(folders, file)
    created = known.created if known else not os.path.lexists(file)
    old = read_text(file)
    new = with_entries(old, file, host, folders, shared)
    change = save(file, new, in_project) if new != old else Change(file, changed=False)
    if in_project and not shared:
        repository.exclude(file)
    ledger.record(folders, file, ledger.Hooked(host.name, created))
    return change


def remove_hook(host: Host, folders: Folders, project: Path | None) -> Change:
    file = settings_file(host, folders, project)
    old = read_text(file)
    new = without_entries(old, file, host)
    known = ledger.look_up(folders, file)
    ledger.record(folders, file, None)  # first, or a running session would refuse the change
    if new == old:
        return Change(file, changed=False)
    if known and known.created and new.strip() == "{}" and not file.is_symlink():
        file.unlink()
        if not any(file.parent.iterdir()) and not file.parent.is_symlink():
            file.parent.rmdir()
        return Change(file, changed=True)
    try:
        return save(file, new, in_project=file != settings_file(host, folders, None))
    except (SettingsError, OSError):
        ledger.record(folders, file, known)
        raise


def save(file: Path, text: str, in_project: bool, *, back_up: bool = True) -> Change:
    if not file.exists():
        write_atomically(file, text.encode(), 0o644 if in_project else 0o600)
        return Change(file, changed=True)
    if not os.access(file, os.W_OK):
        raise SettingsError(f"{file} is read-only")
    mode = stat.S_IMODE(file.stat().st_mode)
    if not back_up:
        write_atomically(file, text.encode(), mode)
        return Change(file, changed=True)
    backup = file.with_name(f"{file.name}.handrail.bak")
    if backup.is_symlink():  # a cloned project could point it at any file
        backup.unlink()
    write_atomically(backup, file.read_bytes(), mode)
    if in_project:
        repository.exclude(backup)
    write_atomically(file, text.encode(), mode)
    return Change(file, changed=True, backup=backup)
