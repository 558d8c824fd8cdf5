"""`handrail status`: what is in force in a project."""

import os
from typing import TYPE_CHECKING

import click

from handrail.cli._shared import json_option, print_json, project_argument, say
from handrail.days import local_time

if TYPE_CHECKING:
    from handrail.activity.observed import Observed
    from handrail.policy.reports import Project

_STATES = {
    "unknown": "unknown (new to Handrail; calls are checked)",
    "monitored": "monitored",
    "ignored": "ignored (only the self/* rules apply)",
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
    """Show what is in force in a project, how exports are doing, and mistakes in the config.

    \b
    Example:
      handrail status ~/code/shop
    """
    import msgspec

    from handrail.activity.observed import summarise_observed
    from handrail.activity.record import record_problems
    from handrail.export.standing import standings
    from handrail.folders import Folders
    from handrail.policy.reports import describe_project
    from handrail.policy.sources import ADMIN_FILE, Sources
    from handrail.policy.standing import pause_end
    from handrail.store import ForgivingStore, Store, StoreError

    folders = Folders.for_user()
    store = ForgivingStore(Store(folders.state))
    config = Sources(folders, store, typed=True).config([root], os.environ)
    project = describe_project(store, root, config.settings, folders)
    paused_until = pause_end(store)
    admin_file = ADMIN_FILE if os.path.lexists(ADMIN_FILE) else None
    problems, observed, exports = list(config.problems), None, []
    try:
        store.strict.database.check_writable()
        observed, exports = summarise_observed(folders), standings(folders)
        problems += [*record_problems(folders), *(problem for each in exports for problem in each.problems)]
    except (StoreError, OSError) as error:
        problems.append(str(error))
    if as_json:
        facts = {"preset": config.settings.preset, "paused_until": paused_until, "observed": observed}
        files = {"user_config": str(folders.config_file), "admin_config": admin_file}
        rest = {"exports": exports, "problems": problems}
        print_json(msgspec.to_builtins(msgspec.structs.asdict(project) | facts | files | rest))
        return
    _show_project(project)
    _row("User config", f"{folders.config_file}{'' if os.path.lexists(folders.config_file) else ' (absent)'}")
    if admin_file:
        _row(
            "Admin config",
            admin_file + " (its rules also hold when paused or ignored)" * bool(config.floor_only),
        )
    _row("Preset", config.settings.preset)
    _row("Paused", f"until {local_time(paused_until)}" if paused_until else "no")
    for export in exports:
        _row("Export", export.describe())
    if observed:
        _show_observed(observed)
    for problem in problems:
        _row("Problem", problem)


def _show_project(project: "Project") -> None:
    _row("Project", project.path)
    if project.remote:
        _row("Remote", project.remote)
    _row(
        "State",
        _STATES[project.state] + (f", beneath {project.ignored_under}" if project.ignored_under else ""),
    )
    _row("Project config", _TRUST[project.config])


def _show_observed(observed: "Observed") -> None:
    if observed.since is None:
        return
    counts = f"{observed.would_ask} would have asked, {observed.would_deny} would have been denied"
    counts += f", {observed.would_mask} masked" * bool(observed.would_mask)
    _row("Observed", f"{counts}, in all projects since {local_time(observed.since)}")
    for rule, count in list(observed.rules.items())[:10]:
        _row("", f"{count:>4}  {rule}")


def _row(label: str, value: str) -> None:
    say(f"{label:<16}{value}")
