"""Drives the agents' own npm packages against a scripted model."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from handrail.hosts import HOSTS

AGENTS = Path(os.environ.get("HANDRAIL_TEST_HOSTS") or Path(__file__).parents[2] / ".hosts")
RIG = Path(__file__).with_name("rig") / "run.py"

_PROGRAMS = AGENTS.absolute() / "node_modules" / ".bin"
_UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_UNSHARE += ["--map-current-user", "--keep-caps"] if os.getuid() else []


class Session(NamedTuple):
    shown: dict[str, str]  # each step's result, by its name
    sent: str  # every request to the model
    output: str  # what the agent printed


@cache
def _hindrance():
    if not shutil.which("node") or not all((_PROGRAMS / name).exists() for name in HOSTS):
        return "the real agents are not installed; `python3 scripts/test.py` installs them where npm exists"
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        return "the real agents only run in a private network namespace, which cannot be made here"
    return ""


def require_agents():
    if reason := _hindrance():
        (pytest.fail if os.environ.get("HANDRAIL_REQUIRE_HOSTS") else pytest.skip)(reason)


def drive(account, host, steps, sub_steps=None, **options):
    """Steps are given by name. See rig/run.py for their forms and for the options."""
    lanes = {"main": steps, "sub": sub_steps or {}}
    folders = [_PROGRAMS, Path(sys.executable).parent, Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
    options |= {
        "host": host,
        "home": str(account.home),
        "cwd": str(account.project),
        "path": os.pathsep.join(map(str, folders)),
        "steps": list(lanes["main"].values()),
        "sub_steps": list(lanes["sub"].values()),
    }
    done = account.run(*_UNSHARE, sys.executable, "-B", RIG, json.dumps(options))
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    shown = {}
    for lane, names in lanes.items():
        assert len(report[lane]) == len(names), report["output"]
        assert None not in report[lane], report["output"]
        shown |= zip(names, report[lane], strict=True)
    return Session(shown, report["sent"], report["output"])
