"""From the words of a command to the arguments that a program would get."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable

from handrail.effects.braces import expand_braces
from handrail.effects.machine import Machine
from handrail.effects.paths import LONGEST_PATTERN
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, UNSET, Value, is_known, join
from handrail.shell.syntax import (
    Arithmetic,
    ArrayLiteral,
    CommandSubstitution,
    Literal,
    Parameter,
    Part,
    ProcessSubstitution,
    Word,
)

NUMBER = Value("1" + UNKNOWN)  # unknown, but neither empty nor a path
_DEFAULT_SEPARATORS = " \t\n"
_TILDE = re.compile(r"(^|^\w+=)~([\w.+-]*)(?=/|$)")
_STAND_IN = re.compile("\2(\\d+)\3")
_CASE_CHANGES: dict[str, Callable[[str], str]] = {"^^": str.upper, ",,": str.lower, "^": str.capitalize}


class Expander:
    def __init__(
        self, machine: Machine, substitute: Callable[[CommandSubstitution | ProcessSubstitution], Value]
    ):
        self._machine = machine
        self._substitute = substitute
        self.variant = 0  # 0 reads each variable's latest value, 1 the one before, and so on
        self.variants_seen = 0

    def fields(self, words: Iterable[Word]) -> list[Value]:
        fields: list[Value] = []
        for word in words:
            first = word.parts[0] if len(word.parts) == 1 else None
            if type(first) is Literal and (first.quoted or not ("{" in first.text or "~" in first.text)):
                fields.append(self._literal(first.text))
            else:
                for parts in _without_braces(word.parts):
                    self._machine.spend(0, len(parts))
                    fields += self._split(self._with_home(parts))
        return fields

    def text(self, word: Word | None) -> Value:
        """Without splitting, as in an assignment or a heredoc."""
        return join(join(self._items(part), " ") for part in self._with_home(word.parts)) if word else EMPTY

    def _literal(self, text: str) -> Value:
        sources = self._machine.scope.unknown_text_sources
        return Value(text, sources) if sources and not is_known(text) else Value(text)

    def _with_home(self, parts: tuple[Part, ...]) -> tuple[Part, ...]:
        first = parts[0] if parts else None
        if not isinstance(first, Literal) or first.quoted or not (tilde := _TILDE.match(first.text)):
            return parts
        scope, user = self._machine.scope, tilde[2]
        folder = {"": scope.home, "+": scope.cwd, "-": UNKNOWN}.get(user) or os.path.expanduser("~" + user)
        folder = f"/home/{user}" if folder.startswith("~") else folder
        return (Literal(tilde[1] + folder + first.text[tilde.end() :], False), *parts[1:])

    def _split(self, parts: tuple[Part, ...]) -> list[Value]:
        fields: list[list[Value]] = [[]]
        for part in parts:
            items = self._items(part)
            if isinstance(part, Parameter | CommandSubstitution) and not part.quoted:
                pieces = [piece for item in items for piece in self._separate(item)]
            else:
                pieces = list(items)
            for position, piece in enumerate(pieces):
                if position:
                    fields.append([])
                if piece is not None:
                    fields[-1].append(piece)
        return [join(field) for field in fields if field]

    def _separate(self, value: Value) -> list[Value | None]:
        """None stands for the nothing before or after a separator."""
        custom = self._machine.scope.variables.get("IFS")
        separators = custom[0].text if custom else _DEFAULT_SEPARATORS
        pieces = re.split(f"[{re.escape(separators)}]+", value.text) if separators else [value.text]
        if len(pieces) == 1 and value.text:
            return [value]
        self._machine.spend(0, len(pieces))
        return [value.with_text(piece) if piece else None for piece in pieces]

    def _items(self, part: Part) -> list[Value]:
        match part:
            case Literal():
                return [self._literal(part.text)]
            case Parameter():
                items = self._parameter(part)
                self._machine.spend(sum(len(item.text) for item in items), len(items))
                return items
            case Arithmetic():
                self.text(part.expression)
                return [NUMBER]
            case ArrayLiteral():
                return [join(self.fields(part.items), " ")]
            case _:
                return [self._substitute(part)]

    def _parameter(self, part: Parameter) -> list[Value]:
        index = self.text(part.index).text if part.index else ""
        items = self._lookup(part.name, index)
        if part.prefix == "#":
            return [NUMBER]
        if part.prefix == "!":
            known = len(items) == 1 and items[0].known and index not in ("@", "*")
            items = self._lookup(items[0].text, "") if known else [ANYTHING]
        if not part.operator:  # under `set -u` the command runs only if the variable is set
            return [ANYTHING] if self._machine.scope.stops_on_unset and items == [Value(UNSET)] else items
        if part.operator == ":" and (part.name in ("@", "*") or index in ("@", "*")):
            start = self.text(part.argument).text.partition(":")[0].strip()
            return items[max(0, int(start[:18]) - (not index)) :] if start.isdecimal() else items
        return [self._operate(part, item) for item in items or [EMPTY]]

    def _lookup(self, name: str, index: str) -> list[Value]:
        scope = self._machine.scope
        if name in ("@", "*"):
            return scope.arguments[1:]
        if name.isdecimal() or name == "BASH_SOURCE":
            position = int(name[:9]) if name.isdecimal() else 0
            return scope.arguments[position : position + 1] or [Value(UNSET) if not scope.saved else EMPTY]
        if name == "#":
            return [Value(str(len(scope.arguments) - 1))]
        if name in ("?", "$", "!", "-", "RANDOM", "UID", "EUID", "PPID", "BASHPID", "SECONDS", "LINENO"):
            return [NUMBER]
        if earlier := scope.earlier_values.get(name):
            self.variants_seen = max(self.variants_seen, len(earlier))
            if self.variant:
                return [earlier[-min(self.variant, len(earlier))]]
        if index and name in scope.variables:
            items = scope.variables[name]
            if index in ("@", "*"):
                return items
            position = int(index[:18]) if index.isdecimal() else len(items)
            return items[position : position + 1] or [join(items).opaque()]
        return [self._machine.variable(name)]

    def _operate(self, part: Parameter, value: Value) -> Value:
        operator, argument = part.operator, self.text(part.argument)
        self._machine.spend(len(argument.text))
        missing = value.text == UNSET or (not value.text and operator.startswith(":"))
        match operator.lstrip(":"):
            case "-":
                return argument if missing else value
            case "=":
                if missing:
                    self._machine.scope.assign(part.name, argument)
                return argument if missing else value
            case "+":
                return EMPTY if missing else argument
            case "?":
                return ANYTHING if missing else value
            case "":
                return _slice(value, argument.text)
        if operator in _CASE_CHANGES:
            return value.with_text(_CASE_CHANGES[operator](value.text))
        replacement = self.text(part.replacement)
        if value.text in (UNKNOWN, UNSET):
            return value
        is_long = max(len(value.text), len(argument.text)) > LONGEST_PATTERN
        if is_long or not argument.known or operator[0] not in "#%/":
            return value.opaque()
        if operator[0] == "/":
            self._machine.spend(len(replacement.text) * (len(value.text) if operator == "//" else 1))
            return value.with_text(_substitute(value.text, operator, argument.text, replacement.text))
        return value.with_text(_trim(value.text, operator, argument.text))


def _without_braces(parts: tuple[Part, ...]) -> list[tuple[Part, ...]]:
    if not any(isinstance(part, Literal) and not part.quoted and "{" in part.text for part in parts):
        return [parts]
    # Only unquoted text takes part, so every other part travels as a numbered stand-in.
    template = "".join(
        part.text.replace("\2", "") if isinstance(part, Literal) and not part.quoted else f"\2{number}\3"
        for number, part in enumerate(parts)
    )
    return [
        tuple(
            parts[int(piece)] if position % 2 else Literal(piece, False)
            for position, piece in enumerate(_STAND_IN.split(text))
            if piece
        )
        for text in expand_braces(template)
    ]


def _slice(value: Value, bounds: str) -> Value:
    match = re.fullmatch(r"\s*+(-?\d{0,9})\s*+(?::\s*+(-?\d{1,9}))?\s*+", bounds)
    if not match or match[1] == "-" or not value.known:
        return value.derived()  # a few characters of a token are the usual way to show which one is set
    rest = value.text[int(match[1] or 0) :]
    return value.with_text(rest[: int(match[2])] if match[2] else rest)


def _trim(text: str, operator: str, pattern: str) -> str:
    lengths = range(len(text), -1, -1) if len(operator) == 2 else range(len(text) + 1)
    for length in lengths:
        if operator[0] == "#" and fnmatch.fnmatchcase(text[:length], pattern):
            return text[length:]
        if operator[0] == "%" and fnmatch.fnmatchcase(text[len(text) - length :], pattern):
            return text[: len(text) - length]
    return text


def _substitute(text: str, operator: str, pattern: str, replacement: str) -> str:
    if not pattern:
        return text
    body = fnmatch.translate(pattern).removesuffix(r"\Z").removesuffix(r"\z")
    anchored = {"/#": f"^{body}", "/%": f"{body}$"}.get(operator, body)
    return re.sub(anchored, lambda _: replacement, text, count=0 if operator == "//" else 1)
