"""What the words around a value say about it."""

import re
from collections.abc import Iterator

from handrail.limits import Deadline
from handrail.rules.personal import kinds_by_cue

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_LABEL = re.compile(r"(?<![A-Za-z])([A-Za-z]+?)(?:[ _]?(?i:number|num)|[ _](?i:no\.?|is))?[\"' :=#]*\Z")
_REACH = 60  # characters
# Word processors and chat apps swap in these spaces and dashes.
_PLAIN = str.maketrans("\u00a0\u2009\u202f\u2010\u2011\u2012\u2013", "   ----")


class Context:
    def __init__(self, text: str, field: str, deadline: Deadline | None) -> None:
        plain = text if text.isascii() else text.translate(_PLAIN)
        self.text = plain.replace("\\n", " \n").replace("\\t", " \t")  # as JSON writes them; offsets stay
        self._deadline = deadline
        self._field = field

    def matches(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        for match in pattern.finditer(self.text):
            if self._deadline:
                self._deadline.check()
            yield match

    def before(self, start: int) -> str:
        return self.text[max(0, start - _REACH) : start]

    def announces(self, kind: str, start: int, within: int = 8) -> bool:
        """Whether a cue for `kind` is among the last words, with no cue for an id after it."""
        for word in reversed(self._words_before(start)[-within:]):
            kinds = kinds_by_cue().get(word.lower(), frozenset())
            if kind in kinds or "ID" in kinds:
                return kind in kinds
        return False

    def id_label(self, start: int) -> str:
        """The word for an id that stands right before the value, as in "order no. 123", if one does."""
        label = _LABEL.search(self.before(start) if start else self._field)
        word = _WORD.findall(label[1])[-1].lower() if label else ""
        return word if "ID" in kinds_by_cue().get(word, ()) else ""

    def labels(self, kind: str, end: int) -> bool:
        """Whether the next word on the line is a cue for `kind`, as in "555 0134 (mobile)"."""
        following = re.match(r"[ (-]{1,3}([^\W\d_]+)\b(?!:)", self.text[end : end + _REACH])
        return following is not None and kind in kinds_by_cue().get(following[1].lower(), ())

    def _words_before(self, start: int) -> list[str]:
        return _WORD.findall(f"{self._field if start < _REACH else ''} {self.before(start)}")
