"""A throwaway user account, in which Handrail runs as real processes."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import handrail
from handrail.daemon import control
from handrail.events import Moment
from handrail.folders import Folders
from handrail.hosts import HOSTS, codex
from handrail.hosts.settings_files import lookup
from handrail.installation.entries import find_entries

PAYLOADS = Path(__file__).parents[1] / "hosts" / "payloads"

DISCARDS_WORK = "git reset --hard"
COMMITTED, UNSAVED = "committed text\n", "unsaved text\n"


def captured(host, name, **changes):
    """A payload that the real host sent."""
    return json.loads((PAYLOADS / host / f"{name}.json").read_text()) | changes


def wait_until(condition, seconds=20):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Account:
    def __init__(self, home):
        self.home = home
        self.folders = Folders.for_hook(home)
        self.project = home / "project"
        self.work = self.project / "work.txt"
        self.command = [sys.executable, "-m", "handrail"]
        self.shell = ["/bin/sh"]
        self.before_hook = []  # a command that starts the hook's shell
        self.environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.project.mkdir(parents=True)
        self.work.write_text(COMMITTED)
        self.git("init", "-b", "main")
        self.git("add", ".")
        self.git("-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "-m", "Start")
        self.work.write_text(UNSAVED)

    def run(self, *argv, env=None, cwd=None, **options):
        return subprocess.run(
            list(map(str, argv)),
            env=self.environment | (env or {}),
            cwd=cwd or self.project,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=300,
            **options,
        )

    def git(self, *arguments):
        return self.run(shutil.which("git"), *arguments, check=True).stdout

    def handrail(self, *arguments, **options):
        return self.run(*self.command, *arguments, **options)

    def install(self, *hosts):
        done = self.handrail("install", *(f"--host={host}" for host in hosts or ["claude"]))
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def use_copy_of_package(self):
        """For tests that damage or upgrade the package. Returns its folder."""
        site = self.home / "site"
        shutil.copytree(Path(handrail.__file__).parent, site / "handrail")
        environment = self.home / "environment"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
        libraries = [path for path in sys.path if path.endswith("-packages")]
        packages = next(environment.glob("lib/*/site-packages"))
        (packages / "paths.pth").write_text("\n".join([str(site), *libraries]))
        self.command[0] = str(environment / "bin" / "python")
        return site / "handrail"

    def configure(self, text):
        self.folders.config.mkdir(parents=True, exist_ok=True)
        self.folders.config_file.write_text(text)

    def settings(self, host):
        return HOSTS[host].user_file(self.home, {})

    def trust_in_codex(self):
        """Saves what Codex saves when the user trusts the project and the hooks."""
        lines = [f"[projects.{json.dumps(str(self.project))}]", 'trust_level = "trusted"']
        for file in (self.settings("codex"), HOSTS["codex"].project_file(self.project)):
            for entry in find_entries(lookup(file) or {}, file):
                lines += [f"[hooks.state.{json.dumps(codex.trust_key(entry))}]"]
                lines += [f'trusted_hash = "{codex.trust_hash(entry)}"']
        self.settings("codex").parent.mkdir(exist_ok=True)
        self.settings("codex").with_name("config.toml").write_text("\n".join(lines) + "\n")

    def payload(self, host, command):
        name = "BeforeTool-run_shell_command" if host == "gemini" else "PreToolUse-Bash"
        unique = {"timestamp" if host == "gemini" else "tool_use_id": os.urandom(8).hex()}
        return captured(host, name, cwd=str(self.project), tool_input={"command": command}, **unique)

    def entry(self, host, moment=Moment.BEFORE_TOOL):
        """The command line with which the host starts the installed hook."""
        groups = json.loads(self.settings(host).read_text())["hooks"][HOSTS[host].events[moment]]
        shell = self.shell if HOSTS[host].uses_posix_shell else [shutil.which("bash") or "/bin/sh"]
        return [*shell, "-c", groups[-1]["hooks"][-1]["command"]]

    def fire(self, payload, host="claude", moment=Moment.BEFORE_TOOL, env=None):
        text = payload if isinstance(payload, str) else json.dumps(payload)
        attended = {"CLAUDE_CODE_SESSION_ATTENDED": "1"} if host == "claude" else {}
        return self.run(*self.before_hook, *self.entry(host, moment), input=text, env=attended | (env or {}))

    def reply(self, *arguments, **options):
        """The reply, with hookSpecificOutput flattened into it."""
        done = self.fire(*arguments, **options)
        assert (done.returncode, done.stderr) == (0, "")
        reply = json.loads(done.stdout or "{}")
        return reply | reply.pop("hookSpecificOutput", {})

    def decision(self, command, host="claude", **options):
        reply = self.reply(self.payload(host, command), host, **options)
        return reply.get("permissionDecision") or reply.get("decision") or "silent"

    def daemon_pid(self):
        status = control.status(self.folders)
        return status and status.pid


@contextmanager
def open_account(home):
    account = Account(home.resolve())
    try:
        yield account
    finally:
        control.stop(account.folders)


@pytest.fixture(name="account")
def account_fixture(tmp_path):
    with open_account(tmp_path / "home") as account:
        yield account
