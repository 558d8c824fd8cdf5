"""Words: their quoting and their expansions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby

from handrail.shell import contexts
from handrail.shell.contexts import Context
from handrail.shell.cursor import Cursor, MalformedError
from handrail.shell.escapes import decode_c_string
from handrail.shell.source import Source
from handrail.shell.syntax import (
    Arithmetic,
    CommandSubstitution,
    Literal,
    Parameter,
    Part,
    ProcessSubstitution,
    Script,
    Word,
)

NAME = r"[A-Za-z_][A-Za-z0-9_]*+"

_SHORT_PARAMETER = re.compile(rf"{NAME}|[0-9@*#?$!-]")
# A `$` that opens an expansion is not the name of the process id.
_LONG_NAME = rf"{NAME}|[0-9]+|[@*#?!-]|\$(?![({{\['\"])"
_PARAMETER_HEAD = re.compile(rf"(#(?=\w|[@*#?$!-]\}})|!(?=[\w@*#?]))?({_LONG_NAME})", re.ASCII)
_PARAMETER_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|~~?|[:@*]")
_DEFAULTING = frozenset(["-", "=", "+", ":-", ":=", ":+"])
_BRACED_COMMANDS = re.compile(r"\{[ \t\n|]")
_GROUP_END = re.compile(r"(?:[;&\n)}]|\]\]|fi|done|esac)[ \t]*+(?=\})")
_QUOTED_OR_BRACKET = re.compile(r"""\\.|'[^']*+'?|"(?:[^"\\]|\\.)*"?|[][()]""", re.DOTALL)
_C_STRING = re.compile(r"'[^'\\]*+(?:\\.[^'\\]*+)*'", re.DOTALL)
_ACTIVE_CHARACTER = re.compile(r"""[$`\\'"}]|[<>]\(""")
_SPLIT_EXPANSION = re.compile(r'["\\]++[({\[]')
_BACKTICKS = re.compile(r"`[^`\\]*+(?:\\.[^`\\]*+)*`", re.DOTALL)
_BACKTICK_ESCAPE = re.compile(r"(\\)[$`\\]")
_QUOTED_BACKTICK_ESCAPE = re.compile(r'(\\)[$`\\"]')
_EXTENDED_GLOB = re.compile(r"(?<=[?*+@!])\(")


def join_parts(parts: Iterable[Part]) -> Word:
    """Make a word, merging neighbouring literals of equal quoting."""
    merged: list[Part] = []
    for quoted, run in groupby(parts, lambda part: part.quoted if type(part) is Literal else None):
        if quoted is None:
            merged += run
        else:
            merged.append(Literal("".join([part.text for part in run if type(part) is Literal]), quoted))
    return Word(tuple(merged))


def is_balanced(text: str, brackets: str) -> bool:
    depth = 0
    for token in _QUOTED_OR_BRACKET.findall(text):
        depth += (token == brackets[0]) - (token == brackets[1])
        if depth < 0:
            break
    return depth == 0


class WordReader(Cursor, ABC):
    @abstractmethod
    def substitution(self, closer: str) -> Script:
        """Read the commands of a substitution, and its closing bracket."""

    @abstractmethod
    def arithmetic(self) -> Word | None:
        """Read `((...))`, or stay put if the parentheses here are anything else."""

    @abstractmethod
    def deferred_script(self, source: Source) -> Script:
        """What runs of commands that Bash parses only when it gets to them."""

    @abstractmethod
    def deferred_text(self, source: Source) -> Word:
        """Text that Bash searches for expansions only when it gets to it."""

    def word(self, context: Context = contexts.BARE) -> Word:
        """Read up to the first character that ends `context`. The word may have no parts."""
        text = self.text
        parts: list[Part] = []
        # Quotes and brackets use this stack, to leave Python's for substitutions.
        enclosing: list[tuple[Context, int]] = []
        while True:
            if plain := context.plain.match(text, self.position):
                parts.append(Literal(plain[0], context.quoted))
                self.position = plain.end()
            char = text[self.position : self.position + 1]
            if context.ends_blindly and char in ("$", "`"):
                parts += self._blind_expansion(context)
            elif char == "$":
                parts += self.dollar(context)
            elif char == "\\":
                parts.append(self.escape(context))
            elif char == "`":
                parts.append(self.backticks(context))
            elif enclosing and char == context.closer:
                outer, opened = enclosing.pop()
                if context.keeps_marks or opened == self.position - 1:
                    parts.append(Literal(char if context.keeps_marks else "", context.quoted))
                context = outer
                self.position += 1
            elif inner := context.inner.get(char) or (char == "(" and self._extended_glob(parts)):
                enclosing.append((context, self.position))
                context = inner
                if context.keeps_marks:
                    parts.append(Literal(char, context.quoted))
                self.position += 1
            elif char == "'":
                parts.append(self._single_quotes())
            elif context.substitutes_processes and text.startswith(("<(", ">("), self.position):
                self.position += 2
                parts.append(ProcessSubstitution(self.substitution(")"), char))
            elif enclosing:
                construct = "a quote" if context.quoted else "a bracket"
                raise MalformedError(f"{construct} is not closed", enclosing[-1][1])
            else:
                return Word(tuple(parts)) if len(parts) < 2 else join_parts(parts)

    def at_word(self) -> bool:
        char = self.peek()
        if char == "<" or char == ">":
            return self.text.startswith("(", self.position + 1)
        return char not in "\n;&|()#"

    def expect_word(self, purpose: str) -> None:
        if not self.at_word():
            raise self.error(f"{purpose} is missing")

    def index(self, context: Context = contexts.INDEX) -> Word:
        """Read what follows an opening square bracket, and the closing one."""
        opened = self.position
        self.descend()
        index = self.word(context)
        self.close("]", "a square bracket", opened)
        self.depth -= 1
        return index

    def escape(self, context: Context) -> Literal:
        char = self.text[self.position + 1 : self.position + 2]
        if char and (not context.escapable or char in context.escapable):
            self.position += 2
            return Literal(char, True)
        kept = "\\" if char == context.closer else "\\" + char
        self.position += len(kept)
        return Literal(kept, True)

    def backticks(self, context: Context) -> CommandSubstitution:
        match = self.take(_BACKTICKS)
        if not match:
            raise self.error("a backtick is not closed")
        if context is contexts.NESTED_DOUBLE_QUOTES and "\\" in match[0]:
            raise self.refusal("Bash may drop the backslashes in these backticks", match.start())
        escapes = _QUOTED_BACKTICK_ESCAPE if context is contexts.DOUBLE_QUOTES else _BACKTICK_ESCAPE
        body = self.source.excerpt(match.start() + 1, match.end() - 1, escapes)
        return CommandSubstitution(self.deferred_script(body), context.quoted)

    def dollar(self, context: Context) -> tuple[Part, ...]:
        self.position += 1
        quoted = context.quoted
        if name := self.take(_SHORT_PARAMETER):
            return (Parameter(name[0], quoted),)
        char = self.text[self.position : self.position + 1]
        if char == "(":
            if (expression := self.arithmetic()) is not None:
                return (Arithmetic(expression),)
            self.position += 1
            return (CommandSubstitution(self.substitution(")"), quoted),)
        if char == "{":
            if _BRACED_COMMANDS.match(self.text, self.position) and self.position < self._last_group_end:
                self.take(_BRACED_COMMANDS)
                return (CommandSubstitution(self.substitution("}"), quoted),)
            return (self._parameter(context),)
        if self.accept("["):
            return (Arithmetic(self.index()),)
        if '"' in context.inner:  # here a quote opens a string
            if char == "'":
                return (self._c_string(context),)
            if char == '"':
                return ()
        if context is contexts.NESTED_DOUBLE_QUOTES and _SPLIT_EXPANSION.match(self.text, self.position):
            raise self.refusal("quotes split an expansion that Bash would join", self.position)
        return (Literal("$", quoted),)

    def _blind_expansion(self, context: Context) -> tuple[Part, ...]:
        """Read an expansion, and make sure that Bash would not end `context` in the middle of it."""
        start = self.position
        try:
            parts = self.dollar(context) if self.text[start] == "$" else (self.backticks(context),)
        except MalformedError as error:
            raise self.refusal(error.cause, error.offset) from None
        brackets = {")": "()", "]": "[]"}.get(context.closer, "'")
        has_marks = any(self.text.find(mark, start, self.position) >= 0 for mark in brackets)
        if has_marks and (brackets == "'" or not is_balanced(self.reread(start), brackets)):
            raise self.refusal("an expansion overlaps the quotes or brackets around it", start)
        return parts

    @cached_property
    def _last_group_end(self) -> int:
        """Past this offset, `${ ` can only be a bad parameter, not the `${ commands; }` of Bash 5.3."""
        return max((match.end() for match in _GROUP_END.finditer(self.text)), default=0)

    def _extended_glob(self, parts: list[Part]) -> Context | None:
        return contexts.GROUP if parts and _EXTENDED_GLOB.match(self.text, self.position) else None

    def _between_quotes(self, opening: int, closing: int) -> str:
        return self.written.text[self.to_written(opening) + 1 : self.to_written(closing)]

    def _single_quotes(self) -> Literal:
        opening = self.position
        closing = self.text.find("'", opening + 1)
        if closing < 0:
            raise self.error("a quote is not closed")
        self.position = closing + 1
        return Literal(self._between_quotes(opening, closing), True)

    def _c_string(self, context: Context) -> Literal:
        match = self.take(_C_STRING)
        if not match:
            raise self.error("a quote is not closed")
        value = decode_c_string(self._between_quotes(match.start(), match.end() - 1))
        if context.rescans_c_strings and _ACTIVE_CHARACTER.search(value):
            raise self.refusal("Bash may read an escaped string as shell text here", match.start())
        return Literal(value, True)

    def _parameter(self, context: Context) -> Parameter:
        """Read `{...}`. Bash rejects a bad form only on expanding it, so its rest becomes the argument."""
        opened = self.position
        self.position += 1
        self.descend()
        head = self.take(_PARAMETER_HEAD)
        prefix, name = head.groups("") if head else ("", "")
        index = argument = replacement = None
        if self.accept("["):
            index = self.word(contexts.PARAMETER_INDEX)
            self.accept("]")
        match = self.take(_PARAMETER_OPERATOR)
        operator = match[0] if match else ""
        if operator.startswith("/"):
            leading = (Literal("/", False),) if operator == "//" and self.accept("/") else ()
            argument = join_parts(leading + self.word(contexts.SEARCH_PATTERN).parts)
            if self.accept("/"):
                replacement = self.word(contexts.PATTERN)
        elif operator.startswith(("#", "%", "^", ",")):
            argument = self.word(contexts.PATTERN)
        elif operator == ":":
            argument = self.word(contexts.SLICE)
        elif operator in _DEFAULTING and (context.quoted or "'" in context.inner):  # or in arithmetic
            argument = self.word(contexts.QUOTED_ARGUMENT)
        elif operator or not self.text.startswith("}", self.position):
            argument = self.word(contexts.ARGUMENT)
        self.close("}", "a parameter expansion", opened)
        self.depth -= 1
        return Parameter(name, context.quoted, prefix, index, operator, argument, replacement)
