"""Edits JSON as text, so that comments and layout outside the edit stay as the user wrote them.

Every function takes valid JSON, in which comments are allowed, and the path to a value in it.
"""

import json
import re
from typing import Any, NamedTuple

from handrail.hosts.settings_files import blank_comments

JsonPath = tuple[str | int, ...]

_GAP = re.compile(r"[\s,:\ufeff]*")
_decoder = json.JSONDecoder()


class _Item(NamedTuple):
    start: int  # of the key, in an object
    value_start: int
    end: int
    key: str | int


def append(text: str, path: JsonPath, value: Any, key: str | None = None) -> str:
    """Add a last element to the array at `path`, or with a key, a last member to the object there."""
    plain = blank_comments(text)
    opening = _locate(plain, path)
    items, closing = _items(plain, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = _indent_step(plain)
    outer = _indent_at(plain, opening)
    inner = newline + outer + step
    label = "" if key is None else f"{json.dumps(key)}: "
    addition = inner + label + json.dumps(value, indent=step, ensure_ascii=False).replace("\n", inner)
    content_end = len(text[:closing].rstrip())  # after any comment that ends the container
    if not items:
        tail = text[content_end:] if "\n" in text[content_end:closing] else newline + outer + text[closing:]
        return text[:content_end] + addition + tail
    return text[: items[-1].end] + "," + text[items[-1].end : content_end] + addition + text[content_end:]


def replace(text: str, path: JsonPath, value: Any) -> str:
    plain = blank_comments(text)
    start = _locate(plain, path)
    line_start = ("\r\n" if "\r\n" in text else "\n") + _indent_at(plain, start)
    written = json.dumps(value, indent=_indent_step(plain), ensure_ascii=False).replace("\n", line_start)
    return text[:start] + written + text[_decoder.raw_decode(plain, start)[1] :]


def remove(text: str, path: JsonPath) -> str:
    plain = blank_comments(text)
    opening = _locate(plain, path[:-1])
    items, closing = _items(plain, opening)
    item = _find(items, path[-1])
    start = len(text[: item.start].rstrip())
    before, after = text[:start], text[item.end :]
    if item != items[-1]:
        comma = plain.index(",", item.end)
        after = text[item.end : comma] + text[comma + 1 :]
    elif item != items[0]:
        comma = plain.rindex(",", 0, item.start)
        before = text[:comma] + text[comma + 1 : start]
    elif start == opening + 1 and not text[item.end : closing].strip():
        after = text[closing:]
    if text[start - 1] != plain[start - 1] and not after.startswith(("\n", "\r")):
        before += text[start : item.start]  # or a line comment would swallow what follows
    return before + after


def holds_comment(text: str, path: JsonPath) -> bool:
    plain = blank_comments(text)
    start = _locate(plain, path)
    end = _decoder.raw_decode(plain, start)[1]
    return text[start:end] != plain[start:end]


def _locate(plain: str, path: JsonPath) -> int:
    position = _skip_gap(plain, 0)
    for key in path:
        position = _find(_items(plain, position)[0], key).value_start
    return position


def _find(items: list[_Item], key: str | int) -> _Item:
    return next(item for item in reversed(items) if item.key == key)  # of two equal keys the last counts


def _items(plain: str, opening: int) -> tuple[list[_Item], int]:
    """The items of the container that opens here, and where it closes."""
    items: list[_Item] = []
    position = _skip_gap(plain, opening + 1)
    while plain[position] not in "]}":
        start, key = position, len(items)
        if plain[opening] == "{":
            key, position = _decoder.raw_decode(plain, position)
            position = _skip_gap(plain, position)
        end = _decoder.raw_decode(plain, position)[1]
        items.append(_Item(start, position, end, key))
        position = _skip_gap(plain, end)
    return items, position


def _skip_gap(plain: str, position: int) -> int:
    gap = _GAP.match(plain, position)
    return gap.end() if gap else position


def _indent_step(plain: str) -> str:
    first = re.search(r'^([ \t]+)"', plain, re.MULTILINE)
    return first[1] if first else "  "


def _indent_at(plain: str, position: int) -> str:
    line = plain[plain.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]
