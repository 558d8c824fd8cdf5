"""The inside of `[[ ... ]]`."""

import re

from handrail.shell import contexts
from handrail.shell.cursor import keywords
from handrail.shell.redirects import RedirectReader
from handrail.shell.syntax import Condition, Literal, Word

_END = keywords(["]]"])
_PREFIX = re.compile(rf"\(|{keywords('!').pattern}")
_UNARY = keywords(f"-{letter}" for letter in "abcdefghknoprstuvwxzGLNORS")
_COMPARISONS = keywords(
    ["=", "==", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"]
)
_BINARY = re.compile(rf"{_COMPARISONS.pattern}|[<>](?!\()")
CONNECTIVE = re.compile(r"&&|\|\|")


def read_condition(reader: RedirectReader) -> Condition:
    """Read what follows `[[`. The grammar matters: it decides where a regex starts, and so where it ends."""
    words: list[Word] = []

    def operator(pattern: re.Pattern[str]) -> str:
        reader.peek()
        match = reader.take(pattern)
        if not match:
            return ""
        words.append(Word((Literal(match[0], False),)))
        return match[0]

    def operand(context: contexts.Context = contexts.BARE) -> None:
        opens_regex = reader.peek() in ("(", "|") and context is contexts.REGEX
        if not (opens_regex or reader.at_word()) or _END.match(reader.text, reader.position):
            raise reader.error("an operand of a test is missing")
        words.append(reader.word(context))

    unclosed = 0
    while True:
        while reader.skip_lines() and (prefix := operator(_PREFIX)):
            unclosed += prefix == "("
        unary = operator(_UNARY)
        operand()
        if not unary and (binary := operator(_BINARY)):
            operand(contexts.REGEX if binary == "=~" else contexts.BARE)
        while reader.skip_lines() == ")" and unclosed:
            reader.position += 1
            words.append(Word((Literal(")", False),)))
            unclosed -= 1
        if not operator(CONNECTIVE):
            break
    if unclosed or not reader.take(_END):
        raise reader.error("a test is not closed")
    return Condition(tuple(words))
