"""`handrail pause`: stop checking for a while."""

import re
import time

import click

from handrail.cli._floor import mention_floor
from handrail.cli._shared import say
from handrail.days import local_time
from handrail.folders import Folders
from handrail.policy.standing import pause_until
from handrail.store import Store

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_PART = r"(\d{1,9}(?:\.\d+)?) ?(d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"
_MAX_DAYS = 7


@click.command()
@click.argument("duration", nargs=-1, required=True, metavar="DURATION")
def command(duration: tuple[str, ...]) -> None:
    """Stop checking calls for a while, in every project.

    DURATION is such as 90s, 10m or 1h30m; a bare number is minutes.
    `handrail pause off` ends the pause. An agent still cannot change Handrail itself.

    \b
    Examples:
      handrail pause 10m
      handrail pause off
    """
    seconds = _seconds(" ".join(duration))
    end = time.time() + seconds if seconds else None
    pause_until(Store(Folders.for_user().state), end)
    if end:
        say(f"Paused until {local_time(end)}. `handrail pause off` ends the pause sooner.")
        mention_floor()
    else:
        say("Not paused: calls are checked.")


def _seconds(duration: str) -> float:
    text = duration.strip().lower()
    if text == "off":
        return 0
    if re.fullmatch(r"[\d.]+", text):
        text += "m"
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise click.BadParameter("give a time such as 90s, 10m or 1h30m, or off.", param_hint="DURATION")
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))
    if seconds > _MAX_DAYS * _UNITS["d"]:
        message = f"at most {_MAX_DAYS} days. To stop checking a project for good, use `handrail ignore`."
        raise click.BadParameter(message, param_hint="DURATION")
    return seconds
