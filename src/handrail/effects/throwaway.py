"""Whether a command says that what it destroys is a throwaway: a test database, an emulator, a temp file."""

import os
import re

from handrail.disk import is_within
from handrail.effects.addresses import host_of, is_local
from handrail.effects.arguments import Arguments
from handrail.effects.machine import Machine
from handrail.rules.paths import special_paths
from handrail.rules.tables import tables

_FILE_IN_ADDRESS = re.compile(r"(?:sqlite\w*|file):/*(/.*)")


def is_throwaway(kind: str, arguments: Arguments, machine: Machine) -> bool:
    if kind.startswith("git/"):
        return machine.is_fresh(machine.locate("."), with_history=True) and kind not in (
            "git/force-push",
            "git/delete-remote-branch",
        )
    known = tables()
    if not kind.startswith(known.may_be_throwaway):
        return False
    # Only what the command itself sets: the caller's environment may come from the project.
    assigned = {name: machine.variable(name).text for name in machine.scope.exported}
    stages = [*(assigned.get(name) for name in known.stage_variables), *_texts(arguments, "--env")]
    urls = (text for text in [*assigned.values(), *arguments.texts] if re.match(r"\w+://\w", text))
    is_here = all(is_local(host_of(address)) for address in [*urls, *_texts(arguments, "-h", "--host")])
    if kind == "database/destroy" and is_here and {"test", "testing"}.intersection(stages):
        return True
    if any(is_local(host_of(url)) for url in _texts(arguments, "--endpoint-url")):
        return True
    places = [*_texts(arguments, *known.location_options), *filter(None, [assigned.get("DATABASE_URL")])]
    return bool(places) and all(map(_is_temporary, places))


def _texts(arguments: Arguments, *options: str) -> list[str]:
    return [value.text for value in arguments.values(*options)]


def _is_temporary(place: str) -> bool:
    if address := _FILE_IN_ADDRESS.match(place):
        place = address[1]
    return any(is_within(os.path.normpath(place), folder) for folder in special_paths().temporary)
