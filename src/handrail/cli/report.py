"""`handrail report`: the record, or a replay, as one web page."""

import os
from pathlib import Path

import click

from handrail.cli._days import parse_time
from handrail.cli._shared import print_json, say, warn

_DEFAULT_FILE = "handrail-report.html"


@click.command()
@click.option(
    "--replay", "is_replay", is_flag=True, help="Judge your past transcripts, in place of the record."
)
@click.option("--since", metavar="TIME", help="Such as 2h, 7d, today or 2026-03-01.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, allow_dash=True),
    help=f"Where to write it ({_DEFAULT_FILE}); - is standard output.",
)
@click.option("--open", "opens", is_flag=True, help="Show it in your browser.")
@click.option("--json", "as_json", is_flag=True, help="Print its figures as JSON, and write no page.")
def command(is_replay: bool, since: str | None, output: str | None, opens: bool, as_json: bool) -> None:
    """Write one HTML page of calls, interventions, rules, spending and latency. It holds no content.

    \b
    Examples:
      handrail report --since 7d --open
      handrail report --replay -o before.html
    """
    import msgspec

    from handrail.activity.record import recorded
    from handrail.folders import Folders
    from handrail.policy.sources import own_config
    from handrail.report.page import page
    from handrail.report.spend import spend_in
    from handrail.report.summary import summarise

    folders, start = Folders.for_user(), parse_time(since, "--since") or 0
    config = own_config(folders)
    if is_replay:
        from handrail import replay

        entries = replay.entries(folders, os.environ, replay.Selection(since=start))
    else:
        entries = recorded(folders, start)
    summary = summarise(entries)
    spend = spend_in(summary, start, folders, config.settings.budget, os.environ)
    warn([*config.problems, *spend.problems])
    if as_json:
        print_json(msgspec.to_builtins(summary) | {"spend": msgspec.to_builtins(spend)})
        return
    content = page(summary, spend, is_replay=is_replay).encode()
    if output == "-":
        click.echo(content, nl=False)
        return
    file = Path(output or _DEFAULT_FILE)
    if not output:
        file.unlink(missing_ok=True)  # a repository may hold a link of this name
    file.write_bytes(content)
    say(f"Wrote {file.absolute()}")
    if opens:
        click.launch(file.absolute().as_uri())
