"""`handrail export`: send what is waiting."""

import click

from handrail.cli._shared import json_option, print_json, say, warn


@click.command()
@click.option(
    "--timeout", type=click.FloatRange(min=0), default=60, metavar="SECONDS", help="How long to wait (60)."
)
@json_option
def command(timeout: float, as_json: bool) -> None:
    """Send waiting entries to your team's server now. Exits 1 if some are left.

    They also go by themselves. This is for testing a setup, and for the last step of a CI job.

    \b
    Example:
      handrail export --timeout 20
    """
    import msgspec

    from handrail.export import targets
    from handrail.export.outbox import Outbox
    from handrail.export.standing import standings
    from handrail.folders import Folders
    from handrail.policy.sources import own_config

    folders = Folders.for_hook(Folders.for_user().home)
    config = own_config(folders)
    warn(config.problems)
    if not (names := targets.switched_on(config.settings.export, folders.home)):
        raise click.ClickException(f"No export is set up. See [export] in {folders.config_file}.")
    for name in names:
        Outbox(folders, name).flush(timeout)
    found = standings(folders)
    if as_json:
        print_json(msgspec.to_builtins(found))
    for line in () if as_json else (line for each in found for line in (each.describe(), *each.problems)):
        say(line)
    raise SystemExit(1 if any(each.waiting for each in found) else 0)
