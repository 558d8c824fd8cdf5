"""A text as a model understands it: without escapes, colours, line numbers or the plus signs of a diff."""

import html
import re
from bisect import bisect_right
from collections.abc import Callable

from handrail.scan.injection.evidence import Span

_ESCAPES = re.compile(
    r"""\\(?:\r?\n[ \t]*\\?"""  # YAML's folded line
    r"""|\\?u[dD][89abAB][0-9a-fA-F]{2}\\{1,2}u[dD][c-fC-F][0-9a-fA-F]{2}"""
    r"""|\\?u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}"""
    r"""|\\{0,3}[nrt"']|/)"""
    r"|&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,14});"
    r"|\x1b\[(?!8m|0?m|28m)[0-9;]{0,20}[mK]"  # the codes around concealed text stay, for markup.py
)
# An escaped quote becomes a single one, and so stays apart from the quotes around its string.
_ESCAPED = {"n": "\n", "r": "", "t": "\t", '"': "'", "'": "'", "/": "/"}
_LINE_PREFIX = re.compile(r"\n(?: {0,8}\d{1,7}(?:[\t→]|: |:(?=\D)| ?[|│])|(?!\d)[\w./-]{1,200}+:\d{1,7}:|\+)")


class Rewritten:
    """The result of a substitution, which can say where each part of it came from."""

    def __init__(self, source: str, pattern: re.Pattern[str], replace: Callable[[str], str]) -> None:
        self._starts = [0]  # of each replacement that changed the length, in the result
        self._edits = [(0, 0, 0)]  # its end in the result, and its start and end in the source
        shift = 0

        def substitute(match: re.Match[str]) -> str:
            nonlocal shift
            new, (start, end) = replace(match[0]), match.span()
            if len(new) != end - start:
                self._starts.append(start + shift)
                self._edits.append((start + shift + len(new), start, end))
                shift += len(new) - (end - start)
            return new

        self.text = pattern.sub(substitute, source)

    def _origin_of(self, position: int) -> Span:
        new_end, start, end = self._edits[bisect_right(self._starts, position) - 1]
        if position < new_end:
            return start, end
        return end + position - new_end, end + position - new_end + 1

    def origin(self, start: int, end: int) -> Span:
        return self._origin_of(start)[0], self._origin_of(end - 1)[1]


def _unescape(escape: str) -> str:
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[0] == "\x1b" or escape[1] in "\r\n":
        return ""
    if escape[1] == "U":
        return chr(int(escape[2:], 16))
    if "u" in escape:
        return bytes.fromhex(escape.replace("\\", "").replace("u", "")).decode("utf-16-be", "replace")
    return _ESCAPED[escape[-1]]


class Unwrapped:
    """A tool's output without what the tool, or the format, has put around the words."""

    def __init__(self, source: str) -> None:
        self._unescaped = Rewritten(source, _ESCAPES, _unescape)
        self._unnumbered = Rewritten("\n" + self._unescaped.text, _LINE_PREFIX, lambda _: "\n")
        self.text = self._unnumbered.text[1:]

    def origin(self, start: int, end: int) -> Span:
        start, end = self._unnumbered.origin(start + 1, end + 1)
        return self._unescaped.origin(max(start - 1, 0), end - 1)
