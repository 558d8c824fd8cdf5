"""Secrets within base64, hex and percent-encoded text.

Decoding a whole text is too slow, so only stretches that begin like encoded ASCII are decoded.
"""

from collections.abc import Callable, Iterator
from string import ascii_letters, digits
from urllib.parse import unquote

from msgspec.structs import replace

from handrail.scan.encodings import decoded_spans
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.patterns import compiled
from handrail.scan.secrets.views import View

Find = Callable[[str], list[Sensitive]]

_IS_ALPHANUMERIC = bytes(chr(code) in ascii_letters + digits for code in range(256))
_RUN = b"\1" * 20
_LIKE_TEXT = (
    r"(?:[CDI-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9]){5}"
    r"|(?:[2-7][0-9a-fA-F]){10}"
)
_STRETCH = r"[A-Za-z0-9+/]++(?>(?<=[A-Za-z0-9+/]{60})\r?\n[ \t]*+[A-Za-z0-9+/]++(?![ \t]*[^\s=\"'`]))*+=*"
_LONGEST_MASKED_WHOLE = 16_000
_PERCENT_REACH = 300


def in_encoded(text: str, data: bytes, find: Find) -> list[Sensitive]:
    found = list(_in_percent_encoding(text, find)) if "%" in text else []
    classes = data.translate(_IS_ALPHANUMERIC)
    start = classes.find(_RUN)
    while start >= 0:
        end = start
        if compiled(_LIKE_TEXT).match(text, start) and (stretch := compiled(_STRETCH).match(text, start)):
            end = stretch.end()
            for first, last, plain in decoded_spans(stretch[0], 1):
                found += _covering(find(plain), len(plain), start + first, start + last)
        end = classes.find(0, end)
        start = classes.find(_RUN, end) if end >= 0 else -1
    return found


def _covering(inner: list[Sensitive], length: int, start: int, end: int) -> list[Sensitive]:
    if end - start <= _LONGEST_MASKED_WHOLE:
        most_telling = sorted(inner, key=lambda span: (not span.service, not span.by_format))[:1]
        return [replace(span, start=start, end=end) for span in most_telling]
    # Line breaks and wide characters make the position inexact, so there is a margin.
    scale, margin = (end - start) / length, 200
    return [
        replace(
            span,
            start=max(start, start + int(span.start * scale) - margin),
            end=min(end, start + int(span.end * scale) + margin),
        )
        for span in inner
    ]


def _in_percent_encoding(text: str, find: Find) -> Iterator[Sensitive]:
    end = 0
    while word := compiled(r"""%(?:3[ADad]|2[02F])[^\s"'<>&]*""").search(text, end):
        before = compiled(r"""[^\s"'<>&=]*""").findall(
            text[max(end, word.start() - _PERCENT_REACH) : word.start()][::-1]
        )
        start, end = word.start() - len(before[0]), word.end()
        view = View(text[start:end], "%[2-7][0-9a-fA-F]", unquote)
        for span in find(view.text):
            first, last = view.original(span.start, span.end)
            yield replace(span, start=start + first, end=start + last)
