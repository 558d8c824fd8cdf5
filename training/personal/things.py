"""Synthetic values that are nobody's personal data."""

import re
import zoneinfo
from datetime import datetime, timedelta
from functools import partial
from random import Random

from faker.providers.job import Provider as Jobs
from pygments.lexers import get_all_lexers
from wordfreq import get_frequency_dict, top_n_list

from handrail.rules.personal import personal_rules
from handrail.scan.personal.features import fold
from handrail.scan.personal.words import STAND_INS
from training.personal import sources
from training.personal.grammar import Grammar, read_sections
from training.personal.people import Weighted, blend

_DATES = ("%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%B %d", "%d %B %Y", "%b %d, %Y", "%d %b", "%A, %B %d", "%m/%d")
_CREDIT = re.compile(
    r"copyright|author|thanks|contribut|written by|\(c\)|@|et al|\b(?:19|20)\d\d\b|\b[A-Z]\. ", re.I
)
_DERIVED = re.compile(
    r"[a-z]{3,}(?:ing|ed|tion|ness|ity|acy|ous|ive|able|ism|ist|ic|ful|less|ment"
    r"|ize|ary|ally|ish|ure)s?"
)
_DESCRIPTION = re.compile(r"(?:It|This(?: function| method| class| module)?) ((?:[a-z]+s|can|will) .*)")
# In real sentences, these words stand where a name could.
_SOMEBODY = re.compile(
    r"\b(?:he|she|him|someone|somebody|anyone|(?<=to |or )(?:me|you)"
    r"|(?:my|a|your) (?:friend|girl|guy|person|man|woman|wife|girlfriend|boyfriend|crush|child|boss)"
    r"|(?<=by )the (?:user|caller))\b(?![-'])"
)


class Things:
    """Fills the slots for everything else, and supplies real text without names in it."""

    def __init__(self, grammar: Grammar, random: Random) -> None:
        self._grammar, self._random = grammar, random
        names = sources.names_by_locale()
        self._given = {fold(name) for given, _ in names.values() for name in given} - sources.common_words()
        places = [name for name, size in sources.towns().items() if size > 100_000]
        proper = [*places, *sources.countries(), *sources.provinces(), *names["en_US"][1]]
        self._proper = self._given | {fold(name) for name in proper} - sources.common_words()
        self._words = sorted(
            word for word in sources.common_words() if word.isalpha() and word.isascii() and len(word) > 2
        )
        self._jargon = sorted(
            word
            for word, count in sources.technical_words().items()
            if count > 2 and word not in self._proper
        )
        shares = get_frequency_dict("en", "large")
        self._english = Weighted(
            random,
            {
                word: shares[word] ** 0.8
                for word in top_n_list("en", 30_000)
                if word in sources.common_words()
            },
        )
        self._foreign = [self._foreign_words(language) for language in sources.LANGUAGES]
        self._languages = [lexer[0] for lexer in get_all_lexers(plugins=False)]
        questions = [
            text
            for text in sources.mimesis("en", "text")["questions"]
            if self._proper.isdisjoint(re.findall(r"\w+", fold(text)))
        ]
        rare = [
            word for word in top_n_list("en", 90_000) if _DERIVED.fullmatch(word) and word not in self._proper
        ]
        nationalities = (
            sources.mimesis("en", "person")["nationality"] + read_sections("phrases.txt")["language"]
        )
        zones = sorted(zoneinfo.available_timezones())
        prose, code = (
            [text for text in texts if self._names_nobody(text)] for texts in sources.technical_text()
        )
        retold = [text for text in questions + prose if _SOMEBODY.search(text)]
        grammar.add(
            {"retold": lambda: _SOMEBODY.sub(lambda _: grammar.fill("name"), random.choice(retold), count=1)}
        )
        described = [match[1] for text in prose if (match := _DESCRIPTION.match(text))]
        grammar.add({"does": partial(random.choice, described)})
        grammar.add({kind.lower(): partial(str, stand_in) for kind, stand_in in STAND_INS.items()})
        lists = {
            "word": self._words,
            "jargon": self._jargon,
            "company": sources.mimesis("en", "finance")["company"]["name"],
            "rare word": rare,
            "question": questions,
            "nationality": nationalities,
            "zone": zones,
            "documentation": prose,
            "code": code,
            "job": list(Jobs.jobs),
        }
        grammar.add({slot: partial(random.choice, items) for slot, items in lists.items()})
        grammar.add(
            {
                "url": lambda: STAND_INS["OPAQUE"],
                "salad": lambda: " ".join(
                    self._english() if random.random() < 0.9 else random.choice(rare)
                    for _ in range(random.randint(1, 9))
                ),
                "suffix": lambda: "".join(
                    random.choices("abcdefghjklmnpqrstvwxz0123456789", k=random.randint(3, 9))
                ),
                "tool": lambda: blend(random, self._jargon) + grammar.expand("<|||ly|io|ify|ctl|db|js|x|r>"),
                "foreign word": lambda: random.choice(self._foreign)(),
                "foreign text": self._foreign_text,
                "product": self._product,
                "heading": lambda: grammar.phrase("heading words").title(),
                "path": lambda: grammar.expand(
                    "<src|/etc|~|./lib|docs|/home/{jargon}>/{jargon}/{ident}.<py|ts|md|go|yaml>"
                ),
                "number": lambda: str(
                    random.randrange(10 ** random.choice((1, 2, 3, 3, 4, 4, 5, 5, 6, 8, 10)))
                ),
                "age": lambda: str(random.randint(2, 90)),
                "year": lambda: str(random.randint(1940, 2030)),
                "money": lambda: grammar.expand(
                    "<${small}|€{small}.50|£{age}|{small} EUR|USD {number}|${age},000>"
                ),
                "version": lambda: grammar.expand("<v||>{age}<|.{age}|.0.{age}|.x>"),
                "date": lambda: self._moment(*_DATES),
                "time": lambda: self._moment("%H:%M", "%I:%M %p", "3pm", "10am", "noon"),
                "timestamp": lambda: self._moment(
                    "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S", "%b %d %H:%M:%S"
                ),
            }
        )

    def _names_nobody(self, text: str) -> bool:
        capitalised = re.findall(r"\b([A-Z][a-z]+)(?= [A-Z]|['\"])", text)
        return not _CREDIT.search(text) and self._given.isdisjoint(map(fold, capitalised))

    def _foreign_words(self, language: str) -> Weighted:
        shares = get_frequency_dict(language, "small")
        words = [word for word in top_n_list(language, 6000, "small") if word.isalpha()]
        return Weighted(
            self._random,
            {
                word: shares[word] ** 0.8
                for at, word in enumerate(words)
                if at < 150 or fold(word) not in self._proper
            },
        )

    def _foreign_text(self) -> str:
        word = self._random.choice(self._foreign)
        words = [word() for _ in range(self._random.randint(2, 14))]
        share = 0.3 if word is self._foreign[0] else 0.02  # German capitalises its nouns
        return " ".join(
            word.title() if len(word) > 4 and self._random.random() < share else word for word in words
        )

    def _moment(self, *formats: str) -> str:
        moment = datetime(1960, 1, 1) + timedelta(seconds=self._random.randrange(2_200_000_000))
        return moment.strftime(self._random.choice(formats))

    def _product(self) -> str:
        roll = self._random.random()
        if roll < 0.08:
            return self._random.choice(personal_rules().namesakes.split()).title()
        if roll < 0.75:
            return self._grammar.phrase("product")
        if roll < 0.8:
            return self._random.choice(self._languages)
        return (
            self._grammar.fill("Tool")
            if roll < 0.88
            else self._grammar.expand("<{Jargon}|{Word}|{Word}{Word}|{brand} {Word}>")
        )
