"""The script that every hook entry names. It outlives the Python environment that it starts."""

import os
import shlex
import sys
from pathlib import Path

from handrail import client
from handrail.folders import Folders
from handrail.installation.atomic import write_atomically


def write_launcher(folders: Folders) -> None:
    for folder in (folders.data, folders.state):
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    command = [sys.executable, "-I", "-S", *client.python_arguments("client", "relay"), str(folders.home)]
    script = Path(__file__).with_name("launcher.sh").read_text().replace("@CLIENT@", shlex.join(command))
    write_atomically(folders.launcher, os.fsencode(script), 0o700)
    folders.config_link.unlink(missing_ok=True)
    folders.config_link.symlink_to(folders.config)
