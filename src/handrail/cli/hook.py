"""`handrail hook`. Its plain forms never get here: `__main__` answers them without loading click."""

import click

from handrail.cli._hosts import HOST_NAMES


@click.command()
@click.option("--host", type=HOST_NAMES, help="The sender. By default the payload tells.")
def command(host: str | None) -> None:
    """Answer one hook payload from standard input, for a runner that you wire up yourself.

    \b
    Example:
      handrail hook --host claude < payload.json
    """
    from handrail.client import relay_for_user

    relay_for_user(host or "")
