"""Keeps the files that hold this user's paths out of a project's repository."""

import os
import re
from pathlib import Path

from handrail.git import glance


def is_tracked(file: Path) -> bool:
    target = Path(os.path.realpath(file))
    return glance(target.parent, "ls-files", "--error-unmatch", "--", target.name) is not None


def exclude(file: Path) -> None:
    """Through `info/exclude`, which unlike `.gitignore` is no change to the project."""
    if glance(file.parent, "check-ignore", "--", file.name) is not None:
        return
    answer = glance(file.parent, "rev-parse", "--show-prefix", "--git-path", "info/exclude")
    if answer is None:
        return
    prefix, _, excludes_name = answer.rstrip("\n").partition("\n")
    pattern = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", prefix + file.name)
    excludes = file.parent / excludes_name
    excludes.parent.mkdir(exist_ok=True)
    with excludes.open("ab") as stream:
        stream.write(os.fsencode(f"\n{pattern}\n"))
