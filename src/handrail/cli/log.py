"""`handrail log`: the activity record."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from handrail.cli._days import parse_period
from handrail.cli._shared import styled, warn
from handrail.days import local_time
from handrail.printable import printable

if TYPE_CHECKING:
    from handrail.activity.entries import Entry

_TABLE_ENTRIES = 50
_COLOURS = {"silent": "green", "note": "blue", "mask": "cyan", "ask": "yellow", "deny": "red"}


@click.command()
@click.option("--since", metavar="TIME", help="Such as 10m, 2h, 7d, today, 2026-03-01 or 2026-03-01T14:30.")
@click.option("--until", metavar="TIME", help="Likewise. A day is included.")
@click.option(
    "--host", "hosts", multiple=True, type=click.Choice(["claude", "codex", "gemini", "proxy", "other"])
)
@click.option("--session", "sessions", multiple=True, metavar="ID", help="A session's id, or its beginning.")
@click.option("--project", metavar="[PATH]", is_flag=False, flag_value=".", help="Only this project.")
@click.option("--tool", "tools", multiple=True, metavar="GLOB", help="Such as Bash or 'mcp__*'.")
@click.option("--rule", "rules", multiple=True, metavar="GLOB", help="Such as git/clean or 'git/*'.")
@click.option(
    "--verdict", "verdicts", multiple=True, type=click.Choice(list(_COLOURS)), help="Given, or only observed."
)
@click.option("--stopped", is_flag=True, help="Short for --verdict ask --verdict deny.")
@click.option(
    "-n", "--last", type=click.IntRange(0, sys.maxsize), metavar="N", help="Only the latest N entries."
)
@click.option("-f", "--follow", is_flag=True, help="Go on with new entries, until Ctrl-C.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object per line.")
def command(
    since: str | None,
    until: str | None,
    hosts: tuple[str, ...],
    sessions: tuple[str, ...],
    project: str | None,
    tools: tuple[str, ...],
    rules: tuple[str, ...],
    verdicts: tuple[str, ...],
    stopped: bool,
    last: int | None,
    follow: bool,
    as_json: bool,
) -> None:
    """Show what agents did and what Handrail answered. The record never holds content.

    Without --since or --json, the latest 50 entries are shown.

    \b
    Examples:
      handrail log --stopped --since 7d
      handrail log --project --follow
    """
    import msgspec

    from handrail.activity.filters import Filter, select
    from handrail.activity.record import journal_of, record_problems
    from handrail.folders import Folders

    folders = Folders.for_user()
    start, end = parse_period(since, until)
    wanted = Filter(
        since=start,
        until=end,
        hosts=hosts,
        sessions=sessions,
        project=_label_of(project) if project else "",
        tools=[tool.lower() for tool in tools],
        rules=[rule if "/" in rule or "*" in rule else f"{rule}/*" for rule in rules],
        verdicts=verdicts + ("ask", "deny") * stopped,
    )
    if last is None and (follow or not as_json) and not since:
        last = _TABLE_ENTRIES
    warn(record_problems(folders))
    entry = None
    with suppress(KeyboardInterrupt):
        for entry in select(journal_of(folders), wanted, last, follow=follow):
            click.echo(msgspec.json.encode(entry) if as_json else _line(entry))
    if entry is None and not (as_json or follow):
        click.echo(
            "Nothing is recorded yet." if wanted == Filter(tools=[], rules=[]) else "No entry matches.",
            err=True,
        )


def _label_of(folder: str) -> str:
    from handrail.activity.labels import Labels
    from handrail.content.placeholders import Keyring
    from handrail.folders import Folders
    from handrail.projects import project_root

    return Labels(Keyring(Folders.for_user().state).digest).project(project_root(folder))


def _line(entry: "Entry") -> str:
    size = entry.input_bytes if entry.event == "before-tool" else entry.output_bytes
    latency = "" if entry.latency_ms is None else f"{entry.latency_ms:.1f} ms"
    who = f"{local_time(entry.time.timestamp())}  {entry.host:<6}  {entry.session[:8]:<8}"
    what = f"{entry.event.removesuffix('-tool'):<6} {f'{size:,} B' if entry.tool else '':>9} {latency:>9}"
    facts = f"{who}  {what}  {entry.tool:<12}"
    remarks = [*entry.rules, "(approved)" * entry.approved, entry.off_duty and f"({entry.off_duty})"]
    remarks += [f"(snapshot {entry.snapshot})"] * bool(entry.snapshot)
    verdict = styled("would " * bool(entry.would) + entry.finding, _COLOURS[entry.finding])
    return f"{printable(facts)}  {verdict} {printable(' '.join(filter(None, remarks)))}".rstrip()
