"""What the commands about agents have in common."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from handrail.cli._shared import say
from handrail.printable import printable

if TYPE_CHECKING:
    from handrail.hosts.host import Host
    from handrail.installation.hooking import Change

HOST_NAMES = click.Choice(["claude", "codex", "gemini"])

hosts_option = click.option("--host", "names", type=HOST_NAMES, multiple=True, help="Only this agent.")
project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    is_flag=False,
    flag_value=".",
    metavar="[PATH]",
    help="For one project (by default the current folder) instead of for the user.",
)


def change_settings(
    hosts: Iterable["Host"], edit: Callable[["Host"], "Change"], changed: str, unchanged: str
) -> list["Host"]:
    """Returns the hosts for which it worked. A file that cannot be changed does not stop the others."""
    from handrail.hosts.settings_files import SettingsError

    succeeded = []
    for host in hosts:
        try:
            change = edit(host)
        except (SettingsError, OSError) as error:
            click.echo(printable(f"Error: {host.title}: {error}. The file was left as it is."), err=True)
            continue
        say(f"{host.title}: {changed if change.changed else unchanged} {change.file}")
        if change.backup:
            say(f"  The file as it was: {change.backup}")
        succeeded.append(host)
    return succeeded
