"""`handrail uninstall`: unhook the agents."""

from pathlib import Path

import click

from handrail.cli._hosts import change_settings, hosts_option, project_option
from handrail.cli._shared import say


@click.command()
@hosts_option
@project_option
def command(names: tuple[str, ...], project: Path | None) -> None:
    """Take Handrail's hook and MCP server out of the agents' settings. Your config stays.

    \b
    Examples:
      handrail uninstall
      handrail uninstall --host codex --project
    """
    from handrail.daemon import control
    from handrail.export import targets
    from handrail.export.outbox import Outbox
    from handrail.folders import Folders
    from handrail.hosts import HOSTS
    from handrail.installation import ledger
    from handrail.installation.hooking import remove_hook
    from handrail.installation.registering import is_registered, remove_server

    folders = Folders.for_user()
    hosts = [host for name, host in HOSTS.items() if name in names or not names]
    served = [host for host in hosts if is_registered(host, folders, project)]
    unserved = change_settings(
        served, lambda host: remove_server(host, folders, project), "MCP server removed from", ""
    )
    unhooked = change_settings(
        hosts, lambda host: remove_hook(host, folders, project), "removed from", "not hooked in"
    )
    remaining = [file for file in ledger.read(folders) if Path(file).exists()]
    for file in remaining:
        say(f"Still hooked in {file}")
    if not remaining:
        control.stop(folders)
        for export in targets.TITLES:
            Outbox(folders, export).dismiss_courier()
        say(f"Handrail's own files stay, in {folders.data}, {folders.state} and {folders.config}")
    if len(unhooked) < len(hosts) or len(unserved) < len(served):
        raise SystemExit(1)
