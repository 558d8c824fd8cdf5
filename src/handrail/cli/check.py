"""`handrail check`: what the hook would say to a shell command."""

import os
import shutil
import sys
import unicodedata
from typing import TYPE_CHECKING

import click

from handrail.cli._shared import COLOURS, json_option, print_json, say, styled, warn
from handrail.printable import printable
from handrail.verdicts import Span, Verdict

if TYPE_CHECKING:
    from handrail.engine import Assessment

_MAX_SHOWN = 20  # findings, and effects
_OFF_DUTY = {
    "paused": "Handrail is paused, so only the self/* rules apply.",
    "ignored": "This project is ignored, so only the self/* rules apply.",
}


@click.command()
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
    from handrail.engine import Engine
    from handrail.events import Event, Moment, ShellCall
    from handrail.folders import Folders
    from handrail.limits import MAX_PAYLOAD_BYTES

    if text == "-":
        text = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES).decode("utf-8-sig", "replace")
    event = Event(
        moment=Moment.BEFORE_TOOL,
        cwd=os.path.realpath(cwd),
        environment=dict(os.environ),
        call=ShellCall(text),
    )
    verdict, assessment = Engine(Folders.for_user(), typed=True).explain(event)
    warn(assessment.config.problems)
    if as_json:
        print_json(_report(verdict, assessment))
    else:
        _show(text, verdict, assessment)
    sys.exit(1 if verdict.decision.strictness else 0)


def _report(verdict: Verdict, assessment: "Assessment") -> dict[str, object]:
    return {
        "decision": verdict.decision,
        "message": verdict.reason,
        "note": _note(verdict, assessment),
        "findings": [
            {
                "rule": finding.rule,
                "decision": assessment.decision_of(finding),
                "detail": finding.detail,
                "span": finding.span,
            }
            for finding in verdict.findings
        ],
        "effects": [{"description": effect.describe(), "span": effect.span} for effect in assessment.effects],
    }


def _show(text: str, verdict: Verdict, assessment: "Assessment") -> None:
    from handrail.policy.messages import reason
    from handrail.rules.catalog import catalog

    click.echo(f"Verdict: {styled(verdict.decision, COLOURS[verdict.decision])}")
    if note := _note(verdict, assessment):
        say(note)
    for finding in verdict.findings[:_MAX_SHOWN]:
        decision = assessment.decision_of(finding)
        click.echo(f"\n{styled(finding.rule, COLOURS[decision])} ({decision})")
        if finding.span:
            line, marks = underline(text, finding.span, shutil.get_terminal_size().columns - 4)
            click.echo(f"  {line}\n  {styled(marks, COLOURS[decision])}")
        say(f"  This call {reason(finding)}.")
        say(f"  {catalog()[finding.rule].safer}")
    _say_how_many_more(len(verdict.findings))
    if effects := list(dict.fromkeys(effect.describe() for effect in assessment.effects)):
        say("")
        say("Effects:")
        for effect in effects[:_MAX_SHOWN]:
            say(f"  {effect[:200]}{'...' if len(effect) > 200 else ''}")
        _say_how_many_more(len(effects))


def _say_how_many_more(total: int) -> None:
    if total > _MAX_SHOWN:
        say(f"  ... and {total - _MAX_SHOWN:,} more; --json lists them all")


def _note(verdict: Verdict, assessment: "Assessment") -> str:
    if verdict.decision is assessment.decision:
        return _OFF_DUTY.get(assessment.off_duty, "")
    if assessment.config.settings.preset == "observe":
        return f"The observe preset stops nothing. Otherwise the verdict would be: {assessment.decision}."
    return "This call was approved with `handrail allow`, and will pass once."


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
