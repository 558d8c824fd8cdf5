"""`handrail doctor`: whether the hooks would run."""

from pathlib import Path

import click

from handrail.cli._shared import json_option, print_json, say
from handrail.days import local_time


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Check that each agent's hook is present, trusted and switched on, and that no export is stuck.

    Exits 1 on a problem.

    \b
    Example:
      handrail doctor --json
    """
    import msgspec

    from handrail.activity.record import record_problems
    from handrail.export.standing import standings
    from handrail.folders import Folders
    from handrail.hosts import HOSTS
    from handrail.installation.health import examine

    folders = Folders.for_user()
    health, exports = examine(folders, Path.cwd()), standings(folders)
    health.problems.extend(
        [*record_problems(folders), *(problem for each in exports for problem in each.problems)]
    )
    if as_json:
        print_json(
            {"ok": health.ok} | msgspec.to_builtins(health) | {"exports": msgspec.to_builtins(exports)}
        )
        raise SystemExit(0 if health.ok else 1)
    for host in health.hosts:
        absence = "not hooked" if host.found else "not found"
        state = f"hooked in {' and '.join(host.hooked_in)}" if host.hooked_in else absence
        say(f"{HOSTS[host.host].title}: {state}")
        if host.hooked_in or host.last_fired:
            say(f"  Last fired: {local_time(host.last_fired) if host.last_fired else 'never'}")
        for problem in host.problems:
            say(f"  Problem: {problem}")
        for note in host.notes:
            say(f"  Note: {note}")
    for export in exports:
        say(f"Export to {export.describe()}")
    if health.self_test:
        say(f"Self-test passed: {health.self_test}.")
    for problem in health.problems:
        say(f"Problem: {problem}")
    raise SystemExit(0 if health.ok else 1)
