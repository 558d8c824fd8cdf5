"""Checks `handrail costs` against transcripts of known cost, and times it beside ccusage.

    python benchmarks/costs.py FOLDER... [--ccusage PROGRAM]

A FOLDER holds Claude Code transcripts in `projects/`, and `truth.json` with the totals of
days[zone][date][model]. Times are CPU seconds, so they bear a busy machine.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COSTS = [sys.executable, "-m", "handrail", "costs", "--json"]


def run(command, home, folder):
    """The output, the CPU seconds and the peak megabytes."""
    environment = {"HOME": home, "PATH": os.environ["PATH"], "CLAUDE_CONFIG_DIR": str(folder)}
    process = subprocess.Popen(
        command, env=environment, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return (
        output,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    )


def check(folder, home):
    rows = wrong = 0
    worst = 0.0
    for zone, days in json.loads((folder / "truth.json").read_text())["days"].items():
        report = json.loads(run([*COSTS, "--timezone", zone], home, folder)[0])
        ours = {(row["date"], row["model"]): row for row in report}
        for day, models in days.items():
            for model, truth in models.items():
                row = ours.pop((day, model), {})
                truth["cache_write"] = truth["cache_write_5m"] + truth["cache_write_1h"]
                rows += 1
                wrong += any(
                    row.get(key) != truth[key] for key in ("input", "output", "cache_write", "cache_read")
                )
                if truth["usd"]:
                    worst = max(worst, abs(row.get("usd", 0) / truth["usd"] - 1))
        wrong += len(ours)
    print(f"  {wrong} of {rows} rows have wrong tokens; dollars are off by at most {worst:.5%}")


def time_check(calls=2000):
    """The budget's own part of a warm call, with every limit set and a transcript that grows."""
    from handrail.budget import BudgetGuards
    from handrail.engine import Engine
    from handrail.events import Event, Moment, ShellCall
    from handrail.folders import Folders

    spent = []
    inspect = BudgetGuards.inspect

    def timed(*arguments):
        start = time.perf_counter()
        inspect(*arguments)
        spent.append(time.perf_counter() - start)

    BudgetGuards.inspect = timed
    with tempfile.TemporaryDirectory() as home:
        folders = Folders.for_hook(Path(home))
        folders.config.mkdir(parents=True)
        folders.config_file.write_text(
            "[budget]\ndaily_usd = 900\nproject_daily_usd = 900\nsession_usd = 900\n"
        )
        transcript = Path(home, ".claude/projects/shop/one.jsonl")
        transcript.parent.mkdir(parents=True)
        engine = Engine(folders)
        fields = {
            "cwd": home,
            "environment": {},
            "host": "claude",
            "session": "one",
            "transcript": str(transcript),
        }
        for number in range(calls // 10):
            message = {"id": str(number), "model": "claude-opus-4-6", "usage": {"input_tokens": 9}}
            line = {
                "type": "assistant",
                "timestamp": time.strftime("%FT%TZ", time.gmtime()),
                "message": message,
            }
            with transcript.open("a") as log:
                print(json.dumps(line), file=log)
            for moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
                engine.judge(Event(moment=moment, call=ShellCall("git status"), **fields))
                time.sleep(0.02)
        engine.close()
    cuts = statistics.quantiles(spent, n=20)
    print(
        f"budget check: median {cuts[9] * 1000:.3f} ms, 95th percentile {cuts[18] * 1000:.3f} ms (wall clock)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=lambda name: Path(name).absolute())
    parser.add_argument("--ccusage", type=os.path.abspath)
    options = parser.parse_args()
    for folder in options.folders:
        size = sum(file.stat().st_size for file in folder.rglob("*.jsonl"))
        print(f"{folder.name}: {size / 1e6:.0f} MB")
        firsts, theirs = [], []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as home:
                firsts.append(run(COSTS, home, folder)[1:])
                if options.ccusage:
                    theirs.append(run([options.ccusage, "daily", "--json", "--offline"], home, folder)[1:])
        first, memory = min(firsts)
        with tempfile.TemporaryDirectory() as home:
            check(folder, home)
            again = min(run(COSTS, home, folder)[1] for _ in range(3))
        print(f"  first report {first:.2f} s in {memory:.0f} MB; repeated {again:.2f} s")
        if theirs:
            seconds, memory = min(theirs)
            print(f"  ccusage {seconds:.2f} s in {memory:.0f} MB; ratio {first / seconds:.2f}")
    time_check()


if __name__ == "__main__":
    main()
