"""The text that a string literal stands for."""

import re
import sys
from collections.abc import Callable

from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.tree import Items, Name, Node, Template, Text
from handrail.effects.values import UNKNOWN, UNSET, is_known

_ESCAPE = re.compile(r"\\(?:[xu]\{(\w{1,6})\}|x(\w\w)|u(\w{4})|U(\w{8})|([0-7]{1,3})|(.))", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
# Stand-ins for the shell's marks, which parsers reject. They are valid in a name and in a string.
_HOLES = {UNKNOWN: "_h0le_", UNSET: "_h1le_"}


def with_holes(text: str) -> str:
    for mark, hole in _HOLES.items():
        text = text.replace(mark, hole)
    return text


def with_marks(text: str) -> str:
    for mark, hole in _HOLES.items():
        text = text.replace(hole, mark)
    return text


def name_or_hole(text: str) -> Node:
    return Name(text) if is_known(with_marks(text)) else Text(UNKNOWN)


def perl_variable(text: str, following: str = "") -> Node:
    """`$a`, `@a` and `%a` share one name, since `$a[0]` is part of `@a`."""
    name = text.strip("$@%#{}")
    return Name("@_" if name == "_" and (text[0] == "@" or following == "[") else f"${name}")


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def character(code: int) -> str:
    """Codes that are our own marks, or not text at all, become a space."""
    return chr(code) if 8 < code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else " "


def _character(match: re.Match[str]) -> str:
    if letter := match[6]:
        return _LETTERS.get(letter, match[0] if letter.isalnum() else letter)
    try:
        return character(int(match[match.lastindex or 0], 8 if match[5] else 16))
    except ValueError:
        return match[0]


def string_parts(
    text: str, opening: str, language: Language, interpolation: str, parse: Callable[[str], Node]
) -> list[Node]:
    """`text` is what stands between the quotes, and `opening` what stands before it."""
    if re.search(language.raw_strings, opening):
        return [Text(with_marks(text).replace("\\'", "'"))]
    parts: list[Node] = []
    position = 0
    for match in (
        () if re.search(language.uninterpolated_strings, opening) else re.finditer(interpolation, text)
    ):
        code = match[match.lastindex or 0]
        parts.append(Text(with_marks(unescape(text[position : match.start()]))))
        parts.append(Name(code) if code.isidentifier() else parse(code))
        position = match.end()
    return [*parts, Text(with_marks(unescape(text[position:])))]


def template(parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 and isinstance(parts[0], Text) else Template(tuple(parts))


def word_list(text: str) -> Items:
    return Items(tuple(Text(word) for word in text.split()), flat=True)
