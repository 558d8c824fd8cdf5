"""`handrail simulate`: what the hook would answer."""

import json
import os
import sys
from pathlib import Path

import click

from handrail.cli._hosts import HOST_NAMES
from handrail.cli._shared import COLOURS, json_option, print_json, say, styled


@click.command()
@click.argument("payload", required=False)
@click.option("--host", type=HOST_NAMES, help="The sender. By default the payload tells.")
@json_option
def command(payload: str | None, host: str | None, as_json: bool) -> None:
    """Show the hook's reply to a payload. Nothing is run or recorded.

    PAYLOAD is a file, `-` for standard input, JSON, or the name of a built-in example.
    Without it, every example is shown.

    \b
    Examples:
      handrail simulate
      handrail simulate read-key --host codex
      handrail simulate payload.json --json
    """
    from handrail.folders import Folders
    from handrail.hook import Hook
    from handrail.hosts import HOSTS
    from handrail.hosts.examples import COMMANDS, example_payload
    from handrail.hosts.payload import Caller
    from handrail.limits import UncheckedError

    if payload is None or payload in COMMANDS:
        host = host or "claude"
        names = [payload] if payload else list(COMMANDS)
        payloads = {name: example_payload(name, HOSTS[host], os.getcwd()) for name in names}
    else:
        payloads = {"": _read(payload, ", ".join(COMMANDS))}
    hook = Hook(Folders.for_user())
    caller = Caller(host=host or "", cwd=os.getcwd(), environment=dict(os.environ))
    reports = []
    for name, raw in payloads.items():
        try:
            outcome = hook.decide(raw, caller, preview=True)
        except UncheckedError as error:
            raise click.ClickException(f"The hook would treat this as unchecked: {error}.") from None
        verdict, event = outcome.verdict, outcome.event
        rules = list(dict.fromkeys(finding.rule for finding in verdict.findings))
        report = {"host": event.host, "moment": event.moment, "decision": verdict.decision, "rules": rules}
        reports.append(({"example": name} if name else {}) | report | {"reply": outcome.reply})
        if as_json:
            continue
        subject = f"{name:<17}{COMMANDS[name]}" if name else f"{event.host}, {event.moment}"
        click.echo(styled(f"{verdict.decision:<8}", COLOURS[verdict.decision]), nl=False)
        say(subject + "".join(f"  [{rule}]" for rule in rules))
        if payload:
            click.echo(json.dumps(outcome.reply, indent=2) if outcome.reply else "The hook prints nothing.")
    if as_json:
        print_json(reports[0] if payload else reports)


def _read(payload: str, examples: str) -> bytes:
    if payload.lstrip().startswith("{"):
        return os.fsencode(payload)
    if payload != "-" and not os.path.exists(payload):
        raise click.BadParameter(f"it is neither a file nor an example ({examples})", param_hint="PAYLOAD")
    raw = sys.stdin.buffer.read() if payload == "-" else Path(payload).read_bytes()
    return raw.removeprefix(b"\xef\xbb\xbf")
