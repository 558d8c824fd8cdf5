"""A world in which calls are judged for real, and `handrail undo` can be typed.

The commands are only shown to the engine. Each test does the damage itself.
"""

import os
import shutil
import stat
import subprocess

import pytest
from click.testing import CliRunner
from support.world import World

from handrail.cli import _handrail
from handrail.snapshots.vault import Vault


def picture(path):
    """All that undo must bring back: each name's kind, mode and content."""
    mode = os.lstat(path).st_mode
    if stat.S_ISLNK(mode):
        return "link", os.readlink(path)
    if stat.S_ISDIR(mode):
        return oct(mode), {child.name: picture(child) for child in path.iterdir()}
    return oct(mode), path.read_bytes()


def remove(path):
    if path.is_symlink() or not path.is_dir():
        return path.unlink()
    for folder, _, _ in os.walk(path):
        os.chmod(folder, 0o700)
    return shutil.rmtree(path)


class Desk(World):
    def judge(self, call, **fields):
        """The rules that it meets."""
        return {finding.rule for finding in self.engine.judge(self.event(call, **fields)).findings}

    def undo(self, *arguments, code=0):
        done = CliRunner().invoke(_handrail, ["undo", *map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.output

    def snapshots(self):
        return Vault(self.folders.state).snapshots()

    def stored_bytes(self):
        return (self.folders.state / "snapshots.db").stat().st_size

    def ask_git(self, *arguments):
        options = {"cwd": self.project, "capture_output": True, "text": True, "check": True}
        return subprocess.run(["git", *arguments], **options).stdout.strip()


@pytest.fixture(name="desk")
def desk_fixture(tmp_path, monkeypatch):
    desk = Desk(tmp_path)
    monkeypatch.setenv("HOME", str(desk.home))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.chdir(desk.project)
    return desk
