"""Synthetic names, places and addresses."""

import re
from collections.abc import Callable
from itertools import accumulate
from random import Random

from faker import Faker
from wordfreq import get_frequency_dict

from handrail.scan.personal.features import fold
from training.personal import sources
from training.personal.grammar import Grammar, labelled, read_sections

# How often a full name is made of these given names, family names and initials.
_NAME_SHAPES = {
    "G F": 70,
    "G I. F": 7,
    "G I F": 4,
    "G G F": 4,
    "G F-F": 3,
    "G F F": 3,
    "I. F": 2,
    "G I": 2,
    "F, G": 1.5,
    "F G": 2,
    "G-G F": 1,
    "G F Jr": 0.5,
}


def blend(random: Random, words: list[str]) -> str:
    """A word that no list holds, but that sounds like these."""
    head, tail = random.choice(words), random.choice(words)
    return head[: len(head) // 2 + 1] + tail[len(tail) // 2 :].lower()


class Weighted:
    def __init__(self, random: Random, weights: dict[str, float]) -> None:
        self._random = random
        self._items = list(weights)
        self._bounds = list(accumulate(weights.values()))

    def __call__(self) -> str:
        return self._random.choices(self._items, cum_weights=self._bounds)[0]


class People:
    """Fills the slots for personal values."""

    def __init__(self, grammar: Grammar, random: Random) -> None:
        self._grammar, self._random = grammar, random
        self._locales = list(sources.names_by_locale().values())
        self._familiar = [self._familiar_names(which) for which in (0, 1)]
        self._fakers = [Faker(locale) for locale in read_sections("phrases.txt")["address locale"]]
        for faker in self._fakers:
            faker.seed_instance(random.random())
        self._towns = list(sources.towns())
        self._big_town = Weighted(
            random, {name: size for name, size in sources.towns().items() if size > 50_000}
        )
        self._familiar_town = Weighted(random, self._by_fame(self._towns, self._is_only_a_place))
        self._streets = [
            sources.mimesis(locale, "address")["street"]["name"] for locale in sources.MIMESIS_LOCALES
        ]
        states = sources.mimesis("en", "address")["state"]
        grammar.add(
            {
                "first": lambda: labelled("PERSON", self._name(0)),
                "last": lambda: labelled("PERSON", self._name(1)),
                "full": lambda: labelled("PERSON", self._full_name()),
                "place": lambda: labelled("LOCATION", self._place()),
                "address": lambda: labelled("ADDRESS", self._address()),
                "street": lambda: labelled(
                    "ADDRESS", grammar.expand("<{street name}|{street name}|{foreign street}>")
                ),
                "postcode": lambda: labelled("ADDRESS", self._code("{postcode shape}")),
                "plain name": lambda: labelled("PERSON", grammar.expand("<{Word}|{given}|{surname}>")),
                "plain town": lambda: labelled("LOCATION", grammar.expand("<{Word}|{town}>")),
                "given": lambda: self._name(0),
                "surname": lambda: self._name(1),
                "proper": lambda: grammar.expand(
                    "<{surname}|{surname}|{town}|{given} {surname}|{Foreign word}>"
                ),
                "town": self._town,
                "country": lambda: random.choice(sources.countries()),
                "province": lambda: random.choice(random.choice((sources.provinces(), states["name"]))),
                "state": lambda: random.choice(
                    (random.choice(states["abbr"])[-2:], self._code("<??|??|???>"))
                ),
                "zip": lambda: self._code("{postcode shape}"),
                "house": lambda: self._code("<%|%#|%#|%##|%##|%###|%###|%####|%#?|%##?|%/%#|%#-%#|%-%#-%>"),
                "small": lambda: self._code("<%|%#|%##|###>"),
                "letter": lambda: self._code("?"),
            }
        )

    def _by_fame(self, names: list[str], keep: Callable[[str], bool]) -> dict[str, float]:
        shares = get_frequency_dict("en", "large")
        return {
            name: min(shares[fold(name)], 3e-5) ** 0.6
            for name in names
            if fold(name) in shares and keep(name)
        }

    def _is_only_a_place(self, name: str) -> bool:
        return sources.towns()[name] > 30_000 and fold(name) not in sources.common_words()

    def _familiar_names(self, which: int) -> Weighted:
        names = sorted(
            {
                *(
                    name
                    for locale in ("en_US", "en_GB", "mimesis en")
                    for name in sources.names_by_locale()[locale][which]
                )
            }
        )
        usual = set(sources.names_by_locale()["en_US"][which])
        return Weighted(
            self._random,
            self._by_fame(names, lambda name: name in usual or fold(name) not in sources.common_words()),
        )

    def _code(self, template: str) -> str:
        alphabets = {"#": "0123456789", "%": "123456789", "?": "ABCDEFGHJKLMNPRSTVWXY"}
        return "".join(
            self._random.choice(alphabets.get(mark, mark)) for mark in self._grammar.expand(template)
        )

    def _name(self, which: int, locale: tuple[list[str], list[str]] | None = None) -> str:
        roll = self._random.random()
        if locale is None and roll < 0.4:
            return self._familiar[which]()
        if locale is None and roll < 0.54:
            return self._grammar.phrase(("given name", "family name")[which])
        names = (locale or self._random.choice(self._locales))[which]
        name = blend(self._random, names) if roll > 0.88 else self._random.choice(names)
        return name if locale or fold(name) not in sources.common_words() else self._name(which)

    def _full_name(self) -> str:
        locale = self._random.choice(self._locales) if self._random.random() < 0.4 else None
        (shape,) = self._random.choices(list(_NAME_SHAPES), list(_NAME_SHAPES.values()))
        return re.sub(
            "[GFI]",
            lambda part: self._code("?") if part[0] == "I" else self._name("GF".index(part[0]), locale),
            shape,
        )

    def _town(self) -> str:
        roll = self._random.random()
        if roll < 0.55:
            return self._big_town() if roll < 0.3 else self._familiar_town()
        if roll < 0.7:
            return str(self._random.choice(self._fakers).city())
        name = self._random.choice(self._towns) if roll < 0.92 else blend(self._random, self._towns)
        return self._town() if fold(name) in sources.common_words() else name

    def _place(self) -> str:
        return self._town().upper() if self._random.random() < 0.05 else self._grammar.phrase("place name")

    def _street_line(self) -> str:
        roll = self._random.random()
        if roll < 0.3:
            return str(self._random.choice(self._fakers).street_address()).strip()
        if roll < 0.42:
            street = self._random.choice(self._random.choice(self._streets))
            return self._grammar.expand("<{house} @|@ {house}|{house} @ {street kind}>").replace("@", street)
        return self._grammar.phrase("street line")

    def _address(self) -> str:
        expand, roll = self._grammar.expand, self._random.random
        if roll() < 0.03:
            return expand("{crossing}")
        if roll() < 0.25:
            lines = self._random.choice(self._fakers).address().strip().split("\n")
        else:
            lines = [self._street_line()]
            if roll() < 0.3:
                lines = expand("<@ {unit}|@ {unit}|@⏎{unit}|{unit}⏎@>").replace("@", lines[0]).split("\n")
            if roll() < 0.7:
                lines += expand("{last line}").split("\n")
        if len(lines) > 1 and roll() < 0.25:
            lines.append(expand("{country}<||| {zip}>"))
        if roll() < 0.15:  # as pasted from a form, or typed in haste
            return "".join(line + expand("<⏎|, | |⏎, |,⏎|⏎⏎>") for line in lines[:-1]) + lines[-1]
        return expand("<, |, |, |, |⏎|⏎| >").join(lines)
