"""Short ways to build and inspect syntax trees."""

from msgspec import Struct
from msgspec.structs import astuple

from handrail.shell import parse
from handrail.shell.syntax import Literal, Simple, Word


def bare(text):
    return Literal(text, False)


def quoted(text):
    return Literal(text, True)


def word(*parts):
    return Word(tuple(bare(part) if isinstance(part, str) else part for part in parts))


def text_of(word):
    return "".join(part.text if isinstance(part, Literal) else "…" for part in word.parts)


def only(text):
    (command,) = parse(text).commands
    return command


def simple_commands(tree):
    found, pending = [], [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, Simple):
            found.append(node)
        if isinstance(node, Struct | tuple):
            pending += astuple(node) if isinstance(node, Struct) else node
    return sorted(found, key=lambda command: command.start)


def programs(text):
    """The first word of every command, in order, leaving out `:`."""
    names = [text_of(command.words[0]) for command in simple_commands(parse(text)) if command.words]
    return [name for name in names if name != ":"]
