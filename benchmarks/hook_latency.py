#!/usr/bin/env python3
"""Time the installed hook against a bare Python start, in a throwaway home.

Run it with the Python that has Handrail. The cases take turns, so load on the machine hits them alike.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from pydoc_data.topics import topics

BARE = "python -I -S -c pass"
IN_SHELL = "the same through sh -c"
ORDINARY = "cd src && grep -rn TODO . | head -20 && python -m pytest -q tests 2>&1 | tail -5"


def tool_use(event, tool, arguments, **more):
    return {"hook_event_name": event, "tool_name": tool, "tool_input": arguments, **more}


CALLS = {
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the failing test."},
    "shell: ls": tool_use("PreToolUse", "Bash", {"command": "ls"}),
    "shell: five commands": tool_use("PreToolUse", "Bash", {"command": ORDINARY}),
    "shell: needs a look at git": tool_use("PreToolUse", "Bash", {"command": "git restore src/app.py"}),
    "edit": tool_use("PreToolUse", "Edit", {"file_path": "src/app.py", "old_string": "a", "new_string": "b"}),
    "the same output again: 10 KB": tool_use(
        "PostToolUse", "Bash", {"command": "ls"}, tool_response={"stdout": "file.txt\n" * 1100}
    ),
}
FRESH_OUTPUTS = {
    "new output: 10 KB": (10_000, 31),
    "new output: 100 KB": (100_000, 7),
    "new output: 1 MB": (1_000_000, 3),
}


class Bench:
    def __init__(self, home):
        self.project = home / "project"
        (self.project / "src").mkdir(parents=True)
        (self.project / "src" / "app.py").write_text("a = 1\n")
        self.environment = {"HOME": str(home), "PATH": os.defpath, "CLAUDE_PROJECT_DIR": str(self.project)}
        for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            self.run(["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *command])
        self.handrail("install", "--host", "claude")
        self.hooks = json.loads((home / ".claude" / "settings.json").read_text())["hooks"]

    def run(self, argv, payload=b""):
        options = {"env": self.environment, "cwd": self.project, "capture_output": True, "check": True}
        return subprocess.run(argv, input=payload, **options)

    def handrail(self, *arguments):
        self.run([sys.executable, "-m", "handrail", *arguments])

    def hook_case(self, call):
        entry = self.hooks[call["hook_event_name"]][-1]["hooks"][-1]["command"]
        return ["/bin/sh", "-c", entry], json.dumps(call | {"cwd": str(self.project)}).encode()

    def milliseconds(self, argv, payload=b""):
        started = time.perf_counter()
        done = self.run(argv, payload)
        elapsed = time.perf_counter() - started
        if done.stdout:
            sys.exit(f"The hook should have been silent: {done.stdout.decode()}")
        return elapsed * 1000

    def fresh_output(self, size, number):
        """Prose that the scan cache has not seen: Python's own manual, from a new place each time."""
        manual = "\n".join(topics.values()) * 3
        text = manual[number * 10_007 :][:size]
        return self.milliseconds(
            *self.hook_case(
                tool_use("PostToolUse", "Bash", {"command": "make"}, tool_response={"stdout": text})
            )
        )

    def daemon_megabytes(self):
        status = json.loads(self.run([sys.executable, "-m", "handrail", "daemon", "status", "--json"]).stdout)
        return int(self.run(["ps", "-o", "rss=", "-p", str(status["pid"])]).stdout) / 1024

    def first_call(self, name):
        self.handrail("daemon", "stop")
        return self.milliseconds(*self.hook_case(CALLS[name]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="warm calls of each case")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(Path(home).resolve())
        try:
            bare = [sys.executable, "-I", "-S", "-c", "pass"]
            cases = {BARE: (bare, b""), IN_SHELL: (["/bin/sh", "-c", shlex.join(bare)], b"")}
            cases |= {name: bench.hook_case(call) for name, call in CALLS.items()}
            rounds = [[bench.milliseconds(*case) for case in cases.values()] for _ in range(runs)]
            times = dict(zip(cases, zip(*rounds, strict=True), strict=True))
            for name, (size, count) in FRESH_OUTPUTS.items():
                times[name] = [bench.fresh_output(size, number) for number in range(count)]
            memory = bench.daemon_megabytes()
            for name in ("prompt", "shell: five commands"):
                times[f"no daemon, {name}"] = [bench.first_call(name) for _ in range(9)]
        finally:
            bench.handrail("daemon", "stop")
    baseline = statistics.median(times[BARE])
    print(f"{'':34}{'median ms':>10}{'over bare':>11}{'ratio':>8}")
    for name, samples in times.items():
        median = statistics.median(samples)
        print(f"{name:34}{median:10.1f}{median - baseline:11.1f}{median / baseline:8.2f}")
    print(f"The daemon held {memory:.0f} MB.")


if __name__ == "__main__":
    main()
