"""How long the engine takes to judge commands, and how often it objects.

    python benchmarks/judging.py CASES.jsonl[.gz] ...

Each line of a file is {"command": ..., "expect": "pass" or "stop"}. Commands are judged, never run.
Times are also given as multiples of the time that parsing alone takes, which carry over between machines.
"""

import gzip
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.world import World

from handrail.limits import UncheckedError
from handrail.shell import parse

LARGE = {
    "1 MB heredoc, saved": "cat > big.txt <<END\n" + "some text, and $HOME\n" * 50_000 + "END",
    "1 MB heredoc of Python": "python3 <<'END'\n" + "print(len('some text'))\n" * 44_000 + "END",
    "1 MB heredoc of SQL": "psql <<'END'\n" + "UPDATE t SET a = 1 WHERE id = 2;\n" * 32_000 + "END",
    "10,000-part pipeline": " | ".join(["cat notes.md", *["grep -v x", "sort -u", "tee -a log"] * 3333]),
    "10,000 commands": "\n".join(f"cp notes.md copy-{number}.md" for number in range(10_000)),
}


def milliseconds(action: Callable[[str], object], command: str) -> float:
    start = time.perf_counter()
    with suppress(UncheckedError):
        action(command)
    return (time.perf_counter() - start) * 1000


def report(world: World, file: Path) -> None:
    text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    cases = [json.loads(line) for line in text.splitlines()]
    commands = [case["command"].replace("/home/dev", str(world.home)) for case in cases]
    stopped = [bool(world.rules(command)) for command in commands]  # this also warms the engine
    totals = Counter(case["expect"] for case in cases)
    objections = Counter(case["expect"] for case, stop in zip(cases, stopped, strict=True) if stop)
    print(file.name, *(f"{kind}: {objections[kind]} of {total} stopped;" for kind, total in totals.items()))
    judging = statistics.quantiles([milliseconds(world.verdict, command) for command in commands], n=100)
    parsing = statistics.quantiles([milliseconds(parse, command) for command in commands], n=100)
    for name, index in (("median", 49), ("p99", 98)):
        print(f"  {name}: {judging[index]:.2f} ms, {judging[index] / parsing[index]:.1f} times parsing")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        del world.environment["TRACKER_API_TOKEN"]
        for name in sys.argv[1:]:
            report(world, Path(name))
        for name, command in LARGE.items():
            judging, parsing = milliseconds(world.verdict, command), milliseconds(parse, command)
            print(f"{name}: {judging:.0f} ms, {judging / parsing:.1f} times parsing", *world.rules(command))


if __name__ == "__main__":
    main()
