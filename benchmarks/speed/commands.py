"""The commands that users type, and the proxy, on three sizes of input."""

import json
import shutil
import subprocess
import sys
import time
from statistics import median

import inputs
from bench import HANDRAIL, TESTS, Bench, heading, hooked, number, row

_ECHO_SERVER = [sys.executable, str(TESTS / "real_hosts" / "rig" / "mcp_server.py"), "/dev/null"]


def _check(bench, size):
    return ["check", "-"], "\n".join([inputs.FIVE_COMMANDS.replace("cd src", "true")] * size).encode()


def _scan(bench, size):
    inputs.fill(bench, "pages", size, 5000)
    return ["scan", "pages"], b""


def _diff(bench, size):
    inputs.fill(bench, "pages", size, 5000)
    bench.run(["git", "add", "pages"])
    return ["diff", "HEAD"], b""


def _audit(bench, size):
    for skill in range(size):
        bench.write(f".claude/skills/{skill}/SKILL.md", inputs.prose(2000))
    return ["audit"], b""


def _from_transcripts(*arguments):
    def prepare(bench, size):
        inputs.transcripts(bench, size)
        return arguments, b""

    return prepare


def _one_call(bench, command):
    payload = bench.payload("claude", "PreToolUse-Bash", tool_input={"command": command})
    bench.run([*HANDRAIL, "hook"], json.dumps(payload).encode())
    bench.handrail("daemon", "stop")


def _undo(bench, size):
    inputs.fill(bench, "drafts", size)
    _one_call(bench, "rm -r drafts")
    shutil.rmtree(bench.project / "drafts")
    return ["undo", "1"], b""


def _from_record(*arguments):
    def prepare(bench, size):
        _one_call(bench, "ls")
        record = bench.home / ".local/state/handrail/activity.jsonl"
        record.write_bytes(record.read_bytes() * size)
        return arguments, b""

    return prepare


# Each with its smallest size. The others are ten and a hundred times that.
_CASES = {
    "`check`, lines of five commands": (10, _check),
    "`scan`, files of 5 KB": (10, _scan),
    "`diff`, files of 5 KB": (10, _diff),
    "`audit`, skills of 2 KB": (5, _audit),
    "`costs`, replies": (1000, _from_transcripts("costs")),
    "`replay`, shell calls": (200, _from_transcripts("replay")),
    "`undo`, files": (100, _undo),
    "`log`, entries": (500, _from_record("log")),
    "`report`, entries": (500, _from_record("report")),
}


def all_of_them(folder, programs, _runs):
    heading("First run, ms and MB", "Size", "Once", "10 times", "100 times", "Last step")
    for case, (name, (smallest, prepare)) in enumerate(_CASES.items()):
        results, theirs = [], []
        for size in (smallest, smallest * 10, smallest * 100):
            bench = Bench(folder / f"{case}-{size}")
            arguments, given = prepare(bench, size)
            results.append(bench.measure([*HANDRAIL, *arguments], given))
            if arguments[0] == "costs" and programs:
                theirs.append(bench.measure([programs["ccusage"], "daily", "--offline"]))
        _growth(name, smallest, results)
        if theirs:
            _growth("ccusage, the same", smallest, theirs)
    _proxy(Bench(folder / "proxy"))
    with hooked(folder / "warm") as bench:
        bench.handrail("daemon", "start")
        print()
        for arguments in (["--help"], ["check", inputs.FIVE_COMMANDS]):
            elapsed = median(bench.measure([*HANDRAIL, *arguments])[0] for _ in range(15))
            print(f"`handrail {arguments[0]}` answers in {elapsed:.0f} ms with a warm daemon.")


def _growth(name, size, results):
    cells = (f"{elapsed:,.0f}, {peak:.0f}" for elapsed, peak in results)
    row(name, f"{size:,}", *cells, f"x {results[2][0] / results[1][0]:.1f}")


def _proxy(bench):
    def call(process, text):
        params = {"name": "echo", "arguments": {"text": text}}
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        began = time.perf_counter()
        print(request, file=process.stdin, flush=True)
        reply = process.stdout.readline()
        assert "echo: " in reply, reply[:500]
        return (time.perf_counter() - began) * 1000

    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    options = {"cwd": bench.project, "env": bench.environment, "text": True, **streams}
    with (
        subprocess.Popen(_ECHO_SERVER, **options) as direct,
        subprocess.Popen([*HANDRAIL, "proxy", "--", *_ECHO_SERVER], **options) as proxy,
    ):
        first = call(proxy, inputs.prose(100))
        added = []
        for size, rounds in {100: 100, 1000: 50, 10_000: 15, 100_000: 5}.items():
            texts = (inputs.prose(size) for _ in range(rounds))
            added.append(median(call(proxy, text) - call(direct, text) for text in texts))
    heading("Prose sent and echoed", "First call", "100 bytes", "1 KB", "10 KB", "100 KB")
    row("ms that the proxy adds", *map(number, [first, *added]))
