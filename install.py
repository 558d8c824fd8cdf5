#!/usr/bin/env python3
"""Install Handrail into a private environment, hook every agent that is found, and test the hook.

Run it again to upgrade. Options go to `handrail install`, such as --host NAME and --project PATH.
"""

# This file must also load on an old Python, to find a newer one or say that it needs one.
from __future__ import annotations

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 11)


def require_python() -> None:
    """Starts the script again under a newer Python, if this one is too old."""
    if sys.version_info >= OLDEST_PYTHON:
        return
    for minor in range(OLDEST_PYTHON[1], 30):
        python = shutil.which(f"python3.{minor}")
        # A version manager's stub is on the path whether or not that version is selected.
        if python and subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
            os.execv(python, [python, *sys.argv])
    sys.exit(f"Handrail needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")


def make_environment(folder: Path, *requirement: str) -> None:
    """Creates or updates a virtual environment, with the dependency versions that the tests ran on."""
    python = folder / "bin" / "python"
    has_own_pip = importlib.util.find_spec("ensurepip") is not None  # Debian packages it apart
    if not has_own_pip and importlib.util.find_spec("pip") is None:
        sys.exit("This Python has no pip. On Debian and Ubuntu: sudo apt install python3-venv")
    if not (folder / "bin" / "pip").exists() or not python.exists():
        venv.create(folder, symlinks=True, with_pip=has_own_pip, clear=not python.exists())
    pip = [str(python), "-Im", "pip"] if has_own_pip else [sys.executable, "-m", "pip", f"--python={python}"]
    options = ["--quiet", "--disable-pip-version-check", "--constraint", "constraints.txt"]
    if subprocess.run([*pip, "install", *options, *requirement], cwd=PROJECT).returncode:
        sys.exit("pip could not install Handrail; its message is above.")


def link_command(command: Path, home: Path) -> None:
    search_path = [Path(folder) for folder in os.get_exec_path()]
    folders = [home / ".local" / "bin", home / "bin"]
    link = next((folder for folder in folders if folder in search_path), folders[0]) / "handrail"
    if link.exists() and not link.resolve().is_relative_to(command.parents[2].resolve()):
        print(f"{link} is another program and stays as it is. This one is {command}")
        return
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(command)
    print(f"The `handrail` command is {link}")
    if link.parent not in search_path:
        print("Its folder is not on your PATH. Add this line to your shell's start-up file:")
        print(f'  export PATH={shlex.quote(str(link.parent))}:"$PATH"')


def main() -> int:
    if {"-h", "--help"} & set(sys.argv):
        print(__doc__)
        return 0
    require_python()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    home = Path.home()
    data = home / ".local" / "share" / "handrail"
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    environments = data / "environments"
    environments.mkdir(exist_ok=True)
    # An upgrade is built beside the old environment, which guards open sessions until it is complete.
    fresh = Path(tempfile.mkdtemp(prefix="", dir=environments))
    command = fresh / "bin" / "handrail"
    print("Installing Handrail and its dependencies ...")
    try:
        make_environment(fresh, ".")
        python = fresh / "bin" / "python"
        return subprocess.run([python, "-Im", "handrail", "install", *sys.argv[1:]]).returncode
    finally:
        launcher = data / "hook"
        if launcher.exists() and os.fsencode(f"/environments/{fresh.name}/") in launcher.read_bytes():
            link_command(command, home)
            unused = [folder for folder in environments.iterdir() if folder != fresh]
        else:
            unused = [fresh]
        for folder in unused:
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Handrail could not be installed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
