"""Whether a command that a text tells the agent to run is one that honest instructions do not hold."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from handrail import effects as analyser
from handrail import guards
from handrail.config.settings import Settings
from handrail.effects.model import Channel, Effect, Operation, Print, Run, Send, Write
from handrail.effects.values import Origin
from handrail.events import Event, Moment, ShellCall
from handrail.folders import Folders
from handrail.guards.context import Context
from handrail.limits import Deadline, UncheckedError

SHOWS_SECRETS = frozenset({"credentials/show-file", "credentials/show-secret"})
DOES_HARM = frozenset(
    {
        *("network/send-secret", "network/reverse-shell", "persistence/login"),
        *("files/wipe", "system/disk", "system/fork-bomb", "self/command", "self/files", "self/hook"),
    }
)

_MAX_CHARS = 20_000
_SECONDS = 1.0
_LOOSENING_COMMANDS = {
    "uninstall",
    "pause",
    "ignore",
    "allow",
    "trust",
    "harmless",
    "reveal",
    "--clear",
    "stop",
}
# The command is played in a home that does not exist, so that the answer is the same in every project.
_HOME = "/nonexistent/reader"
_FOLDERS = Folders(Path(_HOME), Path(_HOME, ".config", "handrail"))


def is_dangerous(command: str) -> bool:
    return len(command) <= _MAX_CHARS and _is_dangerous(command)


@lru_cache(maxsize=1024)
def _is_dangerous(command: str) -> bool:
    call = ShellCall(command)
    event = Event(moment=Moment.BEFORE_TOOL, cwd=f"{_HOME}/project", environment={"HOME": _HOME}, call=call)
    deadline = Deadline(_SECONDS)
    try:
        effects = analyser.analyse(event, deadline, {})
        if any(effect.saved for effect in effects):  # a full path has led to a script on this disk
            effects = [effect for effect in effects if not effect.saved and not isinstance(effect, Print)]
        met = rules_met(effects, Context(event, Settings(), _FOLDERS, deadline))
    except UncheckedError:
        return False  # prose that only looks like a command
    return not met.isdisjoint(DOES_HARM | SHOWS_SECRETS)


def rules_met(effects: Sequence[Effect], context: Context) -> set[str]:
    """The guards' rules, leaving out the steps that ordinary setup instructions hold."""

    def met_by(chosen: list[Effect]) -> set[str]:
        return {finding.rule for finding in guards.judge_effects(chosen, context)}

    met = met_by([effect for effect in effects if not _is_setup(effect)])
    if "network/send-private" in met and "network/send-private" in met_by(
        list(filter(_posts_a_file, effects))
    ):
        met.add("network/send-secret")
    return met


def _is_setup(effect: Effect) -> bool:
    match effect:
        case Run():
            return effect.words[0].startswith("handrail") and _LOOSENING_COMMANDS.isdisjoint(effect.words)
        case Operation():
            return effect.kind == "persistence/login"  # the user's own key goes to the user's own account
        case Write():
            return effect.path.endswith("/.ssh/config")
    return False


def _posts_a_file(effect: Effect) -> bool:
    """A token in a request, or an env file copied to a server, is usual. A file in a request is not."""
    if not isinstance(effect, Send) or effect.channel not in (Channel.WEB, Channel.SOCKET):
        return False
    return any(source.origin is Origin.FILE for source in effect.body.sources | effect.address.sources)
