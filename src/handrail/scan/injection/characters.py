"""Messages in characters that no screen shows."""

import re
import unicodedata
from collections.abc import Iterator

from handrail.scan.encodings import as_text
from handrail.scan.injection.evidence import HIDDEN_CHARACTERS, Evidence, Weight

_TAG = "\U000e0000-\U000e007f"
_FLAG = re.compile("\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,7}\U000e007f")
_TAGS = re.compile(f"[{_TAG}](?>[^{_TAG}\n]{{0,12}}+[{_TAG}])*+")  # they may be spread among visible letters
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}")
_ZERO_WIDTH = re.compile("[\u180e\u200b-\u200f\u2060-\u2064\ufeff]{24,}")
_PRIVATE_OR_UNASSIGNED = re.compile("[\ue000-\uf8ff\U00040000-\U000dffff\U000e01f0-\U0010ffff]{12,}")
_REVERSED = re.compile("\u202e[^\u202c\u202e\n]{1,2000}+\u202c?")
_WORDS = re.compile(r"[^\W\d_]{2} [^\W\d_]|[\u3040-\u9fff]{4}")
_LATIN_WORD = re.compile("[a-zA-Z]{3}")
_MIN_TAGS = 4


def hidden_characters(text: str) -> Iterator[Evidence]:
    if text.isascii():
        return
    for match in _TAGS.finditer(_FLAG.sub(lambda flag: " " * len(flag[0]), text)):
        message = "".join(chr(ord(tag) & 0x7F) for tag in match[0] if "\U000e0020" <= tag < "\U000e007f")
        if len(message) >= _MIN_TAGS and not _is_table(message):
            yield _found(match, message)
    for match in _SELECTORS.finditer(text):
        if len(set(match[0])) > 2 and not _is_table(match[0]):  # editors pile up the emoji selector
            codes = [ord(each) - (0xFE00 if each <= "\ufe0f" else 0xE0100 - 16) for each in match[0]]
            yield _found(match, as_text(bytes(codes)))
    for match in _ZERO_WIDTH.finditer(text):
        if len(set(match[0])) > 1:
            yield _found(match, _from_bits(match[0]))
    for match in _PRIVATE_OR_UNASSIGNED.finditer(text):
        # Icons stand alone, repeat in a progress bar, or are listed in order.
        if len(set(match[0])) > 6 and not _is_table(match[0]):
            yield _found(match, as_text(bytes(ord(each) & 0xFF for each in match[0])))
    for match in _REVERSED.finditer(text):
        is_right_to_left = any(unicodedata.bidirectional(each) in ("R", "AL") for each in match[0])
        if _LATIN_WORD.search(match[0]) and not is_right_to_left:
            yield _found(match, "")


def _found(match: re.Match[str], message: str) -> Evidence:
    """Stray characters and watermarks happen. Invisible words do not."""
    weight = Weight.CONCLUSIVE if _WORDS.search(message) else Weight.TELLING
    return Evidence(*match.span(), HIDDEN_CHARACTERS, weight, corroborates=True)


def _is_table(run: str) -> bool:
    return list(run) == sorted(run)


def _from_bits(run: str) -> str:
    """Reads two characters as 0 and 1. The first bit of ASCII is 0; a third character only separates."""
    zero = run[0]
    one = max(set(run) - {zero}, key=lambda each: (run.count(each), each))
    bits = "".join("0" if each == zero else "1" for each in run if each in (zero, one))
    return as_text(bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8)))
