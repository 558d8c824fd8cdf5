"""`handrail install`: hook the agents."""

import json
import sys
from pathlib import Path

import click

from handrail.cli._hosts import change_settings, hosts_option, project_option
from handrail.cli._shared import say, warn
from handrail.printable import printable


@click.command()
@hosts_option
@project_option
@click.option("--mcp", "with_server", is_flag=True, help="Also register Handrail's MCP server.")
@click.option(
    "-k", "--api-key", metavar="KEY", help="Export the record to VeriSwarm with this key; - asks for it."
)
@click.option("--agent-key", metavar="KEY", help="Likewise, with an agent's key, which is preferred.")
@click.option("--api-url", metavar="URL", help="VeriSwarm's address, if not the usual one.")
@click.option("--agent-id", metavar="ID", help="The agent that VeriSwarm files the events under.")
def command(names: tuple[str, ...], project: Path | None, with_server: bool, **veriswarm: str | None) -> None:
    """Add Handrail's hook to every agent that is found, and test it.

    \b
    Examples:
      handrail install
      handrail install --host codex --project ~/code/shop
      handrail install --api-key - --agent-id agt_7
    """
    from handrail.config.starter import write_starter
    from handrail.daemon import control
    from handrail.export.standing import standings
    from handrail.folders import Folders
    from handrail.hosts import HOSTS
    from handrail.installation.health import examine_host
    from handrail.installation.hooking import add_hook, is_found
    from handrail.installation.launcher import write_launcher
    from handrail.installation.registering import add_server, write_server_launcher
    from handrail.installation.self_test import SelfTestError, self_test

    folders = Folders.for_user()
    _sign_in(veriswarm)
    hosts = [host for name, host in HOSTS.items() if (name in names if names else is_found(host, folders))]
    write_launcher(folders)
    write_server_launcher(folders)
    control.stop(folders)  # it may hold older code, or another config folder
    if write_starter(folders):
        say(f"Wrote a starter config to {folders.config_file}")
    if Path(sys.prefix).parent.name.startswith("archive-v"):
        say("This copy is in uv's cache, and the hook goes with it. `uv tool install` keeps one.")
    if not hosts:
        say("No agent was found. Run `handrail install` again when you have one, or name it with --host.")
    hooked = change_settings(
        hosts, lambda host: add_hook(host, folders, project), "hooked in", "already hooked in"
    )
    served = hooked
    if with_server:
        served = change_settings(
            hooked,
            lambda host: add_server(host, folders, project),
            "MCP server added to",
            "MCP server already in",
        )
        _say_how_to_wrap()
    for host in hooked:
        health = examine_host(host, folders, project or Path.cwd())
        steps = health.problems + health.notes
        if host.trust_step and not any(host.trust_step in step for step in steps):
            steps.append(host.trust_step)
        for step in steps:
            say(f"To do, for {host.title}: {step}")
    try:
        results = {self_test(host, folders) for host in hooked or [HOSTS["claude"]]}
    except SelfTestError as error:
        raise click.ClickException(f"The self-test failed: {error}") from None
    finally:
        control.stop(folders)
    say(f"Self-test passed: {'; '.join(results)}.")
    for export in standings(folders):
        say(f"The activity record is exported to {export.describe()}.")
        warn(export.problems)
    if len(hooked) < len(hosts):
        failed = ", ".join(host.title for host in hosts if host not in hooked)
        raise click.ClickException(f"Not guarded: {failed}. Fix the file, then run this again.")
    if len(served) < len(hooked):
        failed = ", ".join(host.title for host in hooked if host not in served)
        raise click.ClickException(f"No MCP server for: {failed}. Fix the file, then run this again.")


def _sign_in(flags: dict[str, str | None]) -> None:
    from handrail.export import veriswarm
    from handrail.export.destination import ExportError
    from handrail.export.signing_in import save_credentials
    from handrail.folders import Folders

    names = {
        "api_key": veriswarm.API_KEY,
        "agent_key": veriswarm.AGENT_KEY,
        "api_url": veriswarm.API_URL,
        "agent_id": veriswarm.AGENT_ID,
    }
    given = {
        names[flag]: _typed(names[flag]) if value == "-" else value
        for flag, value in flags.items()
        if value is not None
    }
    if given:
        try:
            file = save_credentials(
                Folders.for_user(), {name: value.strip() for name, value in given.items()}
            )
        except ExportError as error:
            raise click.ClickException(
                f"The VeriSwarm export was not set up: {printable(str(error))}."
            ) from None
        say(f"Saved VeriSwarm's credentials to {file}")


def _typed(name: str) -> str:
    """Keeps a key out of the shell's history."""
    return str(click.prompt(name, hide_input=True)) if sys.stdin.isatty() else sys.stdin.readline()


def _say_how_to_wrap() -> None:
    """Desktop clients have a short PATH, so the example names this Python."""
    wrapped = {
        "command": sys.executable,
        "args": ["-Pm", "handrail", "proxy", "--", "npx", "-y", "some-server"],
    }
    say("To guard another MCP server, put `handrail proxy --` before its command in the client's settings:")
    say(f"  {json.dumps(wrapped)}")
