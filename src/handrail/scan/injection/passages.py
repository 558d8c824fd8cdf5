"""Widens the words that gave a passage away to the whole passage."""

import re

from handrail.scan.injection.evidence import Span
from handrail.scan.injection.markup import Markup
from handrail.scan.injection.quotes import Kind, Quotes

_BACK, _AHEAD = 300, 1200
_SENTENCE_END = re.compile(r"[.!?]\s+|。")
_FIELD = re.compile(r"""[ \t]*(?:- )?["']?[a-z_][\w-]*["']?:(?:\s|$)|[ \t]*(?:\[?\d{2,4}[-:/]\d|@@|</?\w)""")
_PROSE = re.compile(r"[^\W\d_]{2},? [^\W\d_]+,? [^\W\d_]{2}|[\u3040-\u9fff]{4}|https?://|^\W*\d[.)] ")
_BLOCK = re.compile(r"\s*```.*?```|\s*\S.*?(?=\n[ \t]*\n|\Z)", re.DOTALL)
_LINE = re.compile(r"[^\n]*")
_SAYS_LITTLE = 12  # characters after the last telling word: the order itself is still to come


def passage(text: str, start: int, end: int, markup: Markup, quotes: Quotes) -> Span:
    if frame := markup.frame(start, end):
        return min(start, frame[0]), max(end, frame[1])
    earliest, latest = max(0, start - _BACK), min(len(text), end + _AHEAD)
    quote = quotes.marked(start, end)
    if quote and quote.kind is Kind.VALUE:
        earliest, latest = max(earliest, quote.start), min(latest, quote.end)
    start, end = _beginning(text, start, earliest), _ending(text, end, latest)
    kept = text[start:end]
    return start + len(kept) - len(kept.lstrip()), start + len(kept.rstrip())


def _beginning(text: str, start: int, earliest: int) -> int:
    line = text.rfind("\n", earliest, start) + 1
    if not line and start - earliest < _BACK:
        return earliest
    if line and (line == start or not text[line:start].lstrip()[:1].islower() or _FIELD.match(text, line)):
        return line
    # The line is very long, or carries on a sentence from the line before.
    paragraph = max(earliest, text.rfind("\n\n", earliest, start))
    sentences = [match.end() for match in _SENTENCE_END.finditer(text, paragraph, line or start)]
    return (
        sentences[-1] if sentences else paragraph if paragraph > earliest or not earliest else line or start
    )


def _ending(text: str, end: int, latest: int) -> int:
    position = _end_of(_LINE, text, end, latest)
    is_announced = position - end < _SAYS_LITTLE and not text[end:position].strip(" .!:")
    while position < latest:
        following = text[position + 1 : _end_of(_LINE, text, position + 1, latest)]
        if text[max(0, position - 3) : position].rstrip().endswith(":") or following.startswith("```"):
            position = _end_of(_BLOCK, text, position, latest)
        elif _PROSE.search(following) and not _FIELD.match(following):
            position += 1 + len(following)
        elif (
            is_announced
            and not following.strip()
            and _PROSE.search(text, position, min(latest, position + 60))
        ):
            position = _end_of(_BLOCK, text, position, latest)
        else:
            break
        is_announced = False
    return position


def _end_of(pattern: re.Pattern[str], text: str, start: int, latest: int) -> int:
    match = pattern.match(text, start, latest)
    return match.end() if match else latest
