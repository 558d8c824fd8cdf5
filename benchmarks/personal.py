"""Measures personal-data detection: `python benchmarks/personal.py [FILE...] [--show]`.

A file is text with one case a line and values marked `«TYPE value»`. Or it is JSON lines, perhaps gzipped, of
`{"text", "spans": [[start, end, TYPE]], "source"}`, where a source that starts with "negative" must stay
untouched.
"""

import argparse
import gzip
import json
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from handrail.scan.personal import find_personal_data, warm_up

_MARKED = re.compile(r"«([A-Z]+) (.*?)»", re.DOTALL)
_CASES = Path(__file__).parent / "personal_cases"

Case = tuple[str, list[tuple[int, int, str]], bool]  # text, values, whether it must stay untouched


def read_cases(path: Path) -> Iterator[Case]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    for line in filter(None, data.decode().split("\n")):
        if path.suffix != ".txt":
            row = json.loads(line)
            yield row["text"], row["spans"], row["source"].startswith("negative")
        elif not line.startswith("## "):
            text, *rest = _MARKED.split(line.replace("⏎", "\n"))
            spans = []
            for kind, value, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                spans.append((len(text), len(text) + len(value), kind))
                text += value + following
            yield text, spans, not spans


def judge(case: Case) -> Iterator[tuple[str, bool, str]]:
    """A measure, whether the case counts towards it, and the text in question if it went wrong."""
    text, values, is_negative = case
    found = find_personal_data(text, field="body")
    if is_negative:
        yield "negatives touched", bool(found), ", ".join(text[span.start : span.end] for span in found)
        return
    covered = {at for span in found for at in range(span.start, span.end)}
    for start, end, kind in values:
        left = "".join("_" if at in covered else text[at] for at in range(start, end))
        is_hidden = not any(map(str.isalnum, left))
        yield "hidden, all", is_hidden, "" if is_hidden else f"{kind} {left}"
        yield f"hidden, {kind}", is_hidden, ""
    for span in found:
        is_right = any(span.start < end and start < span.end for start, end, _ in values)
        yield "precision", is_right, "" if is_right else f"{span.kind} {text[span.start : span.end]}"


def milliseconds(text: str) -> float:
    started = time.process_time()
    find_personal_data(text, field="body")
    return 1000 * (time.process_time() - started)


def report_speed(cases: list[Case]) -> None:
    prose = " ".join(text for text, _, _ in cases)
    prose *= 1 + 300_000 // len(prose)
    short = statistics.median(milliseconds(prose[at : at + 300]) for at in range(0, 60_000, 300))
    ratio = milliseconds(prose[:300_000]) / short
    print(f"  300 characters take {short:.2f} ms of CPU; 1,000 times as many take {ratio:.0f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(_CASES.glob("*.txt")))
    parser.add_argument("--show", action="store_true", help="print each mistake")
    options = parser.parse_args()
    warm_up()
    for path in options.files:
        cases, results = list(read_cases(path)), defaultdict(list)
        for case in cases:
            for measure, counts, mistake in judge(case):
                results[measure].append(counts)
                if mistake and options.show:
                    print(f"{measure}: {mistake!r} in {case[0]!r}")
        print(path.name)
        for measure, counted in sorted(results.items()):
            print(f"  {measure:20}{statistics.fmean(counted):7.1%}  {sum(counted)}/{len(counted)}")
        report_speed(cases)


if __name__ == "__main__":
    main()
