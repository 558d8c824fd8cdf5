"""Arguments and output that several commands have in common."""

import json
import os
from collections.abc import Callable, Iterable

import click

from handrail.printable import printable
from handrail.verdicts import Decision

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
idle_timeout_option = click.option(
    "--idle-timeout",
    type=click.FloatRange(min=0, min_open=True),
    envvar="PARRY_IDLE_TIMEOUT",
    metavar="SECONDS",
    help="Stop after this long without a call. By default the config decides (1800).",
)

COLOURS = {Decision.SILENT: "green", Decision.ASK: "yellow", Decision.DENY: "red"}


def _to_root(_context: click.Context, _parameter: click.Parameter, folder: str) -> str:
    from handrail.projects import project_root

    return project_root(folder)


def project_argument(*, exists: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """An optional folder, passed on as the root of its project."""
    folder = click.Path(exists=exists, file_okay=False)
    return click.argument("root", metavar="[PATH]", default=".", type=folder, callback=_to_root)


def say(line: str = "") -> None:
    click.echo(printable(line))


def styled(text: str, colour: str) -> str:
    shown = printable(text)
    return shown if os.environ.get("NO_COLOR") else click.style(shown, fg=colour, bold=True)


def warn(problems: Iterable[str]) -> None:
    for problem in problems:
        click.echo(f"Warning: {printable(problem)}", err=True)


def print_json(report: object) -> None:
    click.echo(json.dumps(report, indent=2))
