"""`handrail check`: what the hook would say to a shell command."""

import os
import shutil
import sys
import unicodedata

import click
import msgspec

from handrail import checking
from handrail.cli._shared import COLOURS, json_option, print_json, say, styled, warn
from handrail.daemon import control
from handrail.folders import Folders
from handrail.limits import MAX_PAYLOAD_BYTES
from handrail.printable import printable
from handrail.verdicts import Span

_MAX_SHOWN = 20  # findings, and effects


class _WantsQuotes(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.BadParameter:
            raise
        except click.UsageError as error:
            ctx.fail(f"{error.message}\nPut the command in quotes, as in: handrail check 'git reset --hard'")


@click.command(cls=_WantsQuotes)
@click.argument("text", metavar="COMMAND")
@click.option("--cwd", default=".", type=click.Path(exists=True, file_okay=False), help="Where it would run.")
@json_option
def command(text: str, cwd: str, as_json: bool) -> None:
    """Show the verdict on a shell command, without running it.

    Put COMMAND in quotes, or give - to read it from standard input.
    Exits 0 if Handrail would stay silent, and 1 if it would ask or deny.

    \b
    Example:
      handrail check 'git reset --hard'
    """
    if text == "-":
        text = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES).decode("utf-8-sig", "replace")
    folders = Folders.for_user()
    question = (str(folders.home), str(folders.config), os.path.realpath(cwd), dict(os.environ), text)
    answer = control.check(folders, question) or checking.answer(question)
    report = msgspec.convert(answer, checking.Report)
    warn(report.problems)
    if as_json:
        print_json(answer)
    else:
        _show(text, report)
    sys.exit(1 if report.decision.strictness else 0)


def _show(text: str, report: checking.Report) -> None:
    click.echo(f"Verdict: {styled(report.decision, COLOURS[report.decision])}")
    if report.note:
        say(report.note)
    for finding in report.findings[:_MAX_SHOWN]:
        colour = COLOURS[finding.decision]
        click.echo(f"\n{styled(finding.rule, colour)} ({finding.decision})")
        if finding.span:
            line, marks = underline(text, finding.span, shutil.get_terminal_size().columns - 4)
            click.echo(f"  {line}\n  {styled(marks, colour)}")
        say(f"  This call {finding.reason}.")
        say(f"  {finding.safer}")
    _say_how_many_more(len(report.findings))
    if effects := list(dict.fromkeys(effect.description for effect in report.effects)):
        say("")
        say("Effects:")
        for effect in effects[:_MAX_SHOWN]:
            say(f"  {effect[:200]}{'...' if len(effect) > 200 else ''}")
        _say_how_many_more(len(effects))


def _say_how_many_more(total: int) -> None:
    if total > _MAX_SHOWN:
        say(f"  ... and {total - _MAX_SHOWN:,} more; --json lists them all")


def underline(text: str, span: Span, width: int) -> tuple[str, str]:
    """The line on which the span starts, cut to about `width`, and the marks to print beneath it."""
    start, end = span
    width = max(width, 40)
    before = text[:start].rpartition("\n")[2]
    marked, goes_on, _ = text[start:end].partition("\n")
    after = "" if goes_on else text[end:].partition("\n")[0]
    if len(before) + len(marked) + len(after) > width and len(before) > width // 3:
        before = "..." + before[-(width // 3) :]
    room = width - len(before)
    if goes_on or len(marked) + len(after) > room:
        room -= 3
        marked, after = marked[:room], after[: max(0, room - len(marked))] + "..."
    before, marked = printable(before), printable(marked)
    return before + marked + printable(after), " " * _cells(before) + "^" * max(1, _cells(marked))


def _cells(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text if not unicodedata.combining(c)
    )
