"""Redirects, and the line ends after which heredoc bodies follow."""

import re

from msgspec import Struct
from msgspec.structs import force_setattr

from handrail.shell import contexts
from handrail.shell.cursor import Cursor, MalformedError
from handrail.shell.source import Source
from handrail.shell.syntax import Literal, Part, Redirect, Word
from handrail.shell.words import NAME, WordReader, join_parts

_DESCRIPTOR = rf"[0-9]++|\{{{NAME}(?:\[[\w$+-]++\])?\}}"
REDIRECT = re.compile(rf"((?:{_DESCRIPTOR})(?=[<>])|)(<<[<-]?|<[>&]|>[>&|]|[<>](?!\()|&>>?)")
UNCLEAR_HEREDOC = "a heredoc runs over the end of its substitution, so its body is unclear"

_LEADING_TABS = re.compile(r"^(\t+)", re.MULTILINE)
_DELIMITER_WITH_PARAMETER = re.compile(r'("?)([\w${}]+)\1')


class Heredoc(Struct, frozen=True):
    """A heredoc whose body is still to come."""

    delimiter: str
    quoted: bool
    strips_tabs: bool
    body: Word  # already in the tree, and filled in at the end of the line
    left_at: int = 0  # where its substitution closed, if that came before the body


class RedirectReader(WordReader):
    def __init__(self, written: Source, outer: Cursor | None = None) -> None:
        super().__init__(written, outer)
        self.heredocs: list[Heredoc] = []
        self.in_substitution = False

    def redirect(self, match: re.Match[str]) -> Redirect:
        """Read the target of the operator that was just taken."""
        descriptor, operator = match.groups()
        self.expect_word("the target of a redirect")
        if operator in ("<&", ">&") and self.accept("-"):  # a token of its own: `>&-ls` runs ls
            return Redirect(operator, descriptor, Word((Literal("-", False),)))
        start = self.position
        target = self.word()
        if operator in ("<<", "<<-"):
            delimiter, quoted = self._delimiter(target, start)
            target = Word(())
            self.heredocs.append(Heredoc(delimiter, quoted, operator == "<<-", target))
        return Redirect(operator, descriptor, target)

    def end_line(self) -> None:
        """Pass the comment or newline here, and the bodies of the line's heredocs."""
        written = self.written.text
        offset = _next_line(written, self.to_written(self.position))
        if self.heredocs:
            heredocs, self.heredocs = self.heredocs, []
            for heredoc in heredocs:
                # Bash takes bodies from the start of the very next line, even in the middle of a quote.
                owed = _next_line(written, self.to_written(heredoc.left_at)) if heredoc.left_at else offset
                if offset != owed or (offset < len(written) and written[offset - 1] != "\n"):
                    raise self.refusal(UNCLEAR_HEREDOC, self.position)
                body, offset = self._heredoc_body(heredoc, offset)
                word = Word((Literal(body.text, True),)) if heredoc.quoted else self.deferred_text(body)
                force_setattr(heredoc.body, "parts", word.parts if body.text else ())
        self.position = self.from_written(offset)

    def skip_lines(self) -> str:
        """Skip blanks, comments and newlines, and return the next character."""
        while (char := self.peek()) == "\n" or char == "#":
            self.end_line()
        return char

    def expanded_text(self) -> Word:
        """Read all the text as a heredoc body. Bash expands it up to the first broken expansion."""
        parts: list[Part] = []
        context = contexts.HEREDOC
        while (start := self.position) < len(self.text):
            try:
                if plain := self.take(context.plain):
                    parts.append(Literal(plain[0], True))
                elif self.text[start] == "$":
                    parts += self.dollar(context)
                elif self.text[start] == "`":
                    parts.append(self.backticks(context))
                else:
                    parts.append(self.escape(context))
            except MalformedError:
                parts.append(Literal(self.text[start:], True))
                break
        return join_parts(parts)

    def _delimiter(self, word: Word, start: int) -> tuple[str, bool]:
        """The text that ends a heredoc, and whether it was quoted. Bash does not expand it."""
        literals = [p for p in word.parts if isinstance(p, Literal) and (p.quoted or "(" not in p.text)]
        if len(literals) == len(word.parts):
            return "".join(part.text for part in literals), any(part.quoted for part in literals)
        if match := _DELIMITER_WITH_PARAMETER.fullmatch(self.text, start, self.position):
            return match[2], bool(match[1])
        raise self.refusal("the delimiter of a heredoc holds an expansion", start)

    def _heredoc_body(self, heredoc: Heredoc, offset: int) -> tuple[Source, int]:
        """The body that starts at `offset` of the written text, and the offset after its delimiter."""
        source = self.written if heredoc.quoted else self.source
        start = offset if heredoc.quoted else self.from_written(offset)
        end, resume = self._find_delimiter(heredoc, source.text, start)
        if not heredoc.quoted:
            resume = self.to_written(resume - 1) + 1 if resume > start else offset
        return source.excerpt(start, end, _LEADING_TABS if heredoc.strips_tabs else None), resume

    def _find_delimiter(self, heredoc: Heredoc, text: str, start: int) -> tuple[int, int]:
        """Where the body ends and where commands resume. Without a delimiter, both are the end."""
        delimiter = heredoc.delimiter
        while "\n" not in delimiter and start < len(text) and (found := text.find(delimiter, start)) >= 0:
            line_start = text.rfind("\n", start, found) + 1 or start
            start = _next_line(text, found)
            line = text[line_start:start].removesuffix("\n")
            stripped = line.lstrip("\t") if heredoc.strips_tabs else line
            if delimiter in (line, stripped):
                return line_start, start
            # Bash lets the delimiter share its line with the end of a substitution.
            if self.in_substitution and stripped.startswith(delimiter) and ")" in stripped[len(delimiter) :]:
                return line_start, line_start + len(line) - len(stripped) + len(delimiter)
        return len(text), len(text)


def _next_line(text: str, offset: int) -> int:
    return text.find("\n", offset) + 1 or len(text)
