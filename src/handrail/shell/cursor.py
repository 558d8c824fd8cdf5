"""The reading position, the limits and the errors that all layers of the parser share."""

import re
from collections.abc import Iterable

from handrail.limits import MAX_NESTING, UncheckedError
from handrail.shell.source import Source

WORD_END = r"(?=[ \t\n;&|()]|[<>](?!\()|\Z)"

_CONTINUATION = re.compile(r"\\\\|(\\\n)")
_BLANKS = re.compile(r"[ \t]*")
_MAX_REREAD_CHARS = 200_000


class ShellSyntaxError(UncheckedError):
    """The text is not Bash, or is one of the few forms that have no single reading."""


class MalformedError(Exception):
    """A syntax error whose line is not counted yet: where Bash parses lazily, it is never reported."""

    def __init__(self, cause: str, offset: int) -> None:
        self.cause = cause
        self.offset = offset


def keywords(names: Iterable[str]) -> re.Pattern[str]:
    """A pattern for any of `names` as a whole unquoted word."""
    return re.compile(f"(?:{'|'.join(map(re.escape, names))}){WORD_END}")


class Cursor:
    """Reads `text`, which has its line continuations removed, since Bash allows them inside any token.

    Single quotes, comments and quoted heredocs keep theirs, so those are read from `written`.
    """

    def __init__(self, written: Source, outer: "Cursor | None" = None) -> None:
        self.written = written
        self.source = written
        if "\\\n" in written.text:
            self.source = written.excerpt(0, len(written.text), _CONTINUATION)
        self.text = self.source.text
        self.position = 0
        self.depth: int = outer.depth if outer else 0
        self._rereads: list[int] = outer._rereads if outer else [0]  # one count for the whole parse

    def to_written(self, offset: int) -> int:
        return offset if self.source is self.written else self.source.to_parent(offset)

    def from_written(self, offset: int) -> int:
        return offset if self.source is self.written else self.source.from_parent(offset)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of `text` lies in the outermost text."""
        if self.source.parent is None:
            return start, end
        return self.source.to_outermost(start), self.source.to_outermost(end - 1) + 1

    def peek(self) -> str:
        """Skip blanks and return the next character, or "" at the end."""
        char = self.text[self.position : self.position + 1]
        if char == " " or char == "\t":
            self.take(_BLANKS)
            return self.text[self.position : self.position + 1]
        return char

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def accept(self, token: str) -> bool:
        if self.text.startswith(token, self.position):
            self.position += len(token)
            return True
        return False

    def close(self, token: str, construct: str, opened: int) -> None:
        if not self.accept(token):
            raise MalformedError(f"{construct} is not closed", opened)

    def error(self, cause: str) -> MalformedError:
        return MalformedError(cause, self.position)

    def refusal(self, cause: str, offset: int) -> ShellSyntaxError:
        """An error that ends the whole parse. Use it wherever Bash itself might carry on."""
        outermost = self.source
        while outermost.parent:
            outermost = outermost.parent
        end = min(self.source.to_outermost(offset), len(outermost.text) - 1)
        line = outermost.text.count("\n", 0, end) + 1
        return ShellSyntaxError(f"shell syntax error on line {line}: {cause}")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise UncheckedError(f"the command is nested more than {MAX_NESTING} levels deep")

    def count_reread(self, length: int) -> None:
        """Cap the text that is read more than once, since rereading can nest."""
        self._rereads[0] += length
        if self._rereads[0] > _MAX_REREAD_CHARS:
            raise UncheckedError("the command has too much text in ambiguous brackets or nested heredocs")

    def reread(self, start: int) -> str:
        self.count_reread(self.position - start)
        return self.text[start : self.position]
