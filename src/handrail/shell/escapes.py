"""The backslash escapes of `$'...'`."""

import re
import sys

_NAMED = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_BYTE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|x\{([0-9a-fA-F]*+)\}?)")
_ESCAPE = re.compile(
    rf"(?P<bytes>(?:{_BYTE.pattern})+)"
    r"|\\(?P<code>u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8})"
    r"|\\c(?P<control>\\\\|[ -~])"
    r"|\\(?P<named>.)"
)


def decode_escapes(text: str) -> str:
    """Resolve the escapes. `\\0` gives a NUL; bytes and code points that are not text give U+FFFD."""
    return _ESCAPE.sub(_decode, text)


def decode_c_string(text: str) -> str:
    """The value of `$'text'`, which ends at the first NUL that an escape produces."""
    for escape in _ESCAPE.finditer(text):
        before, nul, _ = _decode(escape).partition("\0")
        if nul and not escape["named"]:
            return decode_escapes(text[: escape.start()]) + before
    return decode_escapes(text)


def _decode(escape: re.Match[str]) -> str:
    if run := escape["bytes"]:
        values = (
            int(octal, 8) if octal else int(short or braced or "0", 16)
            for octal, short, braced in _BYTE.findall(run)
        )
        return bytes(value & 0xFF for value in values).decode(errors="replace")
    if code := escape["code"]:
        point = int(code[1:], 16)
        return "\ufffd" if point > sys.maxunicode or 0xD800 <= point <= 0xDFFF else chr(point)
    if control := escape["control"]:
        return "\x7f" if control == "?" else chr(ord(control[0]) & 0x1F)
    return _NAMED.get(escape["named"], escape[0])
