"""Simple commands: assignments, words and redirects."""

import re
from itertools import groupby

from handrail.shell import contexts
from handrail.shell.redirects import REDIRECT, RedirectReader
from handrail.shell.source import Source
from handrail.shell.syntax import ArrayLiteral, Assignment, Literal, Parameter, Part, Redirect, Simple, Word
from handrail.shell.words import NAME, join_parts

PLAIN_WORD = r"""(?!#)[^ \t\n;&|()<>'"\\$`]++"""

_PLAIN_WORDS = re.compile(rf"(?:{PLAIN_WORD}(?: ++|(?=[\n;|&)]|\Z)))+")
_ASSIGNED_NAME = re.compile(rf"{NAME}(?=\+?=|\[)")
_FUNCTION_NAME = re.compile(rf"{PLAIN_WORD}(?=\([ \t]*\))")  # `f+()` is not an extended glob
_EQUALS = re.compile(r"\+?=")
_ARRAY_TARGET = re.compile(rf"{NAME}(?:\[.*\])?\+?=", re.DOTALL)
# Rare forms that the tree cannot hold, or that Bash splits by other rules. Misread, they hide a command.
_COMPUTED_DESCRIPTOR = re.compile(rf"\{{{NAME}\[.*\]\}}", re.DOTALL)
_UNCLEAR_INDEX = re.compile(r"\[(?![\w$+-]*+\])")
_SUBSTITUTION_MARK = re.compile(r"[(`]")
_TAKES_ARRAYS = frozenset(
    Word((Literal(name, False),))
    for name in ("alias", "declare", "eval", "export", "let", "local", "readonly", "typeset")
)


class SimpleReader(RedirectReader):
    def simple(self) -> Simple:
        text = self.text
        assignments: list[Assignment] = []
        words: list[Word] = []
        redirects: list[Redirect] = []
        start = end = self.position
        while (char := self.peek()) not in "\n;|()#":
            if not words and (name := self.take(_ASSIGNED_NAME)):
                if assignments and redirects and _UNCLEAR_INDEX.match(text, self.position):
                    raise self.refusal("an index after an assignment and a redirect has no clear end", start)
                item = self._assignment(name[0])
                if isinstance(item, Word):
                    words.append(item)
                else:
                    assignments.append(item)
            elif plain := _PLAIN_WORDS.match(text, self.position):
                run = plain[0].rstrip(" ")
                words += [Word((Literal(word, False),)) for word in run.split(" ") if word]
                end = self.position + len(run)
                self.position = plain.end()
                continue
            elif operator := self.take(REDIRECT):
                redirects.append(self.redirect(operator))
            elif char == "&":
                break
            else:
                words.append(self._argument(words))
            end = self.position
        if end == start:
            raise self.error("a command is missing")
        return Simple(tuple(assignments), tuple(words), tuple(redirects), *self.span(start, end))

    def _argument(self, earlier: list[Word]) -> Word:
        text, start = self.text, self.position
        if not earlier and (name := self.take(_FUNCTION_NAME)):
            return Word((Literal(name[0], False),))
        word = self.word()
        following = text[self.position : self.position + 1]
        if following == "(" and _ARRAY_TARGET.fullmatch(text, start, self.position):
            if earlier and earlier[0] in _TAKES_ARRAYS:
                return join_parts((*word.parts, self._array(), *self.word().parts))
        elif following in ("<", ">") and _COMPUTED_DESCRIPTOR.fullmatch(text, start, self.position):
            raise self.refusal("a redirect's descriptor has a computed index", start)
        return word

    def _assignment(self, name: str) -> Assignment | Word:
        """Read what follows a name. With an index but no equals sign, it was a word after all."""
        index = self.index() if self.accept("[") else None
        equals = self.take(_EQUALS)
        if index is not None and not equals:
            return self._indexed_word(name, index)
        if self.text.startswith("(", self.position):
            value = Word((self._array(), *self.word().parts))
        else:
            value = self.word()
        return Assignment(name, value, equals is not None and equals[0] == "+=", index)

    def _indexed_word(self, name: str, index: Word) -> Word:
        return join_parts((Literal(name + "[", False), *index.parts, Literal("]", False), *self.word().parts))

    def _array_key(self) -> Word:
        """Bash expands the key in `([key]=value)` twice, so an escaped substitution runs too."""
        start = self.position
        key = self.index(contexts.ARRAY_KEY)
        has_argument = any(isinstance(part, Parameter) and part.argument for part in key.parts)
        if has_argument and _SUBSTITUTION_MARK.search(self.reread(start)):
            raise self.refusal("the key of an array may expand to a command", start)
        parts: list[Part] = []
        for _, group in groupby(key.parts, lambda part: type(part) is Literal):
            run = tuple(group)
            text = "".join(part.text for part in run if isinstance(part, Literal))
            if "$(" in text or "`" in text:
                run = self.deferred_text(Source(text, self.source, shifts=(start,))).parts
            parts += run
        return join_parts(parts)

    def _array(self) -> ArrayLiteral:
        opened = self.position
        self.position += 1
        self.descend()
        items = []
        while self.skip_lines() and self.at_word():
            items.append(self._indexed_word("", self._array_key()) if self.accept("[") else self.word())
        self.close(")", "an array", opened)
        self.depth -= 1
        return ArrayLiteral(tuple(items))
