"""Compare Handrail's parser with `bash -n` and `shfmt --to-json`. Nothing that is read is run.

Usage: python benchmarks/parser_agreement.py FILE...

A .jsonl or .jsonl.gz file holds a {"command": ...} object per line; any other file is one script.
Exits 1 if Handrail rejects what Bash accepts, or finds other simple commands than shfmt.
"""

import argparse
import gzip
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from handrail.limits import UncheckedError
from handrail.shell import decode_escapes, parse
from handrail.shell.syntax import Literal, Script, Simple, Word

Words = tuple[str | None, ...]  # None stands for a word with an expansion

# shfmt gives these builtins a grammar of their own, so only their names are compared.
DECLARATIONS = {"declare", "export", "let", "local", "nameref", "readonly", "typeset"}
REJECTED = "rejected, though Bash accepts"
DIFFERENT = "other commands than shfmt"


def read_commands(path: Path) -> Iterator[tuple[str, str]]:
    """Each command, with a label that says where it is."""
    if ".jsonl" not in path.suffixes:
        yield str(path), path.read_bytes().decode(errors="replace")
        return
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            if "command" in (record := json.loads(line)):
                yield f"{path}:{number}", record["command"]


def our_commands(node: object) -> Iterator[Words]:
    if isinstance(node, Simple) and node.words:
        words = tuple(map(our_text, node.words))
        yield words[:1] if words[0] in DECLARATIONS else words
    if isinstance(node, Struct | tuple):
        for child in astuple(node) if isinstance(node, Struct) else node:
            yield from our_commands(child)


def our_text(word: Word) -> str | None:
    texts = [part.text for part in word.parts if isinstance(part, Literal)]
    return "".join(texts) if len(texts) == len(word.parts) else None


def shfmt_commands(node: Any) -> Iterator[Words]:
    if isinstance(node, dict):
        if node.get("Type") == "CallExpr" and node.get("Args"):
            words = tuple(shfmt_text(word["Parts"]) for word in node["Args"])
            yield words[:1] if words[0] in DECLARATIONS else words
        elif node.get("Type") == "DeclClause":
            yield (node["Variant"]["Value"],)
        elif node.get("Type") == "LetClause":
            yield ("let",)
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from shfmt_commands(child)


def shfmt_text(parts: list[Any], escape: str = r"\\(.)") -> str | None:
    text = ""
    for part in parts:
        value = part.get("Value", "")
        if part["Type"] == "Lit":
            text += re.sub(escape, r"\1", value)
        elif part["Type"] == "SglQuoted":
            text += decode_escapes(value).partition("\0")[0] if part.get("Dollar") else value
        elif part["Type"] == "ExtGlob":
            text += f"{part['Op']}{part['Pattern']['Value']})"
        elif part["Type"] == "DblQuoted":
            inner = shfmt_text(part.get("Parts", []), r'\\([$`"\\])')
            if inner is None:
                return None
            text += inner
        else:
            return None
    return text


def compare(command: str, tree: Script | None) -> tuple[str, str]:
    """The outcome, and details if the parsers disagree."""
    data = command.encode(errors="replace")
    if subprocess.run(["bash", "-O", "extglob", "-n"], input=data, capture_output=True).returncode:
        return ("rejected by both" if tree is None else "accepted, though Bash rejects"), ""
    if tree is None:
        return REJECTED, "rejected"
    shfmt = subprocess.run(["shfmt", "-ln", "bash", "--to-json"], input=data, capture_output=True)
    if shfmt.returncode:
        return "accepted like Bash, though shfmt rejects", ""
    ours, theirs = Counter(our_commands(tree)), Counter(shfmt_commands(json.loads(shfmt.stdout)))
    if ours == theirs:
        return "same commands as shfmt", ""
    return DIFFERENT, f"only ours {list(ours - theirs)!a:.300}, only shfmt's {list(theirs - ours)!a:.300}"


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("files", nargs="+", type=Path)
    commands = [entry for path in arguments.parse_args().files for entry in read_commands(path)]
    if not commands:
        arguments.error("the files hold no commands")
    trees: list[Script | None] = []
    seconds = []
    for _, command in commands:
        start = time.perf_counter()
        try:
            trees.append(parse(command))
        except UncheckedError:
            trees.append(None)
        seconds.append(time.perf_counter() - start)
    outcomes: Counter[str] = Counter()
    for (label, command), tree in zip(commands, trees, strict=True):
        outcome, details = compare(command, tree)
        outcomes[outcome] += 1
        if details:
            print(f"{label}: {details}")
    for outcome, count in outcomes.most_common():
        print(f"{count:7,}  {outcome}")
    print(
        f"Parse time: median {statistics.median(seconds) * 1e6:.0f} µs, longest {max(seconds) * 1e3:.1f} ms"
    )
    return int(outcomes[REJECTED] + outcomes[DIFFERENT] > 0)


if __name__ == "__main__":
    sys.exit(main())
