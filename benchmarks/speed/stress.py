#!/usr/bin/env python3
"""Put the installed hook under load, in a throwaway home. Exits 1 on a wrong or late answer.

Run it with the Python that has Handrail. Each call goes through an entry, as its host would start it.
"""

import argparse
import json
import os
import random
import signal
import statistics
import string
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from pydoc_data.topics import topics

from bench import Bench
from inputs import FIVE_COMMANDS

from handrail import client
from handrail.daemon import control
from handrail.events import Moment
from handrail.folders import Folders
from handrail.hosts import HOSTS

MANUAL = "\n".join(topics.values())
MIX = {"ordinary": 50, "looks at git": 5, "harmful": 10, "output": 15, "secret": 10, "prompt": 10}


class Account(Bench):
    def __init__(self, home):
        super().__init__(home)
        self.folders = Folders.for_hook(home)
        self.write("src/edited.py", "a = 1\n")
        self.run(["git", "add", "."])
        self.handrail("install", *(f"--host={host}" for host in HOSTS))

    def call(self, host, moment, **fields):
        """The reply, and the seconds it took."""
        common = {"hook_event_name": HOSTS[host].events[moment], "cwd": str(self.project), "session_id": host}
        argv, payload = self.hook_call(host, common | fields)
        started = time.perf_counter()
        done = subprocess.run(
            argv, input=payload, env=self.environment, cwd=self.project, capture_output=True
        )
        trouble = f"exit {done.returncode} {done.stderr}" if done.returncode or done.stderr else ""
        return trouble or done.stdout.decode(), time.perf_counter() - started

    def shell(self, host, command, output=None):
        fields = {"tool_name": HOSTS[host].shell_tool, "tool_input": {"command": command}}
        fields["timestamp" if host == "gemini" else "tool_use_id"] = os.urandom(8).hex()
        if output is None:
            return self.call(host, Moment.BEFORE_TOOL, **fields)
        response = {"claude": {"stdout": output}, "codex": output, "gemini": {"llmContent": output}}[host]
        return self.call(host, Moment.AFTER_TOOL, tool_response=response, **fields)

    def daemon_pid(self):
        while not (status := control.status(self.folders)):
            self.shell("claude", "ls")
        return status.pid


def mixed_call(account, number):
    """What was wrong with the answer, if anything, and the seconds it took."""
    chance = random.Random(number)
    host, (kind,) = chance.choice(list(HOSTS)), chance.choices(list(MIX), list(MIX.values()))
    token = "ghp_" + "".join(chance.choices(string.ascii_letters + string.digits, k=36))
    wanted, deadline = [], client.SECONDS_BEFORE_TOOL
    if kind == "prompt":
        reply, seconds = account.call(host, Moment.PROMPT, prompt=f"Fix failing test {number}.")
    elif kind in ("output", "secret"):
        output = f"build {number} passed\n" + "src/app.py\n" * chance.randrange(400)
        if kind == "secret":
            output, wanted = f"{output}token: {token}", [f"build {number} passed", "[HR:"]
        (reply, seconds), deadline = account.shell(host, "make", output), client.SECONDS_AFTER_TOOL
    else:
        command = {"looks at git": "git status && git stash list", "harmful": "git reset --hard"}
        if kind == "looks at git" and HOSTS[host].reports_shell_folder:
            command[kind] = "git restore src/app.py"
        reply, seconds = account.shell(host, f"{command.get(kind, FIVE_COMMANDS)} # {number}")
        wanted = ["[git/"] if kind == "harmful" else []
    is_right = all(part in reply for part in wanted) if wanted else not reply
    if not is_right or token in reply or "check/unfinished" in reply:
        return f"wrong: {host}, {kind}: {reply[:300]}", seconds
    return f"late: {host}, {kind}: {seconds:.1f} s" if seconds > deadline else "", seconds


def spread(seconds):
    median, p99 = statistics.median(seconds), sorted(seconds)[len(seconds) * 99 // 100]
    return f"median {median * 1000:.1f} ms, p99 {p99 * 1000:.1f} ms, longest {max(seconds) * 1000:.1f} ms"


def storm(account, calls, callers, kills):
    """Returns the number of faults."""
    kill_at = set(random.sample(range(calls), kills))
    measure_at = set() if kills else {calls * part // 4 - 1 for part in (1, 2, 3, 4)}
    results, memory, killed = [], [], set()
    started = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        for number, result in enumerate(pool.map(lambda number: mixed_call(account, number), range(calls))):
            results.append(result)
            if number in kill_at:
                while (pid := account.daemon_pid()) in killed:
                    pass
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)
            if number in measure_at:
                memory.append(f"{account.daemon_megabytes():.0f}")
    faults = [fault for fault, _ in results if fault]
    rate = calls / (time.perf_counter() - started)
    print(f"{calls} calls from {callers} callers, {len(killed)} kills: {len(faults)} wrong or late")
    print(f"  {rate:.0f} calls a second, {spread([seconds for _, seconds in results])}")
    if memory:
        print(f"  megabytes held after each quarter: {', '.join(memory)}")
    for fault in faults[:10]:
        print(f"  {fault}")
    return len(faults)


def large_outputs(number):
    """1 MB each, which the scan cache has not seen."""
    code = "".join(file.read_text() for file in sorted(Path(os.__file__).parent.glob("[a-h]*.py")))
    rows = [
        {"id": row, "run": number, "path": f"src/part{row % 977}.py", "ok": True} for row in range(18_000)
    ]
    for text in (MANUAL * 3, code * 2, json.dumps(rows)):
        yield f"{number}\n{text[number * 10_007 :]}".replace(" the ", f" the {number} ")[:1_000_000]


def beside_a_scan(account, rounds):
    alone, beside, scans = [], [], []
    account.shell("codex", "make", MANUAL[:200_000])
    with ThreadPoolExecutor(1) as pool:
        for output in (text for number in range(rounds) for text in large_outputs(number)):
            alone += [account.shell("claude", FIVE_COMMANDS)[1] for _ in range(50)]
            scan = pool.submit(account.shell, "codex", "make", output)
            while not scan.done():
                beside.append(account.shell("claude", FIVE_COMMANDS)[1])
                time.sleep(0.01)
            scans.append(scan.result()[1])
    print(f"A shell call alone: {spread(alone)}")
    print(f"  beside a 1 MB scan, {len(beside)} calls: {spread(beside)}")
    print(f"  the scans: {spread(scans)}")


def cold_starts(account, rounds):
    first, following = [], []
    for _ in range(rounds):
        control.stop(account.folders)
        first.append(account.shell("claude", FIVE_COMMANDS)[1])
        until = time.monotonic() + 1.5
        while time.monotonic() < until:
            following.append(account.shell("claude", FIVE_COMMANDS)[1])
    print(f"With no daemon: {spread(first)}")
    print(f"  the calls of the next 1.5 s: {spread(following)}")


def main():
    parts = ("kills", "memory", "scan", "cold")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--callers", type=int, default=50)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=5, help="of scans and of cold starts")
    options = parser.parse_args()
    chosen, faults = options.only or parts, 0
    with tempfile.TemporaryDirectory() as home:
        account = Account(Path(home).resolve())
        try:
            if "kills" in chosen:
                faults += storm(account, options.calls, options.callers, options.kills)
            if "memory" in chosen:
                faults += storm(account, options.calls, options.callers, 0)
            if "scan" in chosen:
                beside_a_scan(account, options.rounds)
            if "cold" in chosen:
                cold_starts(account, options.rounds)
        finally:
            control.stop(account.folders)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
