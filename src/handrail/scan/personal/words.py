"""Splits text into the words that the model reads."""

import re
from collections.abc import Iterator, Sequence

from handrail.scan.hits import Sensitive

# A value that a pattern found is read as one private-use character, which tells only its kind.
STAND_INS = {
    kind: chr(0xE000 + at)
    for at, kind in enumerate(("EMAIL", "PHONE", "SSN", "CARD", "IBAN", "IP", "OPAQUE"))
}
_WORD = re.compile(
    r"(?P<opaque>[a-z]{2,10}://[^\s\"'<>)\]]+|www\.[^\s\"'<>)\]]+|\[HR:[\w:]{1,80}\]"
    r"|(?<!\w)(?:0x[0-9A-Fa-f]+|[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}|[0-9A-Za-z+=]{40,}"
    r"|(?=[a-f]{0,8}[0-9]{1,40}[a-f])[0-9a-f]{7,}\b|[0-9]{1,3}(?:\.[0-9]{1,3}){3}\b))"
    r"|(?P<break>\r?\n|\\n)"
    r"|[^\W\d_][A-Z]*(?:[^\W\d_A-Z]+|[\u0300-\u036f]+){0,8}"  # ends where camelCase starts a word
    r"|\d+|\S"
)
_LONGEST = 32

Word = tuple[int, int, str]  # start, end, spelling


def split(text: str, found: Sequence[Sensitive] = ()) -> Iterator[Word]:
    start = 0
    for span in found:
        yield from _split(text, start, span.start)
        yield span.start, span.end, STAND_INS[span.kind]
        start = span.end
    yield from _split(text, start, len(text))


def _split(text: str, start: int, end: int) -> Iterator[Word]:
    for match in _WORD.finditer(text, start, end):
        if match.lastgroup is None:
            yield match.start(), match.end(), match[0][:_LONGEST]
        else:
            yield match.start(), match.end(), "\n" if match.lastgroup == "break" else STAND_INS["OPAQUE"]
