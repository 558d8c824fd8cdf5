"""How many shell calls `handrail replay` handles in a second, from the command's start to its end.

    python benchmarks/replaying.py CASES.jsonl[.gz] [CALLS]

Each line of the file is {"command": ...}. Commands are judged, never run. Their outputs are made up: none, a
status line, or up to eight lines of this repository's files, listings and history. Hardly any two are equal.
"""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.transcripts import FORMATS  # noqa: E402
from support.world import World  # noqa: E402

CALLS_PER_SESSION = 200
SOURCES = ("git log --stat -300", "ls -l src/handrail/*", "git grep -n def src", "cat src/handrail/*/*.py")
STATUS_LINES = ("", "", "{} passed in 0.42s", "Done in {}ms", "Build finished with {} warnings")


def outputs() -> Iterator[str]:
    chance = random.Random(1)
    texts = [subprocess.getoutput(f"cd '{ROOT}' && {source}").splitlines() for source in SOURCES]
    while True:
        yield chance.choice(STATUS_LINES).format(chance.randrange(10_000))
        for lines in chance.sample(texts, 2):
            start = chance.randrange(len(lines))
            yield "\n".join(lines[start : start + chance.randint(1, 8)])


def write_history(world: World, commands: list[str], calls: int, kind: str) -> Path:
    folder = world.home / "histories" / f"{kind}-{calls}"
    pairs = islice(zip(cycle(commands), outputs()), calls)
    while session := list(islice(pairs, CALLS_PER_SESSION)):
        transcript = FORMATS[kind](folder, world.project).prompt("Fix the failing test, then commit.")
        for command, output in session:
            transcript.shell(command.replace("/home/dev", str(world.home)), output)
        transcript.save()
    return folder


def measure(world: World, label: str, *arguments: object) -> None:
    command = [sys.executable, "-m", "handrail", "replay", "--json", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, env=world.environment, cwd=world.project, stdout=subprocess.PIPE) as run:
        summary = json.load(run.stdout)
        usage = os.wait4(run.pid, 0)[2]
    seconds, calls = time.perf_counter() - start, summary["calls"]
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"{label}: {calls:,} calls in {seconds:.1f} s, {calls / seconds:,.0f} a second "
        f"({calls / (usage.ru_utime + usage.ru_stime):,.0f} by processor time), {megabytes:.0f} MB, "
        f"{len(summary['stopped'])} stopped"
    )


def main() -> None:
    file, calls = Path(sys.argv[1]), int((sys.argv[2:] or [20_000])[0])
    text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    commands = [json.loads(line)["command"] for line in text.splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        del world.environment["TRACKER_API_TOKEN"]
        for kind in FORMATS:
            measure(world, kind, write_history(world, commands, calls, kind))
        tenth = write_history(world, commands, calls // 10, "claude")
        measure(world, "claude, a tenth", tenth)
        measure(world, "claude, a tenth, --thorough", tenth, "--thorough")


if __name__ == "__main__":
    main()
