"""What the words around a value say about it."""

import re

from handrail.rules.personal import kinds_by_cue

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_REACH = 60  # characters


class Context:
    def __init__(self, text: str, field: str) -> None:
        self.text = text
        self._field = field

    def before(self, start: int) -> str:
        return self.text[max(0, start - _REACH) : start]

    def announces(self, kind: str, start: int, within: int = 8) -> bool:
        """Whether a cue for `kind` is among the last words, with no cue for an id after it."""
        for word in reversed(self._words_before(start)[-within:]):
            kinds = kinds_by_cue().get(word.lower(), frozenset())
            if kind in kinds or "ID" in kinds:
                return kind in kinds
        return False

    def labels(self, kind: str, end: int) -> bool:
        """Whether the next word on the line is a cue for `kind`, as in "555 0134 (mobile)"."""
        following = re.match(r"[ (-]{1,3}([^\W\d_]+)\b(?!:)", self.text[end : end + _REACH])
        return following is not None and kind in kinds_by_cue().get(following[1].lower(), ())

    def _words_before(self, start: int) -> list[str]:
        return _WORD.findall(f"{self._field if start < _REACH else ''} {self.before(start)}")
