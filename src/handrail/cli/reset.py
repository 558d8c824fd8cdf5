"""`handrail reset`: forget a project."""

import click

from handrail.cli._shared import project_argument, say
from handrail.folders import Folders
from handrail.policy.reports import forget_project
from handrail.store import Store


@click.command()
@project_argument(exists=False)
def command(root: str) -> None:
    """Forget a project's state and the trust in its config.

    PATH may be a folder that no longer exists.

    \b
    Example:
      handrail reset ~/code/shop
    """
    known = forget_project(Store(Folders.for_user().state), root)
    say(f"Forgot {root}." if known else f"Nothing is recorded for {root}.")
