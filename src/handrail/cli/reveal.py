"""`handrail reveal`: the personal data behind a token."""

import click

from handrail.cli._shared import say


@click.command()
@click.argument("tokens", metavar="TOKEN...", nargs=-1, required=True)
def command(tokens: tuple[str, ...]) -> None:
    """Show the personal data that a token stands for.

    Values are kept for 7 days after their last use. Secrets are never kept.

    \b
    Example:
      handrail reveal '[HR:EMAIL:3fa91c07d2b6e4]'
    """
    from handrail.folders import Folders
    from handrail.policy.records import TOKENS
    from handrail.store import Store

    store = Store(Folders.for_user().state)
    for token in tokens:
        value = store.get(TOKENS, token.strip("[] ").rpartition(":")[2].lower())
        if value is None:
            raise click.ClickException(
                "No value is kept for that token: it has expired, or stands for a secret."
            )
        say(value)
