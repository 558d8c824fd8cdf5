"""Expands templates into labelled text.

In a template, `<a|b>` is a choice, `⏎` a line break, and `{slot}` a line from that section of `phrases.txt`
or a generated value. `{Slot}` capitalises it. Labelled text carries its labels as marks around each value.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from random import Random

from handrail.scan.personal.features import KINDS

_DATA = Path(__file__).parent / "data"
_CHOICE = re.compile(r"<([^<>|]*(?:\|[^<>|]*)+)>")
_BRACKETED = re.compile(r"<(\{email\})>")
_SLOT = re.compile(r"\{([A-Za-z ]+)\}")
_CLOSE = "\ue100"
_OPEN = {kind: chr(0xE100 + at) for at, kind in enumerate(KINDS)}
_MARK = re.compile("([\ue100-\ue103])")


@cache
def read_sections(name: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for section in (_DATA / name).read_text(encoding="utf-8").split("\n## ")[1:]:
        title, *lines = filter(None, section.splitlines())
        sections[title] = [
            item for line in lines for item in (line[1:].split(",") if line[0] == "=" else [line])
        ]
    return sections


def labelled(kind: str, value: str) -> str:
    return f"{_OPEN[kind]}{value}{_CLOSE}"


def unmarked(marked: str) -> tuple[str, list[int]]:
    """The text, and for each character the index of its kind."""
    first, *rest = _MARK.split(marked)
    labels = [0] * len(first)
    for mark, piece in zip(rest[::2], rest[1::2], strict=True):
        labels += [ord(mark) - ord(_CLOSE)] * len(piece)
    return first + "".join(rest[1::2]), labels


class Grammar:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._phrases = read_sections("phrases.txt")
        self.generators: dict[str, Callable[[], str]] = {}

    def add(self, generators: Mapping[str, Callable[[], str]]) -> None:
        self.generators |= generators

    def expand(self, template: str) -> str:
        text, count = _BRACKETED.sub("\ue110\\1\ue111", template) if "<{email}>" in template else template, 1
        while count:
            text, count = _CHOICE.subn(lambda match: self._random.choice(match[1].split("|")), text)
        text = _SLOT.sub(lambda match: self.fill(match[1]), text)
        return text.replace("⏎", "\n").replace("\ue110", "<").replace("\ue111", ">")

    def phrase(self, section: str) -> str:
        return self.expand(self._random.choice(self._phrases[section]))

    def fill(self, slot: str) -> str:
        name = slot.lower()
        text = self.generators[name]() if name in self.generators else self.phrase(name)
        return text[:1].upper() + text[1:] if slot[0].isupper() else text
