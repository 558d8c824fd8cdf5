"""`handrail taint`: the sessions that have read a prompt injection."""

import os
from datetime import datetime

import click

from handrail.cli._shared import json_option, print_json, say


@click.command()
@click.option("--clear", is_flag=True, help="Lift the taint.")
@click.option("--all", "everywhere", is_flag=True, help="In every project, not just this one.")
@json_option
def command(clear: bool, everywhere: bool, as_json: bool) -> None:
    """Show or clear the sessions that have read a prompt injection.

    A tainted session asks before it sends data out, changes things through MCP, touches
    credentials or writes instruction files.

    \b
    Example:
      handrail taint --clear
    """
    from handrail.folders import Folders
    from handrail.policy.taints import clear_taints, tainted_sessions
    from handrail.projects import project_root
    from handrail.store import Store

    store = Store(Folders.for_user().state)
    project = None if everywhere else project_root(os.getcwd())
    sessions = tainted_sessions(store, project)
    if clear:
        clear_taints(store, project)
    if as_json:
        print_json([{"session": session, "taint": taint} for session, taint in sessions.items()])
        return
    for session, taint in sessions.items():
        say(f"{'Cleared' if clear else 'Tainted'}: {session} in {taint.project}")
        say(f"  since {datetime.fromtimestamp(taint.since):%Y-%m-%d %H:%M}, by {', '.join(taint.rules)}")
        say(f"  If the text is harmless: handrail harmless {' '.join(taint.passages)}")
    if not sessions:
        elsewhere = len(tainted_sessions(store, None))
        say(
            f"No session is tainted in this project; --all shows {elsewhere} elsewhere."
            if elsewhere
            else "No session is tainted."
        )
