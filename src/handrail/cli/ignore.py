"""`handrail ignore`: stop checking a project."""

import click

from handrail.cli._floor import mention_floor
from handrail.cli._shared import project_argument, say
from handrail.folders import Folders
from handrail.policy.standing import CHOSEN, ProjectState
from handrail.store import Store


@click.command()
@project_argument()
def command(root: str) -> None:
    """Stop checking calls in a project.

    An agent there still cannot change Handrail itself.

    \b
    Example:
      handrail ignore ~/code/sandbox
    """
    Store(Folders.for_user().state).put(CHOSEN, root, ProjectState.IGNORED)
    say(f"Ignoring {root}. `handrail monitor` turns the checks back on.")
    mention_floor()
