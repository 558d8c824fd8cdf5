"""Where a value starts and ends."""

from typing import NamedTuple

from handrail.scan.secrets.patterns import compiled
from handrail.scan.secrets.values import is_jumbled, is_random

LONG = 300
_LONGEST_QUOTED = 8000
_CONSTRUCTOR = r"(?:new )?(?:Secret\w*|String(?:::from)?|Some|Field|\[\]byte|Buffer\.from)\((?:default=)?"
_WRAPPER = rf"[\[(]\s{{0,40}}|{_CONSTRUCTOR}|[bru@]|'(?=\"[^\s\"]{{1,4000}}\"')"
_OPENING = rf"""(?:{_WRAPPER})?(\\{{0,7}}["'`])"""
_BARE = r"""(?>[^\s\x00-\x1f"'`\\STOPS]|['`](?=\w)|\\(?=[^\s"'\\]))++"""
_NEXT_SETTING = r"[;&,](?>[A-Z]?[a-z_.]{2,}|[A-Z_]{3,}){1,4}+=|;[A-Z][a-z]+$|</\w+>"
_TOKEN = r"[\w+/=.~%|:-]+"
_CALL = r"[(\[{!&*+-]{0,3}([A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[\w$]+)*)[(\[<]"


class Value(NamedTuple):
    start: int
    end: int
    is_quoted: bool
    is_code: bool = False


def read_value(text: str, start: int, link: str, before_name: str, is_setting: bool) -> Value | None:
    """`link` joins the name to the value."""
    if link.rstrip() == ":" and (
        anchor := compiled(r"(?:&[a-z][\w-]{0,40}|!!str) +(?=\S)").match(text, start)
    ):
        start = anchor.end()  # YAML
    if opening := compiled(_OPENING).match(text, start):
        return _quoted(text, opening.end(), opening[1])
    if link == "=" and before_name == ";" and (braced := compiled(r"\{([^}\s]{6,200})\}").match(text, start)):
        return Value(*braced.span(1), True)  # ODBC
    stops = ""
    if before_name in ("?", "&") and link == "=":
        stops = "&#<>"
    elif link in (":", ",", "|") and not is_setting:  # minified code, or a row
        stops = ",;}|"
    bare = compiled(_BARE.replace("STOPS", stops))
    head = bare.match(text, start, start + LONG)
    if not head:
        return None
    value, is_long = head[0], len(head[0]) == LONG
    following = compiled(_NEXT_SETTING).search(value)
    if following and not is_random(following[0]):
        value = value[: following.start()]
    elif is_long and (whole := bare.match(text, start)):
        value = whole[0]
    if _is_expression(value[:LONG], is_setting):
        return Value(start, start + len(value), is_quoted=False, is_code=True)
    ends_line = text[start + len(value) : start + len(value) + 1] in '\r\n"'
    return Value(start, start + len(_trimmed(value, ends_line and before_name != ";")), is_quoted=False)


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
        if value[call.end() :][:1] in ("", "'") or value[call.end() :] in (")", ");"):
            return not is_setting
        is_name = len(call[1]) > 2 and (not is_random(call[1]) or call[1].count("_") > 1)
        if is_name and (not is_setting or len(call[1]) > 5):
            return True
    has_syntax = compiled(r"[(\[{;,]|\|\||&&|==.|=>").search(value.rstrip(",;")) is not None
    return has_syntax and not is_setting and not is_jumbled(value)


def _is_terminated(value: str) -> bool:
    return value.endswith((";", ",")) and not is_jumbled(value)


def _trimmed(value: str, ends_line: bool) -> str:
    """Without the punctuation of what surrounds it, where that can be told from a password's own."""
    core = value.rstrip(",;.)]}>")
    if ends_line and not compiled(rf"{_TOKEN}$|[A-Za-z]+\d*[!?]?$").match(core) and not _is_terminated(value):
        return value
    return core
