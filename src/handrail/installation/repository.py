"""Keeps the files that hold this user's paths out of a project's repository."""

import os
import re
import subprocess
from pathlib import Path


def is_tracked(file: Path) -> bool:
    target = Path(os.path.realpath(file))
    return _git(target.parent, "ls-files", "--error-unmatch", "--", target.name) is not None


def exclude(file: Path) -> None:
    """Through `info/exclude`, which unlike `.gitignore` is no change to the project."""
    if _git(file.parent, "check-ignore", "--", file.name) is not None:
        return
    answer = _git(file.parent, "rev-parse", "--show-prefix", "--git-path", "info/exclude")
    if answer is None:
        return
    prefix, _, excludes_name = answer.rstrip("\n").partition("\n")
    pattern = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", prefix + file.name)
    excludes = file.parent / excludes_name
    excludes.parent.mkdir(exist_ok=True)
    with excludes.open("ab") as stream:
        stream.write(os.fsencode(f"\n{pattern}\n"))


def _git(folder: Path, *arguments: str) -> str | None:
    """None if git says no, is missing, or finds no repository."""
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        return os.fsdecode(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    except (OSError, subprocess.CalledProcessError):
        return None
