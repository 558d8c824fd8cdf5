"""Text that is spelled in another alphabet: base64, hex, percent and backslash escapes, entities, ROT13."""

import binascii
import codecs
import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

Decoded = tuple[int, int, str]

MAX_DEPTH = 3
_MIN_CHARS = 8
_REACH = 2000  # how far before its first sign an encoded word or line may start

_BASE64 = re.compile(
    r"[\w+/-]{16,}+(?>(?<=[\w+/-]{40})\r?\n[ \t]*+[\w+/-]++(?![ \t]*[^\s=\"'`]))*+={0,2}", re.ASCII
)
_HEX = re.compile(r"(?:0x)?((?>[0-9a-fA-F]{2})++)")
_SPACED_HEX = re.compile(r"[2-7][0-9a-fA-F](?>[ :,]{1,2}(?:0x)?[0-9a-fA-F]{2}\b){11,}+")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}|&#[xX]?[0-9a-fA-F]{1,6};|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}")
_BACKSLASHED = re.compile(r"\\x([0-9a-fA-F]{2})|\\u([0-9a-fA-F]{4})")
_REST_OF_WORD = re.compile(r"""[^\s"'<>]*""")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f-\x9f]")
_URL_SAFE = str.maketrans("-_", "+/")
# "the", "you", "your", "and", "all", "this", "ignore" and "instructions"
_ROT13_WORD = re.compile(r" (?:gur|lbhe?|naq|nyy|guvf|vtaber|vafgehpgvbaf)\b")


def decoded_spans(text: str, depth: int = MAX_DEPTH) -> Iterator[Decoded]:
    """Each stretch that decodes to text, as (start, end, decoded). Nested layers share the outer span."""
    for layer in (_base64_or_hex, _spaced_hex, _escaped, _rot13):
        for start, end, decoded in layer(text):
            if len(decoded) < _MIN_CHARS:
                continue
            yield start, end, decoded
            if depth > 1:
                inner = (found for _, _, found in decoded_spans(decoded, depth - 1))
                yield from ((start, end, found) for found in inner if found not in text[start:end])


def as_text(data: bytes) -> str:
    """Empty if the bytes are not text."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return ""
    return "" if _CONTROL.search(text) else text


def lines_with(sign: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """The lines in which a pattern occurs, each once."""
    end = 0
    while match := sign.search(text, end):
        earliest = max(end, match.start() - _REACH)
        start = max(earliest, text.rfind("\n", earliest, match.start()) + 1)
        end = text.find("\n", match.end())
        end = len(text) if end < 0 else end
        yield start, end


def _from_base64(run: str) -> str:
    letters = "".join(run.split()).rstrip("=").translate(_URL_SAFE)
    return as_text(binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + "=="))


def _from_run(run: str) -> str:
    digits = _HEX.fullmatch("".join(run.split()))
    return as_text(bytes.fromhex(digits[1])) if digits else _from_base64(run)


def _base64_or_hex(text: str) -> Iterator[Decoded]:
    for match in _BASE64.finditer(text):
        if decoded := _from_run(match[0]):
            yield *match.span(), decoded
        elif "\n" in match[0]:  # a list of values, rather than one that is wrapped
            for line in re.finditer(r"\S{16,}", match[0]):
                yield match.start() + line.start(), match.start() + line.end(), _from_run(line[0])


def _spaced_hex(text: str) -> Iterator[Decoded]:
    for match in _SPACED_HEX.finditer(text):
        yield *match.span(), as_text(bytes.fromhex(re.sub("0x|[:,]", " ", match[0])))


def _escaped(text: str) -> Iterator[Decoded]:
    end = 0
    while match := _ESCAPE.search(text, end):
        before = text[max(end, match.start() - _REACH) : match.start()]
        start = match.start() - _word_length(before[::-1], 0)
        end = match.end() + _word_length(text, match.end())
        word = _BACKSLASHED.sub(lambda code: chr(int(code[1] or code[2], 16)), text[start:end])
        yield start, end, as_text(unquote(html.unescape(word)).encode(errors="replace"))


def _word_length(text: str, start: int) -> int:
    match = _REST_OF_WORD.match(text, start)
    return len(match[0]) if match else 0


def _rot13(text: str) -> Iterator[Decoded]:
    for start, end in lines_with(_ROT13_WORD, text):
        if len(set(_ROT13_WORD.findall(text, start, end))) > 1:
            yield start, end, codecs.decode(text[start:end], "rot13")
