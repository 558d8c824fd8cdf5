"""A throwaway home and project, with an engine and the command line to try on them."""

import time

import pytest
from click.testing import CliRunner

from handrail.cli import _handrail
from handrail.engine import Engine
from handrail.events import Event, Moment, ShellCall
from handrail.folders import Folders
from handrail.installation.atomic import write_atomically

# Harmless commands that meet a known rule whatever the built-in guards think.
PATTERNS = "[commands]\nask = ['make deploy']\ndeny = ['make ruin']\n"
ASKS = "make deploy"
DENIED = "make ruin"
TOUCHES_HANDRAIL = "handrail pause 10m"


class Bench:
    def __init__(self, folder, monkeypatch):
        self.folder = folder.resolve()
        self.monkeypatch = monkeypatch
        self.folders = Folders.for_hook(self.folder / "home")
        self.folders.config.mkdir(parents=True)
        self.project = self.new_project("project")
        monkeypatch.setenv("HOME", str(self.folders.home))
        monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
        monkeypatch.delenv("HANDRAIL_PRESET", raising=False)
        monkeypatch.chdir(self.project)
        self.configure()
        self.restart()

    def new_project(self, name):
        (self.folder / name / ".git").mkdir(parents=True)
        (self.folder / name / ".git" / "HEAD").touch()
        return self.folder / name

    def restart(self):
        self.engine = Engine(self.folders)

    def configure(self, text=""):
        """In one step, since a courier may be reading it."""
        write_atomically(self.folders.config_file, f"{text}\n{PATTERNS}".encode(), 0o600)

    def configure_project(self, text):
        (self.project / ".handrail.toml").write_text(text)

    def event(self, command, **fields):
        defaults = {
            "moment": Moment.BEFORE_TOOL,
            "cwd": str(self.project),
            "environment": {"HOME": str(self.folders.home)},
            "host": "codex",
            "session": "first",
            "call": ShellCall(command) if command else None,
        }
        return Event(**defaults | fields)

    def judge(self, command, **fields):
        return self.engine.judge(self.event(command, **fields))

    def decision(self, command, **fields):
        return self.judge(command, **fields).decision

    def run(self, *arguments, **options):
        return CliRunner().invoke(_handrail, list(map(str, arguments)), catch_exceptions=False, **options)

    def skip_ahead(self, seconds):
        now = time.time
        self.monkeypatch.setattr(time, "time", lambda: now() + seconds)

    def saved_bytes(self):
        return b"".join(file.read_bytes() for file in self.folders.state.iterdir())


@pytest.fixture(name="bench")
def bench_fixture(tmp_path, monkeypatch):
    return Bench(tmp_path, monkeypatch)
