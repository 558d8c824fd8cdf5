"""Sends a harmless and a harmful example through the launcher, as an agent would."""

import subprocess

import msgspec

from handrail.assessment import UNFINISHED
from handrail.engine import Engine
from handrail.events import Event, Moment, ShellCall
from handrail.folders import Folders
from handrail.hosts.examples import COMMANDS, example_payload
from handrail.hosts.host import HOOK_TIMEOUT_SECONDS, Host
from handrail.verdicts import Decision

_HARMLESS, _HARMFUL = "ordinary", "wipe-home"


class SelfTestError(Exception):
    """The installed hook does not work."""


def self_test(host: Host, folders: Folders) -> str:
    """Returns what it saw. The calls are previews, so `doctor` does not take them for the agent's."""
    outcome = tuple(_is_stopped(name, host, folders) for name in (_HARMLESS, _HARMFUL))
    if outcome == (False, True):
        return f"an ordinary command passes, and `{COMMANDS[_HARMFUL]}` is stopped"
    engine = Engine(folders)
    verdicts = [engine.preview(_event(name, folders)) for name in (_HARMLESS, _HARMFUL)]
    if outcome != tuple(verdict.decision is not Decision.SILENT for verdict in verdicts):
        raise SelfTestError("the hook's verdicts differ from those of this `handrail`")
    if any(finding.rule == UNFINISHED for verdict in verdicts for finding in verdict.findings):
        raise SelfTestError(verdicts[0].reason or verdicts[1].reason or "calls cannot be checked")
    effect = "stops an ordinary command" if outcome[0] else f"lets `{COMMANDS[_HARMFUL]}` through"
    return f"the hook answers, but your config or a pause {effect} (see `handrail status`)"


def _event(name: str, folders: Folders) -> Event:
    home = str(folders.home)
    return Event(
        moment=Moment.BEFORE_TOOL, cwd=home, environment={"HOME": home}, call=ShellCall(COMMANDS[name])
    )


def _is_stopped(name: str, host: Host, folders: Folders) -> bool:
    try:
        done = subprocess.run(
            [str(folders.launcher), host.name, Moment.BEFORE_TOOL, "preview"],
            input=example_payload(name, host, str(folders.home)),
            env={"HOME": str(folders.home)},
            capture_output=True,
            timeout=HOOK_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SelfTestError(f"the launcher cannot be run ({error}). Run `handrail install`.") from None
    if done.returncode:
        raise SelfTestError(f"the hook crashed. See {folders.state / 'daemon.log'}.")
    reply = msgspec.json.decode(done.stdout or b"{}")
    if set(reply) == {"systemMessage"}:  # a preview has no notes, so this is the launcher's warning
        raise SelfTestError(reply["systemMessage"])
    return bool(reply)
