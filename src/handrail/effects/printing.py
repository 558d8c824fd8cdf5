"""What `echo` and `printf` print."""

import re
from itertools import takewhile

from handrail.effects.values import EMPTY, Value, join
from handrail.limits import MAX_COMMAND_CHARS
from handrail.shell import decode_escapes

_ECHO_OPTIONS = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"(%[-+ #0-9.*]*[a-zA-Z%])")
_LEADING_ZERO_OCTAL = re.compile(r"\\0([0-7]{3})")


def echo(words: list[Value]) -> Value:
    given = list(takewhile(_ECHO_OPTIONS.fullmatch, (word.text for word in words)))
    options, line = "".join(given), join(words[len(given) :], " ")
    return line.with_text(
        (_unescape(line.text) if "e" in options else line.text) + "\n" * ("n" not in options)
    )


def printf(words: list[Value]) -> Value:
    if not words:
        return EMPTY
    template, remaining = words[0], words[:0:-1]
    pieces = _CONVERSION.split(template.text)
    if (
        len(template.text) * len(remaining) // max(len(pieces) // 2 - pieces.count("%%"), 1)
        > MAX_COMMAND_CHARS
    ):
        return join(words).opaque()
    output = [Value("", template.sources)]
    while True:
        left = len(remaining)
        for position, piece in enumerate(pieces):
            if position % 2 == 0 or piece == "%%":
                output.append(Value("%" if position % 2 else decode_escapes(piece)))
            elif remaining:
                output.append(_convert(piece, remaining.pop()))
        if len(remaining) in (0, left):
            return join(output)


def _convert(conversion: str, value: Value) -> Value:
    if conversion.endswith("b"):
        return value.with_text(_unescape(value.text))
    if "." in conversion:
        return value.derived()  # cut short
    return value if conversion[-1] in "sqdi" else value.opaque()


def _unescape(text: str) -> str:
    return decode_escapes(_LEADING_ZERO_OCTAL.sub(r"\\\1", text))
