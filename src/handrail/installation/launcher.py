"""The script that every hook entry names. It outlives the Python environment that it starts."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from handrail import client
from handrail.daemon import slots
from handrail.folders import Folders, trusted_path
from handrail.installation.atomic import write_atomically

_PROGRAMS = ("head", "sleep", "tr")


def write_launcher(folders: Folders) -> None:
    for folder in (folders.data, folders.state):
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    write_atomically(folders.launcher, os.fsencode(_script(folders)), 0o700)
    folders.config_link.unlink(missing_ok=True)
    folders.config_link.symlink_to(folders.config)


def _script(folders: Folders) -> str:
    search_path = f"{os.defpath}:{trusted_path(str(folders.home))}"
    words: dict[str, object] = {
        "FORMAT": slots.FORMAT,
        "PACKAGE": client.PACKAGE,
        "SLOTS": folders.state / client.SLOTS_FOLDER,
        "MAX_RELAYED_BYTES": slots.MAX_RELAYED_BYTES,
        "SECONDS_BEFORE_TOOL": client.SECONDS_BEFORE_TOOL + client.GRACE_SECONDS,
        "SECONDS_AFTER_TOOL": client.SECONDS_AFTER_TOOL + client.GRACE_SECONDS,
        **{name.upper(): shutil.which(name, path=search_path) or f"/bin/{name}" for name in _PROGRAMS},
    }
    values = {name: shlex.quote(str(word)) for name, word in words.items()}
    command = [sys.executable, "-I", "-S", *client.python_arguments("client", "relay"), str(folders.home)]
    values["CLIENT"] = shlex.join(command)
    template = Path(__file__).with_name("launcher.sh").read_text()
    return re.sub(r"@([A-Z_]+)@", lambda match: values[match[1]], template)
