"""`handrail proxy`: the same checks in front of any stdio MCP server."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import click

from handrail.cli._shared import say
from handrail.folders import Folders
from handrail.printable import printable


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--name", help="The server's name in Handrail's config. By default, taken from its command.")
@click.option("--allow", multiple=True, metavar="GLOB", help="Only these tools. May be repeated.")
@click.option("--deny", multiple=True, metavar="GLOB", help="Never these tools. May be repeated.")
@click.option("--review", is_flag=True, help="Show the tools that are hidden until you accept them.")
@click.option("--accept", multiple=True, metavar="ID", help="Accept one of those. May be repeated.")
@click.argument("words", metavar="-- SERVER...", nargs=-1)
def command(
    name: str | None,
    allow: tuple[str, ...],
    deny: tuple[str, ...],
    review: bool,
    accept: tuple[str, ...],
    words: tuple[str, ...],
) -> None:
    """Guard a stdio MCP server, for a client that has no hooks.

    Put this in front of the server's command in the client's settings.

    \b
    Examples:
      handrail proxy --deny 'delete_*' -- npx -y some-server
      handrail proxy --review
    """
    if bool(words) == bool(review or accept):
        raise click.UsageError("Give either a server's command after --, or --review or --accept.")
    if not words:
        _accept(accept) if accept else _review()
        return
    from handrail.mcp import relay
    from handrail.mcp.wrapped import Server, name_of

    server = Server(printable(name or name_of(words)), words, _globs(allow), _globs(deny))
    try:
        relay.run(server, Folders.for_hook(Path.home()))
    except OSError as error:
        click.echo(printable(f"Error: {words[0]} cannot be started: {error.strerror}."), err=True)
        raise SystemExit(127 if isinstance(error, FileNotFoundError) else 126) from None


def _globs(options: Sequence[str]) -> list[str]:
    """No tool's name holds a comma, and a list taken for one name would deny nothing."""
    return [glob.strip() for option in options for glob in option.split(",")]


def _review() -> None:
    from handrail.mcp.pins import waiting
    from handrail.rules.catalog import catalog
    from handrail.store import Store

    hidden = waiting(Store(Folders.for_user().state))
    for pin, held in hidden:
        say(f"{pin.server}: {pin.tool} [{held.rule}] A call to it {catalog()[held.rule].reason}.")
        for line in list(difflib.unified_diff(pin.text.splitlines(), held.text.splitlines(), lineterm=""))[
            2:
        ]:
            say(f"  {line}")
        say(f"To accept it: handrail proxy --accept {held.id}")
        say()
    if not hidden:
        say("No tool is waiting.")
    elif len(hidden) > 1:
        say(f"To accept them all: handrail proxy {' '.join(f'--accept {held.id}' for _, held in hidden)}")


def _accept(ids: Sequence[str]) -> None:
    from handrail.mcp.pins import accept
    from handrail.store import Store

    try:
        pins = accept(Store(Folders.for_user().state), [word.strip("`'\". ").lower() for word in ids])
    except KeyError as error:
        raise click.ClickException(
            printable(f"No tool is waiting under {error}. Nothing was changed; --review lists the IDs.")
        ) from None
    for pin in pins:
        say(f"Accepted {pin.server}: {pin.tool}")
    say("Reconnect the server in its client, so that the client lists the tools again.")
