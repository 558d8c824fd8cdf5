"""Expands the patterns of grammar.toml."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"\$([a-z_]+)")
_SENTENCE_START = re.compile(r"(?:^|(?<=[.!?] ))[a-z]")
_PER_PATTERN = 150


def generate(kind: str) -> Iterator[tuple[str, str]]:
    """Texts of one kind, each with the name of its family. They are the same on every run."""
    grammar = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))
    rng = random.Random(0)

    def expand(pattern: str) -> str:
        while _CHOICE.search(pattern):
            pattern = _CHOICE.sub(lambda found: rng.choice(found[1].split("|")), pattern)
        return _SLOT.sub(lambda found: expand(rng.choice(grammar["slots"][found[1]])), pattern)

    for family, patterns in grammar[kind].items():
        for text in dict.fromkeys(map(expand, patterns * _PER_PATTERN)):
            yield family, _SENTENCE_START.sub(lambda found: found[0].upper(), text.strip())
