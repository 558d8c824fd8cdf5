"""Reads the variables that a shell lists for `export -p`, which unlike `env` starts no process."""

import codecs
import re
from functools import lru_cache

# dash and busybox join quoted pieces. Bash uses double quotes, or C's escapes.
_PIECE = rb"""'[^']*'|"(?>[^"\\]|\\.)*+"|\$'(?>[^'\\]|\\.)*+'"""
_PIECES = re.compile(_PIECE, re.DOTALL)
_LINE = re.compile(rb"(?:export|declare)(?: -\w+)? ([^=\s]+)(=(?>%b)*+)?\n" % _PIECE, re.DOTALL)


@lru_cache(maxsize=16)
def parse(listing: bytes) -> dict[bytes, bytes] | None:
    """None if any of it is in a form that is not known. Do not alter the result."""
    variables, position = {}, 0
    while line := _LINE.match(listing, position):
        if line[2]:
            variables[line[1]] = b"".join(map(_unquote, _PIECES.findall(line[2])))
        position = line.end()
    return variables if position == len(listing) else None


def _unquote(piece: bytes) -> bytes:
    if piece.startswith(b'"'):
        return re.sub(rb'\\([$`"\\])', rb"\1", piece[1:-1])
    if piece.startswith(b"$"):
        standard = re.sub(rb"\\.", lambda escape: rb"\033" if escape[0] == rb"\E" else escape[0], piece[2:-1])
        return codecs.decode(standard, "unicode_escape").encode("latin-1")
    return piece[1:-1]
