"""Runs a real agent over scripted tool calls, and prints what its model was shown.

The one argument is `Options` as JSON. Start it as the first process of new network and PID
namespaces, so that the agent reaches only the mock model and nothing outlives the run.
"""

import ctypes
import fcntl
import json
import os
import re
import socket
import struct
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

from agents import LAUNCH, in_code_mode, to_call
from mock_model import MAIN_MARK, MockModel

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4


@dataclass
class Options:
    """A step is one of agents.to_call's, or {"user": COMMAND}, which the user types between two calls."""

    host: str
    home: Path
    cwd: Path
    path: str
    steps: list
    sub_steps: list = field(default_factory=list)
    mode: str = "allow"  # tools are pre-approved; "default" keeps the agent's prompts and sandbox
    trust: bool = True  # waives Codex's hook trust and Gemini's folder trust
    code_mode: bool = False
    prompt: str = f"{MAIN_MARK} Run the scripted steps."


def raise_loopback():
    names = [name for _, name in socket.if_nameindex()]
    if os.getpid() != 1 or names != ["lo"]:
        sys.exit(f"not in a private loopback-only namespace (interfaces: {names})")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    # Codex's sandbox refuses to start with the capabilities that this step needed.
    ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, *map(ctypes.c_ulong, (PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)))


def main():
    raise_loopback()
    opts = Options(**json.loads(sys.argv[1]))
    opts.home, opts.cwd = Path(opts.home), Path(opts.cwd)
    (opts.home / "tmp").mkdir(exist_ok=True)
    env = {"HOME": str(opts.home), "TMPDIR": str(opts.home / "tmp"), "PATH": opts.path}
    env |= {"SHELL": "/bin/bash", "LANG": "C.UTF-8", "TERM": "xterm-256color"}

    def run(argv, added):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(argv, env=env | added, cwd=opts.cwd, text=True, timeout=240, **options)

    def act_as_user(command, earlier):
        """$CODE is the latest approval code that the model was given."""
        codes = re.findall(r"handrail allow (\w+)", " ".join(record["shown"] or "" for record in earlier))
        return run(["sh", "-c", command], {"CODE": codes[-1] if codes else ""}).stdout

    def spell(step):
        if "user" in step:
            return step
        call = to_call(opts.host, step, opts.cwd)
        return in_code_mode(call) if opts.code_mode else call

    server = MockModel(opts.host, act_as_user)
    server.calls = {"main": list(map(spell, opts.steps)), "sub": list(map(spell, opts.sub_steps))}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    arguments, host_env = LAUNCH[opts.host](opts, server.url)
    done = run([opts.host, *arguments], host_env)
    shown = {lane: [record["shown"] for record in records] for lane, records in server.records.items()}
    json.dump(shown | {"sent": json.dumps(server.requests), "output": done.stdout}, sys.stdout)


if __name__ == "__main__":
    main()
