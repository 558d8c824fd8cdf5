"""Whole training texts: sentences, records and real documentation, written carefully or in haste."""

import re
from random import Random

from handrail.scan.personal.features import fold
from training.personal.grammar import Grammar, read_sections, unmarked
from training.personal.people import People
from training.personal.things import Things

_RECORDS = (
    ("", "{key}: {value}", "\n", ""),
    ("", "{key}: {value}", "\n", ""),
    ("", "{key}: {value}", ", ", ""),
    ("", "{key}: {value}", " | ", ""),
    ("", "- **{key}**: {value}", "\n", ""),
    ("", "{key}={value}", "; ", ""),
    ("", '{key}="{value}"', " ", ""),
    ("{", '"{key}": "{value}"', ", ", "}"),
    ("[{", '"{key}":"{value}"', ",", "}]"),
    ("{\n", '  "{key}": "{value}"', ",\n", "\n}"),
)


class Examples:
    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._grammar = Grammar(self._random)
        People(self._grammar, self._random)
        Things(self._grammar, self._random)
        self._personal, self._ordinary = (
            [line for lines in read_sections(name).values() for line in lines]
            for name in ("people.txt", "ordinary.txt")
        )
        self._grammar.add({"sentence": lambda: self._sentence(self._personal).replace("\n", " ")})

    def make(self) -> tuple[str, list[int]]:
        pieces = [self._piece() for _ in range(self._random.choice((1, 1, 1, 1, 2, 2, 3)))]
        text = self._random.choice((" ", " ", ". ", "\n", "\n\n")).join(pieces).replace(".. ", ". ")
        return unmarked(self._restyled(text))

    def _sentence(self, templates: list[str]) -> str:
        text = self._grammar.expand(self._random.choice(templates)).strip()
        return text[:1].upper() + text[1:] if self._random.random() < 0.5 else text

    def _piece(self) -> str:
        roll = self._random.random()
        if roll < 0.02:
            return self._grammar.fill("retold")
        if roll < 0.47:
            return self._sentence(self._personal)
        if roll < 0.75:
            return self._sentence(self._ordinary)
        if roll < 0.86:
            return self._record()
        return self._grammar.expand(
            "<{documentation}|{documentation}|{documentation}|{question}|{code}|{Foreign text}>"
        )

    def _record(self) -> str:
        count = self._random.choice((1, 1, 1, 2, 3, 5))
        opening, shape, separator, closing = self._random.choice(_RECORDS[:1] if count == 1 else _RECORDS)
        pairs = [self._grammar.expand("<{plain pair}|{personal pair}>").split("¦", 1) for _ in range(count)]
        return opening + separator.join(shape.format(key=key, value=value) for key, value in pairs) + closing

    def _restyled(self, text: str) -> str:
        random = self._random
        if random.random() < 0.1:
            text = re.sub(r"(?<=[ ])[a-z]{4,}", self._mistyped, text)
        if random.random() < 0.03:
            text = text.replace("\n", random.choice(("\n> ", "\n* ", "\n- ", "\n# ")))
        if random.random() < 0.03:  # wrapped to a narrow column
            text = re.sub(r"(.{30,60}) ", "\\1\n", text)
        roll = random.random()
        if roll < 0.2:
            return text.lower()
        if roll < 0.3:
            return re.sub(r"[.,'](?= |$)|'", "", fold(text))
        if roll < 0.315:
            return text.upper()
        if roll < 0.33:
            return text.title()
        if roll < 0.36:  # only some of the capitals
            return re.sub(r"\b[A-Z]", lambda match: random.choice((match[0], match[0].lower())), text)
        return text

    def _mistyped(self, match: re.Match[str]) -> str:
        word, at = match[0], self._random.randrange(1, len(match[0]) - 1)
        slips = (
            word[:at] + word[at + 1 :],
            word[:at] + word[at + 1] + word[at] + word[at + 2 :],
            word[: at + 1] + word[at:],
        )
        return self._random.choice(slips) if self._random.random() < 0.25 else word
