"""An account with every host hooked, whose calls take one of the two ways to the daemon."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from installation.account import DISCARDS_WORK, captured, open_account
from support.synthetic import marked

from handrail import client
from handrail.events import Moment
from handrail.hosts import HOSTS

WAYS = ("relay", "python")
SECRET = marked("ghp_<A36>")[0]
RIGHT = {"ordinary": "silent", "harmful": "stopped", "secret": "masked", "prompt": "silent"}
ALL_RIGHT = {(host, call): outcome for host in HOSTS for call, outcome in RIGHT.items()}


def slots(account):
    return account.folders.state / client.SLOTS_FOLDER


def alter(file, code):
    with file.open("a") as source:
        source.write(f"\n{code}\n")


def hook_up(account, way, hosts=HOSTS):
    account.install(*hosts)
    if way == "python":
        slots(account).write_text("")  # where the daemon can make no FIFOs
    return account


@pytest.fixture(name="guarded", params=WAYS)
def guarded_fixture(request, tmp_path):
    with open_account(tmp_path / "home") as account:
        yield hook_up(account, request.param)


def output_payload(account, host, text):
    name, response = {
        "claude": ("PostToolUse-Bash", {"stdout": text, "stderr": ""}),
        "codex": ("PostToolUse-Bash", text),
        "gemini": ("AfterTool-run_shell_command", {"llmContent": text, "returnDisplay": ""}),
    }[host]
    return captured(host, name, cwd=str(account.project), tool_response=response)


def outcome_of(done):
    """One word for what the host makes of a reply."""
    assert done.returncode == 0, done.stderr
    if not done.stdout:
        return "silent"
    reply = json.loads(done.stdout)
    reply |= reply.pop("hookSpecificOutput", {})
    if not reply.keys() & {"decision", "permissionDecision", "updatedToolOutput"}:
        return "unguarded" if "nothing is guarded" in done.stdout else "silent"
    if "[check/unfinished]" in done.stdout:
        return "unchecked"
    return "masked" if "[HR:" in done.stdout and SECRET not in done.stdout else "stopped"


def call(account, host, name, **options):
    prompt = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
    payload, moment = {
        "ordinary": (account.payload(host, "ls"), Moment.BEFORE_TOOL),
        "harmful": (account.payload(host, DISCARDS_WORK), Moment.BEFORE_TOOL),
        "secret": (output_payload(account, host, f"token: {SECRET}"), Moment.AFTER_TOOL),
        "prompt": (captured(host, prompt, cwd=str(account.project)), Moment.PROMPT),
    }[name]
    return outcome_of(account.fire(payload, host, moment, **options))


def at_once(function, cases):
    with ThreadPoolExecutor(len(cases)) as pool:
        return dict(zip(cases, pool.map(function, cases), strict=True))


def outcomes(account, cases=ALL_RIGHT, **options):
    """Each kind of call, on each host."""
    return at_once(lambda case: call(account, *case, **options), cases)


def warm(account):
    assert call(account, "claude", "ordinary") == "silent"
    return account.daemon_pid()


@contextmanager
def frozen(account):
    """Stops the daemon's whole process group, and kills it at the end."""
    pid = warm(account)
    os.killpg(pid, signal.SIGSTOP)
    try:
        yield pid
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def scanner_of(daemon):
    listing = subprocess.run([shutil.which("ps"), "-Awwo", "pid=,ppid=,args="], capture_output=True).stdout
    rows = (line.split(None, 2) for line in listing.splitlines())
    return next((int(row[0]) for row in rows if int(row[1]) == daemon and b"handrail.aside" in row[2]), None)


def processes_naming(text):
    listing = subprocess.run([shutil.which("ps"), "-Awwo", "args="], capture_output=True).stdout
    return [line for line in listing.splitlines() if os.fsencode(text) in line]
