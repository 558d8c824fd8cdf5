"""Whether each agent would really run Handrail's hook."""

import os
from pathlib import Path

from msgspec import Struct

from handrail.folders import Folders
from handrail.hosts import HOSTS
from handrail.hosts.host import Entry, Host
from handrail.hosts.settings_files import SettingsError, parse, read_text
from handrail.installation import ledger
from handrail.installation.entries import find_entries, flaw, missing_events
from handrail.installation.hooking import is_found, settings_file
from handrail.installation.self_test import SelfTestError, self_test
from handrail.policy.sources import Sources
from handrail.projects import project_root, working_tree
from handrail.store import ForgivingStore, Store, StoreError


class HostHealth(Struct, kw_only=True):
    host: str
    found: bool
    hooked_in: list[str]
    last_fired: float | None
    problems: list[str]
    notes: list[str]


class Health(Struct, frozen=True):
    hosts: list[HostHealth]
    self_test: str
    problems: list[str]

    @property
    def ok(self) -> bool:
        return not self.problems and not any(host.problems for host in self.hosts)


def examine(folders: Folders, cwd: Path) -> Health:
    store = Store(folders.state)
    sources = Sources(folders, ForgivingStore(store), typed=False)
    problems = list(sources.config([project_root(str(cwd))], {}).problems)
    last_fired: dict[str, float] = {}
    try:
        last_fired = store.last_fired()
    except StoreError as error:
        problems.append(str(error))
    hosts = [examine_host(host, folders, cwd, last_fired.get(host.name)) for host in HOSTS.values()]
    hooked = [HOSTS[health.host] for health in hosts if health.hooked_in]
    if not hooked:
        return Health(hosts, "", [*problems, "No agent is hooked here. Run `handrail install`."])
    if (hook_config := Folders.for_hook(folders.home).config) != folders.config:
        problems.append(f"The hook reads {hook_config}, not {folders.config}. Run `handrail install`.")
    try:
        return Health(hosts, self_test(hooked[0], folders), problems)
    except SelfTestError as error:
        return Health(hosts, "", [*problems, f"The self-test failed: {error}"])


def examine_host(host: Host, folders: Folders, cwd: Path, last_fired: float | None = None) -> HostHealth:
    health = HostHealth(
        host=host.name,
        found=is_found(host, folders),
        hooked_in=[],
        last_fired=last_fired,
        problems=[],
        notes=[],
    )
    project = cwd if host.project_file(cwd).parent.is_dir() else Path(working_tree(str(cwd)) or cwd)
    scopes = {settings_file(host, folders, project): " --project", settings_file(host, folders, None): ""}
    entries = [entry for file, flag in scopes.items() for entry in _read(file, flag, host, folders, health)]
    if entries:
        for obstacle in host.obstacles(entries, host.user_folder(folders.home, os.environ), project):
            (health.problems if obstacle.certain else health.notes).append(obstacle.message)
    elif health.found and not health.problems:
        health.notes.append(f"It is not guarded. Run `handrail install --host {host.name}`.")
    return health


def _read(file: Path, flag: str, host: Host, folders: Folders, health: HostHealth) -> list[Entry]:
    try:
        text = read_text(file)
        settings = parse(text, file, host.allows_comments)
    except SettingsError as error:
        health.problems.append(f"{error}.")
        return []
    entries = find_entries(settings, file)
    missing = missing_events(settings, file, host, folders)
    if missing and (entries or ledger.look_up(folders, file)):
        health.problems.append(
            f"The hook is missing or changed in {file}, for {', '.join(missing)}. "
            f"Run `handrail install --host {host.name}{flag}`."
        )
    if entries:
        health.hooked_in.append(str(file))
        if cause := flaw(text, file, host):
            health.problems.append(f"It will ignore all of {file}, and the hook with it: {cause}.")
    return entries
