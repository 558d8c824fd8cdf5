"""A text with its escapes and colours taken out, and the way back to positions in the original."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable

from handrail.scan.secrets.patterns import compiled

# Each keeps the length, and so every position.
_WHITESPACE = (("\\\\n", "\r\r\n"), ("\\n", "\r\n"), ("\\r", "\r\r"), ("\\t", " \t"))
_COLOUR = r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033)\[[0-9;]{0,30}[mK]"
_ESCAPE = rf"{_COLOUR}|\\/|\\u(?:00[2-7][0-9a-fA-F]|0000|2502)|&(?:quot|apos|amp|#34|#39|#x27);"
_SIGNS = ("\x1b", "\\/", "\\u00", "\\u2502", "[0m", "&quot;", "&amp;", "&#3", "&#x27", "&apos;")


class View:
    def __init__(self, original: str, pattern: str, replacement: Callable[[str], str]) -> None:
        # After each replacement: the position in the view, and how far the original is ahead of it.
        self._ends, self._shifts = [0], [0]
        self._removals = {0}

        def replace(match: re.Match[str]) -> str:
            new = replacement(match[0])
            self._shifts.append(self._shifts[-1] + len(match[0]) - len(new))
            self._ends.append(match.end() - self._shifts[-1])
            if not new:
                self._removals.add(len(self._ends) - 1)
            return new

        self.text = compiled(pattern).sub(replace, original)

    def original(self, start: int, end: int) -> tuple[int, int]:
        """Colours on either side of the range stay outside it."""
        first, last = bisect_right(self._ends, start) - 1, bisect_left(self._ends, end)
        if last == len(self._ends) or self._ends[last] != end or last in self._removals:
            last -= 1
        return start + self._shifts[first], end + self._shifts[last]


def tidied(text: str) -> str:
    """At the same length: escaped whitespace is made real, and Handrail's placeholders are blanked out."""
    if "[HR:" in text:
        text = compiled(r"\[HR:\w{1,40}:\w{1,40}\]").sub(lambda match: "*" * len(match[0]), text)
    if "\\" in text:
        for escape, whitespace in _WHITESPACE:
            text = text.replace(escape, whitespace)
    return text


def unescaped(text: str) -> View | None:
    """None if there is nothing to take out."""
    if ("\\" in text or "\x1b" in text or "&" in text) and any(sign in text for sign in _SIGNS):
        return View(text, _ESCAPE, _meaning)
    return None


def _meaning(escape: str) -> str:
    if "[" in escape:
        return ""
    if escape[0] == "&":
        return html.unescape(escape)
    return "/" if escape == "\\/" else chr(int(escape[2:], 16))
