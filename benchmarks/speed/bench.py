"""A throwaway home with a repository in it, and ways to time a program there."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

HANDRAIL = [str(Path(sys.executable).with_name("handrail"))]
TESTS = Path(__file__).resolve().parents[2] / "tests"

# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
_MEASURE = """
import os, sys, time
began = time.perf_counter()
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
print(time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Bench:
    def __init__(self, home):
        self.home = home
        self.project = home / "project"
        path = [os.path.dirname(shutil.which("node") or "/bin/"), os.defpath]
        self.environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join(path),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_CODE_SESSION_ATTENDED": "1",
        }
        self.write("src/app.py", "a = 1\n")
        self.write(".gitignore", "node_modules/\n")
        for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            self.run(["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *command])

    def write(self, name, text):
        file = self.project / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def run(self, argv, given=b""):
        done = subprocess.run(argv, input=given, env=self.environment, cwd=self.project, capture_output=True)
        assert done.returncode == 0, (argv, done.stdout, done.stderr)
        return done.stdout

    def handrail(self, *arguments):
        return self.run([*HANDRAIL, *arguments])

    def milliseconds(self, argv, given=b""):
        """Of a hook, which must not stop the call or fail to check it."""
        began = time.perf_counter()
        reply = self.run(argv, given)
        elapsed = time.perf_counter() - began
        assert not any(word in reply for word in (b"check/unfinished", b"ermissionDecision")), reply[:500]
        return elapsed * 1000

    def measure(self, argv, given=b""):
        """The milliseconds and peak megabytes of a command."""
        seconds, peak, status = self.run([sys.executable, "-I", "-S", "-c", _MEASURE, *argv], given).split()
        assert status == b"0" or (status == b"1" and argv[1] in ("scan", "diff", "audit")), argv  # a finding
        return float(seconds) * 1000, int(peak) / (1e6 if sys.platform == "darwin" else 1e3)

    def daemon_megabytes(self):
        """With its helpers."""
        pid = json.loads(self.handrail("daemon", "status", "--json"))["pid"]
        rows = map(bytes.split, self.run(["ps", "-Ao", "pgid=,rss="]).splitlines())
        return sum(int(size) for group, size in rows if int(group) == pid) / 1000

    def payload(self, host, name, **changes):
        """One that the real host sent, moved to this project."""
        sent = json.loads((TESTS / "hosts" / "payloads" / host / f"{name}.json").read_text())
        transcript = self.home / f".{host}" / Path(sent["transcript_path"]).name
        return sent | {"cwd": str(self.project), "transcript_path": str(transcript)} | changes

    def hook_call(self, host, payload):
        """The installed entry, in the shell that the host uses."""
        file = self.home / f".{host}" / ("hooks.json" if host == "codex" else "settings.json")
        entry = json.loads(file.read_text())["hooks"][payload["hook_event_name"]][-1]["hooks"][-1]["command"]
        return [shell_of(host), "-c", entry], json.dumps(payload).encode()


def shell_of(host):
    return "/bin/sh" if host == "claude" else shutil.which("bash")


@contextmanager
def hooked(home):
    bench = Bench(home)
    try:
        bench.handrail("install", "--host=claude", "--host=codex", "--host=gemini")
        yield bench
    finally:
        bench.handrail("daemon", "stop")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def number(value):
    return f"{value:,.{1 if value < 100 else 0}f}"
