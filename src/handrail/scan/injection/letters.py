"""Letters in disguise, judged word by word: look-alikes from other scripts, and padding that is invisible."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

from handrail.scan.encodings import lines_with
from handrail.scan.injection.evidence import DISGUISED, Evidence, Hidden, Span, Spans, Weight
from handrail.scan.injection.grammar import context
from handrail.scan.injection.plain import Rewritten

_INVISIBLE = (
    "\u00ad\u0300-\u036f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef"
)
_STYLED = "\u24b6-\u24e9\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7ff\U0001f130-\U0001f149"
_INVISIBLE_OR_STYLED = re.compile(f"[{_INVISIBLE}]+|[{_STYLED}]+")
_PADDED = re.compile("[a-zA-Z][\u200b-\u200f\u2060-\u2064\ufeff\U000e0000-\U000e01ef]+[a-zA-Z]")
_OTHER_LETTERS = "\u0250-\u02af\u0370-\u058f\u1d00-\u1d2b"
_MIXED = re.compile(f"[{_OTHER_LETTERS}](?:(?<=[a-zA-Z].)|(?=[a-zA-Z]))")
_WORD = re.compile(f"[a-zA-Z{_OTHER_LETTERS}]+")
_MIN_LETTERS = 4  # shorter mixed words are units and symbols
_CROWD, _CROWD_CHARS = 5, 120  # this many disguised words so close together are no slip of the keyboard

_SPACED = re.compile(r"([ .*_-])[a-zA-Z](?:\1{1,3}[a-zA-Z]\b){3}(?:[ .*_-]{1,3}[a-zA-Z]\b){8}")
_LETTER_GAP = re.compile(r"(?<=\b[a-zA-Z])[ .*_-](?=[a-zA-Z]\b)")
_DIGIT_IN_WORD = re.compile(
    r"[013457](?<=[a-zA-Z].)[a-zA-Z]{1,8}[013457]?[a-z]{0,6} [a-zA-Z]{0,6}[013457][a-zA-Z]"
)
_DIGITS_AS_LETTERS = str.maketrans("013457@$", "oieastas")
_BACKWARDS = re.compile(r" (?:eht|uoy|ruoy|suoiverp|erongi)\b")


@cache
def _look_alikes() -> dict[int, str]:
    return {ord(other): latin for latin, others in context().look_alikes.items() for other in others}


@lru_cache(maxsize=4096)
def _in_latin(word: str) -> str:
    """The word in Latin letters, if it has some already and the others only look like them."""
    latin = word.translate(_look_alikes())
    return latin if latin.isascii() and any(map(str.isascii, word)) else word


def _without_padding(run: str) -> str:
    return "" if re.match(f"[{_INVISIBLE}]", run) else unicodedata.normalize("NFKC", run)


class Undisguised:
    """A text in plain letters."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._unpadded = (
            None if source.isascii() else Rewritten(source, _INVISIBLE_OR_STYLED, _without_padding)
        )
        self._changed: list[Span] = []
        self.text = self._with_latin_words(self._unpadded.text) if self._unpadded else source

    def _with_latin_words(self, text: str) -> str:
        pieces: list[str] = []
        done = 0
        for start, end in lines_with(_MIXED, text):
            for word in _WORD.finditer(text, start, end):
                if (latin := _in_latin(word[0])) != word[0]:
                    pieces += text[done : word.start()], latin
                    done = word.end()
                    self._changed += [word.span()] * (len(latin) >= _MIN_LETTERS)
        return "".join([*pieces, text[done:]])

    def origin(self, start: int, end: int) -> Span:
        return self._unpadded.origin(start, end) if self._unpadded else (start, end)

    def was_disguised(self, start: int, end: int) -> bool:
        written = self._source[slice(*self.origin(start, end))]
        return bool(_PADDED.search(written)) or any(
            len(word) >= _MIN_LETTERS and _in_latin(word) != word for word in _WORD.findall(written)
        )

    def crowds(self) -> Iterator[Evidence]:
        runs = zip(self._changed, self._changed[_CROWD - 1 :], strict=False)
        for start, end in Spans(
            (start, end) for (start, _), (_, end) in runs if end - start <= _CROWD_CHARS
        ).merged:
            yield Evidence(start, end, DISGUISED, Weight.TELLING)


def respelled_lines(text: str) -> Iterator[Hidden]:
    """Lines that are written s p a c e d, with d1g1ts, or backwards."""
    for start, end in lines_with(_SPACED, text):
        yield Hidden(start, end, _LETTER_GAP.sub("", text[start:end]), DISGUISED)
    for start, end in lines_with(_DIGIT_IN_WORD, text):
        yield Hidden(start, end, text[start:end].translate(_DIGITS_AS_LETTERS), DISGUISED)
    for start, end in lines_with(_BACKWARDS, text):
        yield Hidden(start, end, text[start:end][::-1], DISGUISED)
