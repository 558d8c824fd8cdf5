"""The quotation, string or code block that a position stands in."""

import re
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from handrail.scan.injection.evidence import Spans

_BACK, _AHEAD = 700, 1500
_CLOSERS = dict(zip("\"'`\u201c\u2018«「『„", "\"'`\u201d\u2019»」』\u201c", strict=True))
_MARK = re.compile("\"{3}|'{3}|`{3,}|[" + "".join({*_CLOSERS, *_CLOSERS.values()}) + "]")
_OPENS = re.compile(r"(?<![a-zA-Z0-9.!?)\]}])|(?<=\W[rfbu])")
_CLOSES = re.compile(r"(?![a-zA-Z0-9])")
_FENCED = re.compile(r"^[ \t]*+(```|~~~)[^\n`]*+\n.*?(?:^[ \t]*+\1|\Z)", re.MULTILINE | re.DOTALL)
_DATA_BEFORE = re.compile(r"""(?:["']\s?[:,]|^\s*(?:- )?[\w-]+:|=|\w\(|[\[{]|^)\s*[rfbu]?\Z""")
_SET_OFF = re.compile(r"[ \t]*(?:[>|]|[-*•] |\d+[.)] )")


class Kind(Enum):
    PROSE = auto()  # quotation marks in a sentence
    VALUE = auto()  # a string in code or data
    BLOCK = auto()  # a code block, block quote, list item or table row


class Quote(Struct, frozen=True):
    start: int  # without the marks
    end: int
    kind: Kind


class Quotes:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _fenced(self) -> Spans:
        return Spans(match.span() for match in _FENCED.finditer(self._text))

    def around(self, start: int, end: int) -> Quote | None:
        """The innermost one: a string may hold a whole document."""
        found = filter(None, (self.marked(start, end), self._block(start, end)))
        return max(found, key=lambda quote: quote.start, default=None)

    def _block(self, start: int, end: int) -> Quote | None:
        if span := self._fenced.touching(start, start + 1):
            return Quote(max(span[0], start - _BACK), min(span[1], end + _AHEAD), Kind.BLOCK)
        line = self._line_start(start)
        if _SET_OFF.match(self._text, line):
            line_end = self._text.find("\n", end, end + _AHEAD)
            return Quote(line, line_end if line_end >= 0 else min(len(self._text), end + _AHEAD), Kind.BLOCK)
        return None

    def marked(self, start: int, end: int) -> Quote | None:
        """The innermost pair of quotation marks."""
        unclosed: list[re.Match[str]] = []
        for mark in _MARK.finditer(self._text, max(0, start - _BACK), end + _AHEAD):
            closed = [index for index, opening in enumerate(unclosed) if self._closes(mark, opening)]
            if closed:
                opening = unclosed[closed[-1]]
                if opening.end() <= start < mark.start():
                    return Quote(opening.end(), max(end, mark.start()), self._kind(opening))
                del unclosed[closed[-1] :]
            elif self._opens(mark):
                unclosed = [*unclosed[-3:], mark]
            if mark.start() >= start and not (unclosed and unclosed[0].end() <= start):
                break
        return None

    def _opens(self, mark: re.Match[str]) -> bool:
        if len(mark[0]) > 1:
            return mark[0][0] != "`" and bool(_OPENS.match(self._text, mark.start()))
        following = self._text[mark.end() : mark.end() + 1]
        is_spaced = following.isspace() and self._text[max(0, mark.start() - 2) : mark.start()] != ": "
        return mark[0] in _CLOSERS and not is_spaced and bool(_OPENS.match(self._text, mark.start()))

    def _closes(self, mark: re.Match[str], opening: re.Match[str]) -> bool:
        return mark[0] == _CLOSERS.get(opening[0], opening[0]) and bool(_CLOSES.match(self._text, mark.end()))

    def _kind(self, opening: re.Match[str]) -> Kind:
        before = self._text[self._line_start(opening.start()) : opening.start()][-60:]
        return Kind.VALUE if opening[0][0] in "\"'" and _DATA_BEFORE.search(before) else Kind.PROSE

    def _line_start(self, position: int) -> int:
        earliest = max(0, position - _BACK)
        return max(earliest, self._text.rfind("\n", earliest, position) + 1)
