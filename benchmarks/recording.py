"""Times the activity record: writing an entry, with and without an export, and reading a full record.

python benchmarks/recording.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from handrail.activity.record import journal_of
from handrail.engine import Engine
from handrail.events import Event, Moment, ShellCall
from handrail.export.outbox import Outbox
from handrail.folders import Folders
from handrail.recording import Recorder

CALLS = 5000
FULL_RECORD_BYTES = 100_000_000


def time_writing(folders, config):
    folders.config_file.write_text(config)
    engine = Engine(folders)
    recorder = Recorder(folders, engine)
    event = Event(
        moment=Moment.BEFORE_TOOL,
        cwd=str(folders.home),
        environment={},
        host="claude",
        session="293d6dbc-2cc2-4f7c-990b-f3380192d2b7",
        call=ShellCall("git status"),
        arguments={"command": "git status"},
    )
    verdict, assessment = engine.explain(event)
    times = []
    for _ in range(CALLS):
        start = time.perf_counter()
        recorder.record(event, verdict, assessment, tool="Bash", started=start)
        times.append((time.perf_counter() - start) * 1e6)
    return f"median {statistics.median(times):.0f} µs, p99 {statistics.quantiles(times, n=100)[98]:.0f} µs"


def time_command(folders, *arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "handrail", *arguments]
    subprocess.run(command, env={"HOME": str(folders.home)}, stdout=subprocess.DEVNULL, check=True)
    return f"{time.perf_counter() - start:.2f} s"


def main():
    with tempfile.TemporaryDirectory() as home:
        folders = Folders.for_hook(Path(home))
        folders.config.mkdir(parents=True)
        print("An entry:", time_writing(folders, ""))
        outbox = Outbox(folders, "otlp")
        outbox.folder.mkdir(parents=True)
        lock = outbox.take_lock()  # stands in for a running courier, so nothing is sent
        print("With an export:", time_writing(folders, "export.otlp_endpoint = 'http://collector.invalid'"))
        folders.config_file.unlink()
        os.close(lock)
        file = journal_of(folders).file
        lines = file.read_bytes()
        file.write_bytes(lines * (FULL_RECORD_BYTES // len(lines)))
        entries = lines.count(b"\n") * (FULL_RECORD_BYTES // len(lines))
        for arguments in (["log", "--stopped"], ["status"], ["report", "-o", "-"]):
            print(
                f"handrail {' '.join(arguments)} on {entries:,} entries:", time_command(folders, *arguments)
            )


if __name__ == "__main__":
    main()
