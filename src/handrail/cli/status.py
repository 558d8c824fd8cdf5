"""`handrail status`: what is in force in a project."""

import os

import click
import msgspec

from handrail.cli._shared import json_option, local_time, print_json, project_argument, say
from handrail.folders import Folders
from handrail.policy.reports import Observed, Project, describe_project, summarise_observed
from handrail.policy.sources import Sources
from handrail.policy.standing import ProjectState, pause_end
from handrail.store import ForgivingStore, Store, StoreError

_STATES = {
    ProjectState.UNKNOWN: "unknown (new to Handrail; calls are checked)",
    ProjectState.MONITORED: "monitored",
    ProjectState.IGNORED: "ignored (only the self/* rules apply)",
}
_TRUST = {
    "none": "none",
    "untrusted": "not trusted (it can only tighten)",
    "trusted": "trusted",
    "changed": "changed since it was trusted (it can only tighten)",
}


@click.command()
@project_argument()
@json_option
def command(root: str, as_json: bool) -> None:
    """Show what is in force in a project, and mistakes in the config."""
    folders = Folders.for_user()
    store = ForgivingStore(Store(folders.state))
    config = Sources(folders, store, typed=True).config([root], os.environ)
    project = describe_project(store, root, config.settings, folders)
    paused_until = pause_end(store)
    problems = list(config.problems)
    observed = None
    try:
        observed = summarise_observed(store.strict)
        store.strict.database.check_writable()
    except StoreError as error:
        problems.append(str(error))
    if as_json:
        facts = {"preset": config.settings.preset, "paused_until": paused_until, "observed": observed}
        files = {"user_config": str(folders.config_file), "problems": problems}
        print_json(msgspec.to_builtins(msgspec.structs.asdict(project) | facts | files))
        return
    _show_project(project)
    _row("User config", f"{folders.config_file}{'' if os.path.lexists(folders.config_file) else ' (absent)'}")
    _row("Preset", config.settings.preset)
    _row("Paused", f"until {local_time(paused_until)}" if paused_until else "no")
    if observed:
        _show_observed(observed)
    for problem in problems:
        _row("Problem", problem)


def _show_project(project: Project) -> None:
    _row("Project", project.path)
    if project.remote:
        _row("Remote", project.remote)
    _row(
        "State",
        _STATES[project.state] + (f", beneath {project.ignored_under}" if project.ignored_under else ""),
    )
    _row("Project config", _TRUST[project.config])


def _show_observed(observed: Observed) -> None:
    if observed.since is None:
        return
    counts = f"{observed.would_ask} would have asked, {observed.would_deny} would have been denied"
    _row("Observed", f"{counts}, in all projects since {local_time(observed.since)}")
    for rule, count in list(observed.rules.items())[:10]:
        _row("", f"{count:>4}  {rule}")


def _row(label: str, value: str) -> None:
    say(f"{label:<16}{value}")
