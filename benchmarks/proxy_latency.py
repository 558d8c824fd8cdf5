#!/usr/bin/env python3
"""Time MCP calls to an echo server, directly and through the proxy, in a throwaway home.

Run it with the Python that has Handrail. The two take turns, so load on the machine hits them alike.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ECHO_SERVER = Path(__file__).parents[1] / "tests" / "real_hosts" / "rig" / "mcp_server.py"
PROSE = "The export fails when a report has more than one page. Retrying does not help. "
CASES = {
    "a few words": ("List the open orders.", 200),
    "an email address": ("Send the invoice to marta.oduya@fastmail.fm today.", 200),
    "1 KB of prose": (PROSE * 13, 100),
    "10 KB of prose": (PROSE * 128, 30),
}


def call(process, number, text):
    """Each text is new, so no scan is answered from the cache."""
    params = {"name": "echo", "arguments": {"text": f"{text} Case {number}."}}
    request = json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
    began = time.perf_counter()
    print(request, file=process.stdin, flush=True)
    reply = process.stdout.readline()
    elapsed = time.perf_counter() - began
    assert "echo: " in reply, reply
    return elapsed * 1000


def main():
    with tempfile.TemporaryDirectory() as home:
        server = [sys.executable, str(ECHO_SERVER), "/dev/null"]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        options = {"cwd": home, "env": {"HOME": home}, "text": True, **streams}
        with (
            subprocess.Popen(server, **options) as direct,
            subprocess.Popen([sys.executable, "-m", "handrail", "proxy", "--", *server], **options) as proxy,
        ):
            print(f"{'first call, with start-up':26} {call(proxy, 0, PROSE):8.0f} ms")
            for name, (text, rounds) in CASES.items():
                times = [[call(side, number, text) for side in (direct, proxy)] for number in range(rounds)]
                alone, guarded = map(statistics.median, zip(*times, strict=True))
                print(f"{name:26} {guarded - alone:8.1f} ms added, {guarded / alone:.0f} x the direct call")


if __name__ == "__main__":
    main()
