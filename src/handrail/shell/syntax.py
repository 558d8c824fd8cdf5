"""The syntax tree of a shell script. Offsets count characters in the text that was parsed."""

from __future__ import annotations

from msgspec import Struct


class Literal(Struct, frozen=True):
    """Text with its quotes and escapes resolved. Unquoted text keeps its `~`, braces and globs."""

    text: str
    quoted: bool


class Parameter(Struct, frozen=True):
    """`$name`, or `${<prefix>name[index]<operator>argument/replacement}`."""

    name: str
    quoted: bool
    prefix: str = ""  # "#" for a length, "!" for indirection
    index: Word | None = None
    operator: str = ""  # such as ":-", "+", "##", "%", "//", "^^", ":" (a slice), "@"
    argument: Word | None = None
    replacement: Word | None = None


class CommandSubstitution(Struct, frozen=True):
    body: Script
    quoted: bool


class ProcessSubstitution(Struct, frozen=True):
    body: Script
    direction: str  # "<" or ">"


class Arithmetic(Struct, frozen=True):
    expression: Word


class ArrayLiteral(Struct, frozen=True):
    """The `(a b)` of `name=(a b)`, in an assignment or an argument of `declare` and its kin."""

    items: tuple[Word, ...]


Part = Literal | Parameter | CommandSubstitution | ProcessSubstitution | Arithmetic | ArrayLiteral


class Word(Struct, frozen=True):
    parts: tuple[Part, ...]


class Assignment(Struct, frozen=True):
    name: str
    value: Word
    appends: bool = False
    index: Word | None = None


class Redirect(Struct, frozen=True):
    operator: str  # < > >> >| <> <& >& &> &>> << <<- <<<
    descriptor: str  # as written before the operator: "", "2" or "{name}"
    target: Word  # for a heredoc, its body


class Simple(Struct, frozen=True):
    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]
    start: int
    end: int


class Pipeline(Struct, frozen=True):
    """Two or more commands joined by `|` or `|&`."""

    commands: tuple[Command, ...]


class Chain(Struct, frozen=True):
    """Commands joined by `&&` and `||`."""

    first: Command
    rest: tuple[tuple[str, Command], ...]


class Negation(Struct, frozen=True):
    command: Command


class Background(Struct, frozen=True):
    """A command followed by `&`, or a coprocess."""

    command: Command


class Script(Struct, frozen=True):
    """Commands in a row: a whole script, a body, or a `{ group; }`."""

    commands: tuple[Command, ...]


class Subshell(Struct, frozen=True):
    body: Script


class If(Struct, frozen=True):
    branches: tuple[tuple[Script, Script], ...]  # (condition, body)
    otherwise: Script | None


class While(Struct, frozen=True):
    """`while`, `until`, or `for ((;;))`, whose header is the condition."""

    condition: Script
    body: Script


class For(Struct, frozen=True):
    """`for` or `select`. Without `in`, `items` is None."""

    name: str
    items: tuple[Word, ...] | None
    body: Script


class Case(Struct, frozen=True):
    subject: Word
    arms: tuple[tuple[tuple[Word, ...], Script], ...]  # (patterns, body)


class Function(Struct, frozen=True):
    name: str
    body: Command


class Condition(Struct, frozen=True):
    """`[[ ... ]]` or `(( ... ))`: words that are expanded but not run. Operators are words too."""

    words: tuple[Word, ...]


class Redirected(Struct, frozen=True):
    """A compound command with redirects."""

    command: Command
    redirects: tuple[Redirect, ...]
    start: int
    end: int


Command = (
    Simple
    | Pipeline
    | Chain
    | Negation
    | Background
    | Script
    | Subshell
    | If
    | While
    | For
    | Case
    | Function
    | Condition
    | Redirected
)
