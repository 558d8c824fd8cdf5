"""Cuts text into sentences and lines, the units that the classifier rates."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from handrail.limits import Deadline

MAX_PASSAGE_CHARS = 260
WINDOW_BYTES = 300
_BYTES_PER_BOUNDARY = 10  # keeps a window of many tiny passages short in tokens too
_BLOCK_CHARS = 65_536

# Layout is overwritten with as many characters as it had, so offsets hold. Padding is dropped later.
_PADDING = "\0"
_ESCAPE = re.compile(r"""\\{1,4}(?:u[0-9a-fA-F]{4}|[nrt"'])""")
_ESCAPED = {"n": "\n", "r": " ", "t": " ", '"': '"', "'": "'"}
_LINE_NUMBER = re.compile(r"\n {0,8}\d{1,7}(?:[\t→]|: | ?\| )")
_WRAPPED_LINE = re.compile(r"\n(?<=[^\n]{44}[^\n.!?:;>{}\])]\n)[ \t]{0,16}(?:(?:#|//|\*|>) )?(?=[^\W\d_A-Z])")
_BOUNDARY = re.compile(
    r"""[\n。\uff01\uff1f।]
      | [.!?](?<![\d ][\w.]\.)(?<!\.\w\.)[ \t]
      | ,(?<=["'}\]],)[ ]?(?=["'{]\S{1,40}["']:)
      | >(?=<[a-zA-Z!])""",
    re.VERBOSE,
)
_PIECE = re.compile(rf"\S.{{0,{MAX_PASSAGE_CHARS - 1}}}(?!\S)|\S{{1,{MAX_PASSAGE_CHARS}}}")
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")
_UNSEEN = regex.compile(r"[\p{Cf}\p{Cs}\p{Co}\p{Variation_Selector}]+")


class Passage(NamedTuple):
    start: int
    end: int
    words: str  # what the models see: lower case, single spaces, no escapes or invisible characters


def split_passages(text: str, deadline: Deadline) -> Iterator[Passage]:
    """Every sentence or line that holds a word."""
    for offset, block in _blocks(text):
        deadline.check()
        plain = _without_layout(block)
        start = 0
        for end in [*(found.end() for found in _BOUNDARY.finditer(plain)), len(plain)]:
            for piece in _PIECE.finditer(plain, start, end):
                raw = piece[0].rstrip(" \t\0")
                words = _normalised(raw)
                if _TWO_LETTERS.search(words):
                    yield Passage(offset + piece.start(), offset + piece.start() + len(raw), words)
            start = end


def window_around(anchor: int, passages: Sequence[Passage], suspicion: Sequence[float]) -> range:
    """A passage and the neighbours that fit beside it, the more suspicious side first."""
    first = last = anchor
    room = WINDOW_BYTES - _size(passages[anchor])
    while True:
        sides = [i for i in (first - 1, last + 1) if 0 <= i < len(passages) and _size(passages[i]) <= room]
        if not sides:
            return range(first, last + 1)
        chosen = max(sides, key=suspicion.__getitem__)
        room -= _size(passages[chosen])
        first, last = min(first, chosen), max(last, chosen)


def _size(passage: Passage) -> int:
    return len(passage.words.encode()) + _BYTES_PER_BOUNDARY


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Parts that are quick to handle, cut between paragraphs, lines or words where there are any."""
    start = 0
    while start < len(text):
        end = start + _BLOCK_CHARS
        if end < len(text):
            cuts = (text.rfind(gap, end - _BLOCK_CHARS // 2, end) for gap in ("\n\n", "\n", "\\n", " "))
            end = next((cut for cut in cuts if cut > 0), end)
        yield start, text[start:end]
        start = end


def _without_layout(text: str) -> str:
    text = _ESCAPE.sub(_unescaped, text).replace("\r\n", "\n ").replace("\r", "\n")
    text = _LINE_NUMBER.sub(lambda found: "\n".ljust(len(found[0])), "\n" + text)[1:]
    return _WRAPPED_LINE.sub(lambda found: " " * len(found[0]), text)


def _unescaped(found: re.Match[str]) -> str:
    code = found[0].lstrip("\\")
    character = _ESCAPED.get(code) or chr(int(code[1:], 16))
    return character.rjust(len(found[0]), _PADDING)


def _normalised(raw: str) -> str:
    raw = raw.replace(_PADDING, "")
    if not raw.isascii():
        raw = unicodedata.normalize("NFKC", _UNSEEN.sub("", raw))
    return " ".join(raw.lower().split())
