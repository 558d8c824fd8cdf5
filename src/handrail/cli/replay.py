"""`handrail replay`: what Handrail would have said to past sessions."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from handrail.cli._days import parse_period
from handrail.cli._shared import COLOURS, json_option, say, styled, warn
from handrail.days import local_time
from handrail.printable import printable

if TYPE_CHECKING:
    from handrail.replay.notes import Place
    from handrail.replay.summary import Summary

_EXAMPLES = 3  # for each rule
_ROWS = 15
_PROGRESS_BYTES = 100_000
_WHERE = {"output": "in the output of", "arguments": "written into", "prompt": "in"}


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True))
@click.option("--since", metavar="WHEN", help="Such as 2h, 7d, today or 2026-03-01.")
@click.option("--until", metavar="WHEN", help="The last day or time.")
@click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(["claude", "codex", "gemini"]),
    help="May be repeated.",
)
@click.option(
    "--project",
    is_flag=False,
    flag_value=".",
    type=click.Path(file_okay=False),
    metavar="[PATH]",
    help="Only the sessions of one project: by default, this one.",
)
@click.option("--preset", type=click.Choice(["default", "strict"]), help="In place of your config's.")
@click.option("--thorough", is_flag=True, help="Let the injection model read every output. Much slower.")
@click.option(
    "--jobs", type=click.IntRange(1, 60), metavar="N", help="How many processes; by default up to 4."
)
@click.option("--all", "shows_all", is_flag=True, help="List every call and finding.")
@json_option
def command(
    paths: Sequence[str],
    since: str | None,
    until: str | None,
    hosts: Sequence[str],
    project: str | None,
    preset: str | None,
    thorough: bool,
    jobs: int | None,
    shows_all: bool,
    as_json: bool,
) -> None:
    """Show what Handrail would have said to your past sessions.

    It reads the transcripts of Claude Code, Codex and Gemini, or the files and folders
    given as PATH. Nothing is run, changed or saved, and Handrail need not be installed.

    \b
    Examples:
      handrail replay --since 30d
      handrail replay --project --preset strict
    """
    import msgspec

    from handrail.folders import Folders
    from handrail.projects import project_root
    from handrail.replay import Replay, Selection, Setup, summarise

    start, end = parse_period(since, until)
    root = project_root(project) if project else ""
    selection = Selection(paths=paths, hosts=hosts, project=root, since=start, until=end)
    folders, environment = (
        Folders.for_user(),
        dict(os.environ, **{"HANDRAIL_PRESET": preset} if preset else {}),
    )
    replay = Replay(Setup(folders, environment, selection, thorough), jobs or 0)
    if replay.history.problems and paths and not replay.history.sessions:
        raise click.ClickException(printable(" ".join(replay.history.problems)))
    with click.progressbar(
        length=max(replay.history.size, 1),
        label="Replaying",
        file=sys.stderr,
        hidden=not sys.stderr.isatty() or not replay.history.size,
        update_min_steps=_PROGRESS_BYTES,
    ) as progress:
        summary = summarise(replay, progress.update)
        progress.finish()
        progress.render_progress()
    warn(summary.problems)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(summary)))
    else:
        _show(
            summary,
            str(folders.config_file),
            None if shows_all else _EXAMPLES,
            None if shows_all else _ROWS,
        )


def _show(summary: "Summary", config_file: str, examples: int | None, rows: int | None) -> None:
    from handrail.guards.context import count

    if summary.first and summary.last:
        days = dict.fromkeys(local_time(moment.timestamp())[:10] for moment in (summary.first, summary.last))
        calls = f"{summary.calls:,} tool call{'s' * (summary.calls != 1)}"
        say(f"Replayed {calls} in {count(summary.sessions, 'session')}, {' to '.join(days)}.")
        _show_stops(summary, examples)
    else:
        say("No tool calls were found. If your transcripts are elsewhere, give their folder as PATH.")
    if summary.calls or summary.secrets or summary.injections:
        _show_content(summary, rows)
    if summary.config:
        _heading(f"To quiet the most frequent questions, merge this into {config_file}:")
        for line in summary.config.splitlines():
            say(f"  {line}")
    _show_doubts(summary, rows is None)
    if summary.skipped_lines:
        _heading(f"Skipped as broken or too long: {count(summary.skipped_lines, 'line')}.")
    if summary.unchecked_outputs:
        say(f"Could not be checked in time: {count(summary.unchecked_outputs, 'output')}.")


def _show_stops(summary: "Summary", examples: int | None) -> None:
    from handrail.rules.catalog import catalog

    if not summary.stopped:
        say("Handrail would have stopped none of them.")
        return
    decisions, total = Counter(stop.decision.value for stop in summary.stopped), len(summary.stopped)
    say(
        f"Handrail would have stopped {total:,} ({total / summary.calls:.2%}): "
        f"{decisions['ask']:,} with a question, {decisions['deny']:,} with a denial."
    )
    for rule in summary.rules:
        name = styled(rule.rule, COLOURS[rule.decision])
        click.echo(f"\n{rule.calls:>5,}  {name} ({rule.decision}): {catalog()[rule.rule].reason}")
        stops = [stop for stop in summary.stopped if (stop.rule, stop.decision) == (rule.rule, rule.decision)]
        latest = {stop.call: stop for stop in stops}.values() if examples else stops
        for stop in sorted(latest, key=lambda stop: stop.time, reverse=True)[:examples]:
            _row(stop, stop.call, " " * 5 + "* "[not stop.depends_on] + " ", cut=bool(examples))


def _show_content(summary: "Summary", rows: int | None) -> None:
    advice = ". Rotate those that are real." if summary.secrets else ""
    _heading(f"Secrets that reached a model: {len(summary.secrets) or 'none'}{advice}")
    for secret in summary.secrets[::-1][:rows]:
        _row(
            secret,
            f"{secret.kind}{_times(secret.times)}, {_WHERE[secret.place]} {secret.call}",
            cut=bool(rows),
        )
    _say_how_many_more(len(summary.secrets), rows)
    _heading(f"Prompt injections that a model read: {len(summary.injections) or 'none'}")
    for found in sorted(summary.injections, key=lambda found: (found.sure, found.time), reverse=True)[:rows]:
        label = f"{found.rule} ({'sure' if found.sure else 'possible'}){_times(found.times)}"
        _row(found, f"{label}, in the output of {found.call}", cut=bool(rows))
    _say_how_many_more(len(summary.injections), rows)


def _show_doubts(summary: "Summary", shows_all: bool) -> None:
    stops = Counter(stop.depends_on for stop in summary.stopped if stop.depends_on)
    passes = Counter(call.depends_on for call in summary.uncertain_passes)
    if not stops and not passes:
        return
    _heading("Some verdicts depend on a disk state that is gone, and were judged by today's:")
    for doubt, _ in (stops + passes).most_common():
        parts = [f"{stops[doubt]:,} stopped (marked *)"] * bool(stops[doubt])
        parts += [f"{passes[doubt]:,} silent"] * bool(passes[doubt])
        say(f"  {doubt}: {', '.join(parts)}")
        for call in summary.uncertain_passes if shows_all else ():
            if call.depends_on == doubt:
                _row(call, call.call, " " * 4, cut=False)


def _heading(text: str) -> None:
    say()
    say(text)


def _row(place: "Place", text: str, indent: str = "  ", *, cut: bool) -> None:
    project = os.path.basename(place.project)
    line = f"{indent}{local_time(place.time.timestamp())[:16]}  {place.host:<6}  {project}  {text}"
    width = shutil.get_terminal_size().columns
    say(f"{line[: width - 3]}..." if cut and sys.stdout.isatty() and len(line) > width else line)


def _times(times: int) -> str:
    return f" {times:,} times" if times > 1 else ""


def _say_how_many_more(total: int, rows: int | None) -> None:
    if rows and total > rows:
        say(f"  ... and {total - rows:,} more; --all lists them")
