"""Where a value starts and ends."""

from typing import NamedTuple

from handrail.scan.secrets.patterns import compiled
from handrail.scan.secrets.values import is_random

_LONGEST_QUOTED = 8000
_OPENING = r"""(?:\[\s{0,40}|\(\s{0,40}|(?:new )?(?:Secret\w*|String(?:::from)?|Some|\[\]byte|Buffer\.from)\(|[bru@])?(\\{0,7}["'`])"""
_BARE = r"""(?:[^\s"'`\\]|['`](?=\w)|\\(?=[^\s"'\\]))++"""
_TOKEN = r"[\w+/=.~%|:-]+"
_CALL = r"[(\[{!&*+-]{0,3}([A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[\w$]+)*)[(\[<]"


class Value(NamedTuple):
    start: int
    end: int
    is_quoted: bool


def read_value(text: str, start: int, link: str, before_name: str, is_setting: bool) -> Value | None:
    """`link` joins the name to the value. None if what follows is code."""
    if opening := compiled(_OPENING).match(text, start):
        return _quoted(text, opening.end(), opening[1])
    bare = compiled(_BARE).match(text, start)
    if not bare:
        return None
    value = bare[0]
    if before_name in ("?", "&") and link == "=":
        value = compiled(r"[&#<>]").split(value, 1)[0]
    elif link in (":", ",", "|") and not is_setting:  # minified code, or a row
        value = compiled(r"[,;}|]").split(value, 1)[0]
    elif following := compiled(r"[;&,](?:[A-Z]?[a-z_]{2,}|[A-Z_]{3,}){1,4}+(?:=|$)|</\w+>").search(
        value[:300]
    ):
        if not is_random(following[0]) and (following[0][0] == ";" or following[0][-1] in "=>"):
            value = value[: following.start()]
    ends_line = len(value) == len(bare[0]) and text[bare.end() : bare.end() + 1] in '\r\n"'
    if _is_expression(value[:300], is_setting):
        return Value(start, start + len(value), False) if len(value) > 300 else None
    return Value(start, start + len(_trimmed(value, ends_line and before_name != ";")), False)


def _quoted(text: str, start: int, quote: str) -> Value | None:
    end = text.find(quote, start, start + _LONGEST_QUOTED)
    while len(quote) == 1 and end > 0 and text[end - 1] == "\\" and text[end - 2] != "\\":
        end = text.find(quote, end + 1, start + 200)
    if end < 0:  # the output was cut short
        rest = compiled(rf"{_TOKEN}(?=\s|$)").match(text, start, start + _LONGEST_QUOTED)
        return Value(*rest.span(), True) if rest else None
    return Value(start, start + len(text[start:end].rstrip("\r\n")), True)


def _is_expression(value: str, is_setting: bool) -> bool:
    if call := compiled(_CALL).match(value):
        is_name = not is_random(call[1]) and len(call[1]) > 2
        if is_name and (not is_setting or len(call[1]) > 5):
            return True
    # A generated password may hold any sign, but not between so few and such regular pieces.
    has_syntax = compiled(r"[(\[{;,]|\|\||&&|==.|=>").search(value.rstrip(",;")) is not None
    return has_syntax and not is_setting and not _is_jumbled(value)


def _is_jumbled(value: str) -> bool:
    changes = compiled(r"[a-z][A-Z0-9]|[A-Z]\d|\d[A-Za-z]").findall(value)
    return len(value) >= 10 and len(changes) >= len(value) / 10 and is_random(value)


def _trimmed(value: str, ends_line: bool) -> str:
    """Without the punctuation of what surrounds it, where that can be told from a password's own."""
    core = value.rstrip(",;.)]}>")
    if ends_line and not compiled(rf"{_TOKEN}$|[A-Za-z]+\d*[!?]?$").match(core):
        return value
    return core
