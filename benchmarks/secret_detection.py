"""How many synthetic secrets are found, how much ordinary text is touched, and how fast.

python benchmarks/secret_detection.py cases benchmarks/secret_cases/first.toml [--show] [--jsonl]
python benchmarks/secret_detection.py corpus FOLDER... [--show]
"""

import argparse
import gzip
import json
import random
import re
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.synthetic import assemble

from handrail.scan.secrets import find_secrets

DRAWS = 20
LARGEST_FILE = 30_000_000
# How tools hand a text over.
DRESSINGS = [
    *[lambda text: text] * 5,
    lambda text: "\n".join(f"{number:6}\t{line}" for number, line in enumerate(text.split("\n"), 8)),
    lambda text: "\n".join(f"deploy/app:{number}:{line}" for number, line in enumerate(text.split("\n"), 8)),
    lambda text: "@@ -0,0 +1,9 @@\n+" + text.replace("\n", "\n+"),
    lambda text: text.replace("\n", "\r\n") + "\r\n",
    lambda text: json.dumps({"stdout": text + "\nDone.\n"}),
    lambda text: "\n".join(f"\x1b[36mweb-1  |\x1b[0m {line}\x1b[0m" for line in text.split("\n")),
]


def cases(file: Path) -> Iterator[tuple[str, str, list[str]]]:
    """The kind, the text, and the parts of it that must be hidden."""
    data, chance = tomllib.loads(file.read_text()), random.Random(file.name)

    def case(kind: str, carrier: str, name: str = "", recipe: str = "") -> tuple[str, str, list[str]]:
        words, value = name.lower().split("_"), assemble(recipe, chance)
        camel = words[0] + "".join(map(str.title, words[1:]))
        text = assemble(carrier, chance)
        for mark, spelling in ("NAME", name), ("name", name.lower()), ("na-me", "-".join(words)):
            text = text.replace(f"@{mark}@", spelling)
        text = text.replace("@naMe@", camel).replace("@V@", value)
        hidden = [value] if value else re.findall("⟦(.*?)⟧", text, re.DOTALL)
        lines = [line for part in hidden for line in part.split("\n") if not line.startswith("-----")]
        return kind, chance.choice(DRESSINGS)(re.sub("[⟦⟧]", "", text)), [line.strip() for line in lines]

    for _ in range(DRAWS):
        for name, recipe in data["shaped"].items():
            yield case(name, chance.choice(data["named_carriers"] + data["bare_carriers"]), name, recipe)
        for name, recipe in data["shapeless"].items():
            yield case(name, chance.choice(data["named_carriers"]), name, recipe)
        yield from (case(kind, text) for kind, text in data["placed"].items())
        yield from (case("look-alike", text) for text in data["lookalikes"])


def score(file: Path, show: bool) -> None:
    totals, wrong = Counter(), Counter()
    for kind, text, hidden in cases(file):
        spans = find_secrets(text)
        found = [text[span.start : span.end] for span in spans]
        covered = all(any(part in value for value in found) for part in hidden)
        group = "secrets missed" if hidden else "look-alikes touched"
        totals[group] += 1
        if not covered or (found and not hidden):
            wrong[group] += 1
            if show:
                print(kind, ascii(text[:300]), ascii(found)[:100])
        elif len(hidden) == 1:
            totals["spans too wide"] += 1
            wrong["spans too wide"] += hidden[0] not in found
            if show and hidden[0] not in found:
                print("wide", ascii(text[:300]), ascii(found)[:100])
    for group, total in totals.items():
        print(f"{group}: {wrong[group]} of {total} ({wrong[group] / total:.2%})")


def texts(folder: Path) -> Iterator[tuple[Path, str]]:
    for file in sorted(folder.rglob("*")):
        if file.is_file() and not file.is_symlink() and file.stat().st_size < LARGEST_FILE:
            data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            if b"\0" not in data:
                yield file, data.decode(errors="replace")


def survey(folder: Path, show: bool) -> None:
    size = alarms = seconds = yardstick = 0
    for file, text in texts(folder):
        start = time.process_time()
        spans = find_secrets(text)
        middle = time.process_time()
        re.findall(r"\w{40}", text[: len(text) // 10])
        seconds, yardstick = seconds + middle - start, yardstick + (time.process_time() - middle) * 10
        size, alarms = size + len(text) / 1e6, alarms + len(spans)
        for span in spans if show else ():
            before, value = text[max(0, span.start - 50) : span.start], text[span.start : span.end]
            print(file.name, span.kind, ascii(before), ascii(value[:70]))
    print(f"{folder}: {size:.0f} MB, {alarms} alarms ({alarms / size:.3f} per MB), {size / seconds:.1f} MB/s")
    print(f"{seconds / yardstick:.2f} times as long as one search for a long word")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cases", "corpus"])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each mistake or alarm")
    parser.add_argument("--jsonl", action="store_true", help="print the cases instead of scoring them")
    options = parser.parse_args()
    for path in options.paths:
        if options.jsonl:
            for kind, text, hidden in cases(path):
                print(json.dumps({"kind": kind, "text": text, "secret": hidden[0] if hidden else None}))
        else:
            (score if options.what == "cases" else survey)(path, options.show)
