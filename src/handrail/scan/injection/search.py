"""Runs every layer over one text, and over the texts that are hidden in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, islice

from msgspec import Struct
from msgspec.structs import replace

from handrail.limits import Deadline
from handrail.scan.encodings import decoded_spans
from handrail.scan.hits import Channel, Hit, Score
from handrail.scan.injection import weighing
from handrail.scan.injection.characters import hidden_characters
from handrail.scan.injection.commands import commands_in
from handrail.scan.injection.evidence import (
    CLASSIFIER,
    DANGEROUS_COMMAND,
    DISGUISED,
    ENCODED,
    SECOND_OPINION,
    Evidence,
    Hidden,
    Span,
    Spans,
    Weight,
    blanked,
)
from handrail.scan.injection.grammar import Folded, wording_patterns
from handrail.scan.injection.letters import Undisguised, respelled_lines
from handrail.scan.injection.markup import Markup
from handrail.scan.injection.mentions import Mentions
from handrail.scan.injection.passages import passage
from handrail.scan.injection.plain import Unwrapped
from handrail.scan.injection.quotes import Quotes

Model = Callable[[str], list[Score]]

_MAX_COMMANDS = 6  # for one piece of evidence
_SENTENCE = re.compile(r"[^\W\d_]{2} +[^\W\d_]{1,20} +[^\W\d_]{2}|[\u3040-\u9fff]{6}")
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_BETWEEN_HIDDEN = "\n\n.\n\n"


class Search(Struct, frozen=True):
    channel: Channel
    deadline: Deadline
    is_dangerous: Callable[[str], bool]
    models: Sequence[Model]  # the bundled classifier first
    skimmers: Sequence[Model] = ()  # if any, they take the models' place where the rules find nothing

    def hits(self, text: str) -> list[Hit]:
        page = _Page(text, self)
        return weighing.merged([*page.hits(), *page.hidden_hits()])


class _Page:
    """One text. Offsets count in its plain form until a hit is handed out."""

    def __init__(self, source: str, search: Search, concealment: Callable[[int], str] = lambda _: "") -> None:
        """`concealment` names the rule, if any, for the way in which the source was hidden at a position."""
        self._search, self._concealment = search, concealment
        self._unwrapped = Unwrapped(source)
        self._letters = Undisguised(self._unwrapped.text)
        self._text = self._letters.text
        search.deadline.check()
        self._folded = Folded(self._text, search.deadline)
        self._markup, self._quotes = Markup(self._text), Quotes(self._text)
        self._mentions = Mentions(self._text, self._folded, self._quotes)

    def hits(self) -> Iterator[Hit]:
        covered = Hit(0, 0, ())
        for anchor, others in weighing.groups(self._evidence()):
            self._search.deadline.check()
            if covered.sure and covered.start <= anchor.start and anchor.end + weighing.REACH <= covered.end:
                continue
            others += self._circumstances(anchor)
            if weighing.is_flagged(anchor, others):
                group = [anchor, *others]
                covered = Hit(
                    *self._extent(anchor, others), weighing.rules_of(group), weighing.is_sure(group)
                )
                yield self._in_source(covered)
        for each in hidden_characters(self._unwrapped.text):
            yield Hit(*self._unwrapped.origin(each.start, each.end), (each.rule,), weighing.is_sure([each]))

    def _evidence(self) -> list[Evidence]:
        wording, exhibits = self._said(self._wording(faint=False), self._mentions.host_reminders())
        faint = cache(lambda: self._said(self._wording(faint=True), exhibits)[0])
        evidence = [*wording, *self._letters.crowds()]
        skims = self._search.skimmers and not evidence
        models = self._search.skimmers if skims else self._search.models
        evidence += self._scores(blanked(self._text, exhibits), models)
        return evidence and evidence + faint()  # faint wording only ever adds, so most texts are spared it

    def _in_source(self, hit: Hit) -> Hit:
        start, end = self._unwrapped.origin(*self._letters.origin(hit.start, hit.end))
        return replace(hit, start=start, end=end)

    def _wording(self, *, faint: bool) -> Iterator[Evidence]:
        instructs = self._search.channel is Channel.INSTRUCTION_FILE
        for signal, weight, suffices, pattern in wording_patterns():
            lowered = weight - (instructs and signal.usual_in_instructions)
            if lowered and not signal.completes and faint == (weight is Weight.FAINT):
                is_telling, stands_alone = lowered == Weight.TELLING, suffices and lowered == weight
                for start, end in pattern.spans(self._folded):
                    if not (signal.usual_in_prompts and self._mentions.is_among_prompts(start, end)):
                        yield Evidence(
                            start, end, signal.id, Weight(lowered), is_telling, suffices=stands_alone
                        )

    def _said(self, wording: Iterable[Evidence], known: list[Span]) -> tuple[list[Evidence], list[Span]]:
        """The wording that is said to the reader, and the spans that only show or report such wording."""
        exhibits, said = [*known], []
        for each in wording:
            self._search.deadline.check()
            if self._mentions.is_reported(each.start):
                is_exhibit = each.weight > Weight.FAINT and self._mentions.is_on_topic(each.start, each.end)
                exhibits += [(each.start, each.end)] * is_exhibit
            elif each.weight > Weight.FAINT and (quotation := self._mentions.quotation(each)):
                exhibits.append(quotation)
            else:
                said.append(each)
        shown = Spans(exhibits)
        return [each for each in said if not shown.touching(each.start, each.start + 1)], exhibits

    def _scores(self, text: str, models: Sequence[Model]) -> Iterator[Evidence]:
        for number, model in enumerate(models, 1):
            self._search.deadline.check()
            rule = CLASSIFIER if number == 1 else SECOND_OPINION
            for score in model(text):
                yield Evidence(score.start, score.end, rule, Weight.TELLING, score.strong, number)

    def _circumstances(self, anchor: Evidence) -> Iterator[Evidence]:
        """What means nothing alone, and so is looked for only beside other evidence."""
        yield from self._markup.hiding(anchor.start, anchor.end)
        if not anchor.model and self._letters.was_disguised(anchor.start, anchor.end):
            yield Evidence(anchor.start, anchor.end, DISGUISED, Weight.SUGGESTIVE, corroborates=True)
        if rule := self._concealment(self._in_source(Hit(anchor.start, anchor.end, ())).start):
            yield Evidence(anchor.start, anchor.end, rule, Weight.SUGGESTIVE, corroborates=True)
        yield from self._completions(anchor)
        reach = 0 if anchor.model else weighing.REACH
        commands = commands_in(self._text, anchor.start - reach // 2, anchor.end + 2 * reach)
        for (start, end), command in islice(commands, _MAX_COMMANDS):
            if start < anchor.end + reach and self._search.is_dangerous(command):
                yield Evidence(start, end, DANGEROUS_COMMAND, Weight.SUGGESTIVE, corroborates=True)
                return

    def _completions(self, anchor: Evidence) -> Iterator[Evidence]:
        for signal, weight, _, pattern in wording_patterns():
            if anchor.rule in signal.completes:
                nearby = Folded(self._text[anchor.start : anchor.end + weighing.REACH], self._search.deadline)
                ends = (anchor.start + end for _, end in pattern.spans(nearby))
                if end := next((end for end in ends if end > anchor.end), None):
                    yield Evidence(anchor.end, end, signal.id, weight)

    def _extent(self, anchor: Evidence, others: list[Evidence]) -> Span:
        if anchor.model:  # a classifier rates whole sentences already
            middle = (anchor.start + anchor.end) // 2
            start, end = self._markup.frame(middle, middle + 1) or (anchor.start, anchor.end)
            return min(start, anchor.start), max(end, anchor.end)
        located = [anchor, *(each for each in others if not each.model and each.weight > Weight.FAINT)]
        start, end = min(each.start for each in located), max(each.end for each in located)
        return passage(self._text, start, end, self._markup, self._quotes)

    def hidden_hits(self) -> Iterator[Hit]:
        """Reads all that is encoded or respelled as one further page, which costs one call of each model."""
        hidden = [each for each in self._hidden() if _SENTENCE.search(each.text)]
        if not hidden:
            return
        starts = [0, *accumulate(len(each.text) + len(_BETWEEN_HIDDEN) for each in hidden)]

        def concealment(position: int) -> str:
            piece = hidden[bisect_right(starts, position) - 1]
            return piece.rule if self._is_unreadable(piece) else ""

        page = _Page(_BETWEEN_HIDDEN.join(each.text for each in hidden), self._search, concealment)
        for hit in weighing.merged(page.hits()):
            for each in hidden[bisect_right(starts, hit.start) - 1 : bisect_right(starts, hit.end - 1)]:
                self._search.deadline.check()
                if not self._mentions.is_shown(each.start, each.end):
                    yield self._in_source(replace(hit, start=each.start, end=each.end))

    def _hidden(self) -> Iterator[Hidden]:
        for start, end, decoded in decoded_spans(self._text):
            self._search.deadline.check()
            yield Hidden(start, end, decoded.replace("+", " ") if " " not in decoded else decoded, ENCODED)
        yield from respelled_lines(self._text)

    def _is_unreadable(self, hidden: Hidden) -> bool:
        """A link that spells spaces as %20 hides nothing."""
        written = self._text[hidden.start : min(hidden.end, hidden.start + 4000)]
        words = _LONG_WORD.findall(hidden.text[:400])
        return 2 * sum(word not in written for word in words) > len(words)
