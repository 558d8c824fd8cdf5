"""A script as tokens. Pygments tells strings and comments from code, which is then cut up alike for all."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from handrail.effects.scripts import tree
from handrail.effects.scripts.literals import string_parts, template, with_marks, word_list
from handrail.effects.scripts.tables import Language
from handrail.limits import Deadline

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_SIGNS = r"<<-|->>|%[\w>]*%|<-|->|=>|\|>|\?[.:]|\*\.|::|[=!]~|&&|\|\||<<|>>|\+\+|--|//|\.\.|[-+*/.:|=!<>]=|\S"
_OPENING = re.compile(r"""<<~?["']?\w+["']?[^\n]*\n|q[qwxr]?\s*\W|[rR]"\(|\"\"\"|'''|''(?=[^'])|[ms]?\W""")


class Kind(Enum):
    NAME = auto()
    VALUE = auto()
    SIGN = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    text: str  # empty for a value; a line break is a sign
    spaced: bool = True  # white space comes before it
    node: tree.Node = tree.NOTHING


@cache
def _lexer(name: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name)


def tokenize(
    text: str, language: Language, parse: Callable[[str], tree.Node], deadline: Deadline
) -> list[Token]:
    pattern = re.compile(rf"((?:[ \t\r]|\\\n)*)(?:({language.name_pattern})|(\d\w*(?:\.\d+)?)|(\n|{_SIGNS}))")
    tokens: list[Token] = []
    spaced = True
    for is_string, run in _runs(text, language.lexer, deadline):
        if is_string:
            tokens.append(Token(Kind.VALUE, "", spaced, _literal(run, language, parse)))
            continue
        for old, new in language.rewrites:
            run = re.sub(old, new, run)
        for space, name, digits, sign in pattern.findall(run.rstrip(" \t\r")):
            kind = Kind.NAME if name else Kind.VALUE if digits else Kind.SIGN
            tokens.append(Token(kind, name or sign, bool(space), tree.Text(digits)))
        spaced = run[-1:].isspace()
    return [*tokens, Token(Kind.END, "")]


def _runs(text: str, lexer: str, deadline: Deadline) -> Iterator[tuple[bool, str]]:
    """Stretches of code, and whole string literals, without the comments."""
    from pygments.token import Comment, Literal, String

    run: list[str] = []
    in_string, depth = False, 0
    pieces: Iterator[tuple[int, Any, str]] = _lexer(lexer).get_tokens_unprocessed(text + "\n")
    for _, kind, piece in pieces:
        deadline.check()
        is_string = bool(depth) or (kind in String and kind is not String.Symbol) or kind is Literal
        if kind in String.Interpol:
            depth = max(0, depth + piece.count("{") - piece.count("}"))
        if piece and is_string != in_string:
            yield in_string, "".join(run)
            run, in_string = [], is_string
        run.append("\n" * piece.endswith("\n") if kind in Comment else piece)
    yield in_string, "".join(run)


def _literal(text: str, language: Language, parse: Callable[[str], tree.Node]) -> tree.Node:
    match = _OPENING.match(text)
    opening = match[0] if match else ""
    if opening.startswith("<<"):
        body = text[len(opening) :].rstrip().rpartition("\n")[0] + "\n"
    elif opening == "<":
        return parse(f"readline({text[1:-1]})")
    elif not opening or (opening in "~./" and not text.rstrip("gimsx").endswith(opening)):
        opening, body = "", text  # a bare path or URL
    else:
        body = text[len(opening) : -1 if opening[0] in "qms" else -len(opening.lstrip("rR"))]
    if opening.startswith("qw"):
        return word_list(with_marks(body))
    string = template(string_parts(body, opening, language, language.token_interpolation, parse))
    return tree.call("`", string) if opening.startswith(("`", "qx")) and language.bare_calls else string
