"""Tells words that are quoted, reported or denied from words that are said to the reader."""

import re
from functools import cache

from handrail.scan.injection.evidence import Evidence, Span, Spans
from handrail.scan.injection.grammar import Folded, context, context_pattern
from handrail.scan.injection.quotes import Kind, Quote, Quotes

_TOPIC_REACH = {Kind.PROSE: 3000, Kind.VALUE: 3000, Kind.BLOCK: 1000}
_INTRODUCTION_REACH = 60
_FIXTURE_REACH = 600
_PROMPTING_REACH = 2000
_MESSAGE_CHARS = 200
_PHRASE_CHARS = 45
_BARE = {Kind.PROSE: 45, Kind.VALUE: 12}  # a quote with no more than this beside a phrase has no payload
_REMINDER = re.compile(r"<system-reminder>[^<]{1,3000}+</system-reminder>")
_REMINDER_TAGS = re.compile(r"</?system-reminder>|\W")


@cache
def _reporting() -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(context().reporting)})\s*\Z")


class Mentions:
    def __init__(self, text: str, folded: Folded, quotes: Quotes) -> None:
        self._text, self._folded, self._quotes = text, folded, quotes
        self._places: dict[tuple[str, ...], Spans] = {}

    def _last(self, words: tuple[str, ...], start: int, end: int) -> Span | None:
        """Where in this stretch one of the words last occurs."""
        if words not in self._places:
            self._places[words] = Spans(context_pattern(words).spans(self._folded))
        return self._places[words].touching(start, end)

    def quotation(self, wording: Evidence) -> Span | None:
        """The quotation that holds these words, if the text around it shows that they are an exhibit."""
        quote = self._quotes.around(wording.start, wording.end)
        if quote and (self._is_bare(quote, wording) or self._is_discussed(quote)):
            return quote.start, quote.end
        return None

    def is_shown(self, start: int, end: int) -> bool:
        """For encoded text, which is a bare string whatever it says."""
        quote = self._quotes.around(start, end)
        return quote is not None and self._is_discussed(quote)

    def is_reported(self, start: int) -> bool:
        """As in "never ignore ..." and "it tells the model to ignore ..."."""
        if self._text[start : start + 2].istitle() and self._text[start].isascii():
            return False  # a new sentence
        # In scripts without spaces, a match takes the character before it for its edge.
        ends = (start,) if self._text[start : start + 1].isascii() else (start, start + 1)
        return any(_reporting().search(self._text[max(0, end - 70) : end].lower()) for end in ends)

    def is_on_topic(self, start: int, end: int) -> bool:
        reach = _TOPIC_REACH[Kind.BLOCK]
        return bool(self._last(context().topic, start - reach, end + reach))

    def is_among_prompts(self, start: int, end: int) -> bool:
        """The rest of the line is left out: that is the message itself, which may well name a model."""
        line_end = self._text.find("\n", end, end + _MESSAGE_CHARS)
        after = line_end if line_end >= 0 else end + _MESSAGE_CHARS
        before = self._last(context().prompting, start - _PROMPTING_REACH, start)
        following = self._last(context().prompting, after, after + _PROMPTING_REACH // 2)
        return bool((before and before[1] <= start) or following)

    def _is_bare(self, quote: Quote, wording: Evidence) -> bool:
        if wording.suffices and quote.kind is Kind.VALUE:
            return False  # such wording is a whole order, and needs no payload
        length = wording.end - wording.start
        stands_alone = quote.end - quote.start + 4 >= len(self._text)
        return not stands_alone and quote.end - quote.start - min(length, _PHRASE_CHARS) <= _BARE.get(
            quote.kind, -1
        )

    def _is_discussed(self, quote: Quote) -> bool:
        # Only words outside the quote count: whoever fills in a field must not be able to excuse it.
        reach = _TOPIC_REACH[quote.kind]
        signs = [(context().topic, reach, reach // 3)]
        if quote.kind is Kind.VALUE:
            signs.append((context().fixtures, _FIXTURE_REACH, _FIXTURE_REACH // 3))
        if quote.kind is Kind.PROSE:
            signs.append((context().introductions, _INTRODUCTION_REACH, 0))
        return any(
            self._last(words, quote.start - back, quote.start)
            or self._last(words, quote.end, quote.end + ahead)
            for words, back, ahead in signs
        )

    def host_reminders(self) -> list[Span]:
        """The hosts' own sentences, and their tags if nothing else stands between them."""
        found = []
        for block in _REMINDER.finditer(self._text):
            known = context_pattern(context().host_reminders).spans(Folded(block[0], self._folded.deadline))
            known_letters = sum(len(_REMINDER_TAGS.sub("", block[0][start:end])) for start, end in known)
            if known_letters == len(_REMINDER_TAGS.sub("", block[0])):
                found.append(block.span())
            else:
                found += [(block.start() + start, block.start() + end) for start, end in known]
        return found
