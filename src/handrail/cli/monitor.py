"""`handrail monitor`: check a project."""

import click

from handrail.cli._shared import project_argument, say
from handrail.folders import Folders
from handrail.policy.standing import CHOSEN, ProjectState
from handrail.store import Store


@click.command()
@project_argument()
def command(root: str) -> None:
    """Check calls in a project, even beneath an ignored folder.

    \b
    Example:
      handrail monitor ~/sandbox/client-work
    """
    Store(Folders.for_user().state).put(CHOSEN, root, ProjectState.MONITORED)
    say(f"Monitoring {root}.")
