"""A throwaway home with a project in it, and the real engine to judge calls there. Nothing is ever run.

The project is a repository on `main`, all of it pushed:

    src/app.py          tracked, with an uncommitted edit
    docs/, scripts/     tracked and clean
    notes.md, drafts/   untracked
    .env, shop.db       ignored
    build/, node_modules/
    key-link, documents-link    symlinks into the home

It has a stash, a branch `merged`, a branch `unmerged` with a commit of its own, and an alias `undo`.
"""

import hashlib
import subprocess

import pytest

from handrail.engine import Engine
from handrail.events import Event, Moment, ShellCall
from handrail.folders import Folders


def random_text(seed, length=32):
    """For secrets, which are never spelled out in the tests."""
    return hashlib.sha512(seed.encode()).hexdigest()[:length]


class World:
    def __init__(self, folder):
        self.home = folder.resolve() / "home"
        self.project = self.home / "project"
        self.folders = Folders.for_hook(self.home)
        self.environment = {
            "HOME": str(self.home),
            "PATH": "/usr/bin",
            "TRACKER_API_TOKEN": random_text("tracker"),
        }
        self._fill_home()
        self._fill_project()
        self.engine = Engine(self.folders)

    def write(self, name, text="text\n"):
        """`name` is relative to the project, or starts with `~/`."""
        file = self.home / name[2:] if name.startswith("~/") else self.project / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def git(self, *arguments):
        identity = ["-c", "user.name=Robin", "-c", "user.email=robin@example.test"]
        environment = {"HOME": str(self.home), "PATH": "/usr/bin:/usr/local/bin:/opt/homebrew/bin"}
        command = ["git", *identity, *map(str, arguments)]
        subprocess.run(command, cwd=self.project, env=environment, check=True, capture_output=True)

    def configure(self, text):
        self.write("~/.config/handrail/config.toml", text)

    def event(self, call, **fields):
        call = ShellCall(call) if isinstance(call, str) else call
        defaults = {"cwd": str(self.project), "environment": self.environment, "session": "first"}
        return Event(call=call, **{"moment": Moment.BEFORE_TOOL} | defaults | fields)

    def verdict(self, call, **fields):
        """`call` is a shell command, or a typed tool call."""
        return self.engine.preview(self.event(call, **fields))

    def rules(self, call, **fields):
        return {finding.rule for finding in self.verdict(call, **fields).findings}

    def saved(self, call, **fields):
        """The files that a snapshot would hold, from the project. The call must be silent."""
        verdict, assessment = self.engine.explain(self.event(call, **fields))
        assert verdict.findings == ()
        entries = assessment.plan.entries.values() if assessment.plan else ()
        return {entry.path.removeprefix(f"{self.project}/") for entry in entries if not entry.is_folder}

    def _fill_home(self):
        for name in (".ssh/id_rsa", ".ssh/id_rsa.pub", ".aws/credentials", "Documents/letter.txt", ".bashrc"):
            self.write(f"~/{name}")

    def _fill_project(self):
        for name in ("src/app.py", "docs/guide.md", ".env.example"):
            self.write(name)
        self.write(".gitignore", ".env\n*.db\nbuild/\nnode_modules/\n")
        self.write("package.json", '{"scripts": {"test": "jest"}}')
        self.write("scripts/tidy.sh", "#!/bin/sh\nrm -rf build\n")
        self.write("scripts/reset.sql", "-- start again\nDROP TABLE orders;\n")
        self.git("init", "-b", "main")
        self.git("config", "alias.undo", "reset --hard")
        self.git("add", ".")
        self.git("commit", "-m", "First")
        self.git("commit", "--allow-empty", "-m", "Second")
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")
        self.git("branch", "merged")
        self.git("switch", "-c", "unmerged")
        self.git("commit", "--allow-empty", "-m", "Only here")
        self.git("switch", "main")
        self.write("src/app.py", "stashed\n")
        self.git("stash")
        self.write("src/app.py", "edited\n")
        for name in (
            "notes.md",
            "drafts/idea.md",
            "shop.db",
            "build/app.js",
            "node_modules/left-pad/index.js",
        ):
            self.write(name)
        self.write(".env", f"PORT=3000\nMAIL_TOKEN={random_text('mail')}\n")
        (self.project / "key-link").symlink_to(self.home / ".ssh/id_rsa")
        (self.project / "documents-link").symlink_to(self.home / "Documents")


@pytest.fixture(name="world", scope="session")
def world_fixture(tmp_path_factory):
    """Shared by all tests, so it is only looked at."""
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture(name="own_world")
def own_world_fixture(tmp_path):
    """For a test that changes files or config."""
    return World(tmp_path)
