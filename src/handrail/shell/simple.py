"""Simple commands: assignments, words and redirects."""

import re

from handrail.shell.redirects import REDIRECT, RedirectReader
from handrail.shell.syntax import ArrayLiteral, Assignment, Literal, Redirect, Simple, Word
from handrail.shell.words import NAME, join_parts

PLAIN_WORD = r"""(?!#)[^ \t\n;&|()<>'"\\$`]++"""

_PLAIN_WORDS = re.compile(rf"(?:{PLAIN_WORD}(?: ++|(?=[\n;|&)]|\Z)))+")
_ASSIGNED_NAME = re.compile(rf"{NAME}(?=\+?=|\[)")
_EQUALS = re.compile(r"\+?=")
_ARRAY_TARGET = re.compile(rf"{NAME}(?:\[.*\])?\+?=", re.DOTALL)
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
                word_start = self.position
                word = self.word()
                if words and self._declares_array(words[0], word_start):
                    word = join_parts((*word.parts, self._array(), *self.word().parts))
                words.append(word)
            end = self.position
        if end == start:
            raise self.error("a command is missing")
        return Simple(tuple(assignments), tuple(words), tuple(redirects), *self.span(start, end))

    def _declares_array(self, program: Word, word_start: int) -> bool:
        return (
            self.text.startswith("(", self.position)
            and _ARRAY_TARGET.fullmatch(self.text, word_start, self.position) is not None
            and program in _TAKES_ARRAYS
        )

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

    def _array(self) -> ArrayLiteral:
        opened = self.position
        self.position += 1
        self.descend()
        items = []
        while self.skip_lines() and self.at_word():
            items.append(self._indexed_word("", self.index()) if self.accept("[") else self.word())
        self.close(")", "an array", opened)
        self.depth -= 1
        return ArrayLiteral(tuple(items))
