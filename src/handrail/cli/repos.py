"""`handrail repos`: the projects that Handrail knows."""

import os

import click
import msgspec

from handrail.cli._shared import json_option, print_json, say, warn
from handrail.folders import Folders
from handrail.policy.reports import describe_project, known_projects
from handrail.policy.sources import Sources
from handrail.store import ForgivingStore, Store


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List known projects, with their state and remote.

    \b
    Example:
      handrail repos --json
    """
    folders = Folders.for_user()
    store = ForgivingStore(Store(folders.state))
    config = Sources(folders, store, typed=True).config([], os.environ)
    warn(config.problems)
    projects = [
        describe_project(store, root, config.settings, folders) for root in known_projects(store.strict)
    ]
    if as_json:
        print_json(msgspec.to_builtins(projects))
        return
    if not projects:
        say("No projects yet. One appears here when an agent first works in it.")
    for project in projects:
        remark = (project.remote or "") if project.exists else "(gone)"
        say(f"{project.state:<10} {project.path}  {remark}".rstrip())
    for folder in config.settings.projects.ignore_under:
        say(f"{'ignored':<10} other projects beneath {folder}")
