"""Debian 12 ships Python 3.11.2, in which `(?:...)*+` keeps what a failed repetition consumed.

Matches then come out wrong, or never end. `(?>...)*+` means the same, and works everywhere.
"""

import re
from pathlib import Path

import handrail

_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\(\n]|\((?!\?))*\]|\(\?>|\(|\)(?:(?:[*+?]|\{[\d,]+\})\+)?")


def fragile_groups(line):
    """Where each possessively repeated group starts that is not atomic."""
    open_groups = []
    for piece in _PIECE.finditer(line):
        if piece[0].startswith("("):
            open_groups.append(piece)
        elif piece[0].startswith(")"):
            opening = open_groups.pop() if open_groups else piece
            if piece[0] != ")" and opening[0] != "(?>":
                yield opening.start()


def test_the_search_tells_the_two_forms_apart():
    assert list(fragile_groups(r"a(?:b[)]\)(c))*+ (?>d|(e))++ (?:f)* [a-z]++")) == [1]


def test_no_pattern_repeats_a_plain_group_possessively():
    package = Path(handrail.__file__).parent
    files = [*package.rglob("*.py"), *package.rglob("*.toml")]
    lines = ((file.name, line) for file in files for line in file.read_text(encoding="utf-8").splitlines())
    assert [(name, line) for name, line in lines if list(fragile_groups(line))] == []
