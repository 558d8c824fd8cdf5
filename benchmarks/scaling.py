"""How the time and memory of judging grow with a command's size, and what happens at the limits.

    python benchmarks/scaling.py [WORD ...]     # only the shapes whose names hold one of the words

Each command is judged, never run, in a process of its own with a cap on memory and on processor time.
"""

import os
import pickle
import resource
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.shapes import EXPLODING, GROWING
from support.world import World

from handrail.limits import MAX_COMMAND_CHARS

PARTS = 500
CAP_BYTES, CAP_SECONDS = 2**30, 8
# Below these, a ratio is noise.
FLOOR_SECONDS, FLOOR_MEGABYTES = 0.005, 3


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    outcome: str


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def cost(world: World, command: str) -> Cost:
    reading, writing = os.pipe()
    if not (child := os.fork()):
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        signal.setitimer(signal.ITIMER_PROF, CAP_SECONDS)
        start, before = time.process_time(), megabytes()
        findings = world.verdict(command).findings
        causes = [finding.detail for finding in findings if finding.rule == "check/unfinished"]
        outcome = (causes or [finding.rule for finding in findings] or ["silent"])[0]
        os.write(writing, pickle.dumps((time.process_time() - start, megabytes() - before, outcome)))
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return Cost(*pickle.loads(answer)) if answer else Cost(CAP_SECONDS, 0, "KILLED")


def main() -> None:
    def chosen(names: dict) -> list[str]:
        return [name for name in names if not sys.argv[1:] or any(word in name for word in sys.argv[1:])]

    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        for shape in GROWING.values():
            world.verdict(shape(3))
        print(f"{PARTS:,} parts, then ten times as many")
        for name in chosen(GROWING):
            small, large = (GROWING[name](parts) for parts in (PARTS, 10 * PARTS))
            first, second, growth = cost(world, small), cost(world, large), len(large) / len(small)
            times = second.seconds / max(first.seconds, FLOOR_SECONDS)
            memory = second.megabytes / max(first.megabytes, FLOOR_MEGABYTES)
            print(
                f"  {name:32} size x{growth:4.1f}  time x{times:5.1f} ({second.seconds:5.2f} s)  "
                f"memory x{memory:4.1f} ({second.megabytes:4.0f} MB)  {second.outcome}",
                flush=True,
            )
        print(f"Short commands that explode, and one at the limit of {MAX_COMMAND_CHARS:,} characters")
        for name in chosen(commands := EXPLODING | {"the limit": "ls\n" * (MAX_COMMAND_CHARS // 3)}):
            found = cost(world, commands[name])
            print(
                f"  {name:32} {found.seconds:5.2f} s  {found.megabytes:4.0f} MB  {found.outcome}", flush=True
            )


if __name__ == "__main__":
    main()
