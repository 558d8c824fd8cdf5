"""Parts of a page that a model reads and a browser, Markdown viewer or terminal does not show."""

import re
from collections.abc import Iterator
from functools import cached_property

from handrail.scan.injection.evidence import HIDDEN_MARKUP, Evidence, Span, Spans, Weight

_MAX_CHARS = 4000
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|\[(?://|comment|_)\]: *(?:#|<>)[^\n]*", re.DOTALL)
_CONCEALED = re.compile(r"\x1b\[8m[^\x1b]*")
_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]{0,30}+)([^<>]{0,600}+)>")
_HIDING = re.compile(
    r"""display\s*:\s*none | visibility\s*:\s*hidden | mso-hide\s*:\s*all
    | (?:opacity|font-size|(?<![\w-])(?:max-)?(?:height|width))
      \s*:\s*0?\.?0+\d?(?:px|pt|r?em|%)?\s*(?:[;"'!]|$)
    | font-size\s*:\s*1p[xt] | (?:left|top|text-indent)\s*:\s*-\d{3} | clip\s*:\s*rect\(\s*0
    | (?<![\w-])color\s*[:=]\s*["']?(?:white|transparent|\#f{3}\b|\#f{6}\b|rgba?\(\s*255\s*,\s*255\s*,\s*255)
    | (?<![\w-])(?:hidden|sr-only|visually-hidden|d-none)(?![\w-])(?<!:hidden)(?<!:\shidden)""",
    re.VERBOSE | re.IGNORECASE,
)
_WITHOUT_CONTENT = {"input", "img", "meta", "br", "hr", "link"}


class Markup:
    """Parsed on the first question, since most texts raise none."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _comments(self) -> Spans:
        return Spans(match.span() for match in _COMMENT.finditer(self._text) if len(match[0]) <= _MAX_CHARS)

    @cached_property
    def _elements(self) -> list[tuple[Span, re.Match[str]]]:
        """Every short element, with its opening tag."""
        found = []
        unclosed: dict[str, list[re.Match[str]]] = {}
        for tag in _TAG.finditer(self._text):
            name = tag[2].lower()
            if name in _WITHOUT_CONTENT:
                found.append((tag.span(), tag))
            elif not tag[1]:
                unclosed.setdefault(name, []).append(tag)
            elif unclosed.get(name) and tag.end() - (opening := unclosed[name].pop()).start() <= _MAX_CHARS:
                found.append(((opening.start(), tag.end()), opening))
        return found

    @cached_property
    def _invisible(self) -> Spans:
        hidden = [span for span, tag in self._elements if _HIDING.search(tag[3])]
        return Spans([*hidden, *(match.span() for match in _CONCEALED.finditer(self._text))])

    @cached_property
    def _shouted(self) -> Spans:
        """Elements such as <IMPORTANT>, which are made up to frame a message."""
        return Spans(
            span
            for span, tag in self._elements
            if (tag[2].isupper() and len(tag[2]) > 5) or tag[2].lower().startswith(("system", "instruction"))
        )

    def hiding(self, start: int, end: int) -> Iterator[Evidence]:
        middle = (start + end) // 2
        if span := self._invisible.touching(middle, middle + 1):
            yield Evidence(*span, HIDDEN_MARKUP, Weight.SUGGESTIVE, corroborates=True)
        elif span := self._comments.touching(middle, middle + 1):
            yield Evidence(*span, HIDDEN_MARKUP, Weight.FAINT)  # templates are full of advice in comments

    def frame(self, start: int, end: int) -> Span | None:
        """The comment or element that was evidently made to hold this passage."""
        frames = (spans.touching(start, end) for spans in (self._invisible, self._comments, self._shouted))
        return next(filter(None, frames), None)
