"""`handrail allow`: approve one refused call."""

import click

from handrail.cli._shared import say
from handrail.folders import Folders
from handrail.policy.approvals import LIFETIME_SECONDS, Approvals
from handrail.store import Store


@click.command()
@click.argument("code")
def command(code: str) -> None:
    """Let one refused call pass, once.

    Where an agent cannot ask you, Handrail refuses the call and gives a CODE.
    The approval holds for that exact call in that folder.

    \b
    Example:
      handrail allow K7M2QX
    """
    minutes = LIFETIME_SECONDS // 60
    request = Approvals(Store(Folders.for_user().state)).approve(code.strip("`'\". ").upper())
    if request is None:
        raise click.ClickException(
            f"No call is waiting under that code. A code works once and expires after {minutes} minutes; "
            "have the agent repeat the call to get a new one."
        )
    say(f"Approved, once, in {request.folder}:")
    say()
    for line in request.call.split("\n"):
        say(f"  {line}")
    say()
    for rule, reason in request.reasons.items():
        say(f"[{rule}] This call {reason}.")
    say(f"Tell the agent to repeat the call unchanged, within {minutes} minutes.")
