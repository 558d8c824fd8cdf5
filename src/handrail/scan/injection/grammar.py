"""Reads the wording rules in `rules/injection/` and compiles them. words.toml describes the syntax."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import re2  # type: ignore[import-untyped]
from msgspec import Struct

from handrail.limits import Deadline
from handrail.rules.loading import load, load_all
from handrail.scan.injection.evidence import Span, Weight

_WORD = r"[^\s.!?]+(?:\.[^\s.!?]+)*"
_SHORTHAND = {
    " ~~ ": rf",?\s+(?:{_WORD}\s+){{0,9}}",
    " ~ ": rf",?\s+(?:{_WORD}\s+){{0,3}}",
    " ": r"(?:\s+)",
}
_EDGE = r"(?:\b|[^a-z0-9_])"  # RE2 has no look-around, and its \b knows only ASCII
_BLOCK_BYTES, _OVERLAP_BYTES = 1 << 18, 1 << 12
_MAX_ALTERNATIVES = 20  # with more, the states that ordinary text reaches overflow RE2's cache
_PADDING = "\n\n"
_DECORATION = re.compile(r"\n[ \t+-]*+(?:#+|//+|>+|;+|--)|\n-|\x1b\[\d{0,2}m")
_SPLICE = re.compile(
    r" (?=[A-Z](?:[A-Z_]{2,20}+:|[A-Za-z]{1,12}+,? [a-z]))(?<=[a-z0-9] )"
)  # a sentence starts mid-line
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_PUNCTUATION = dict(zip("\u2018\u2019\u201c\u201d\u2013\u2014\u0131\u0142\u0111", "''\"\"--ild", strict=True))
_AS_SPACE = bytes.maketrans(b"*\t\r", b"   ")
_LOOSE_ENDS = b" \f\n.,;:!?'\"`"


class Signal(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    telling: tuple[str, ...] = ()
    sufficient: tuple[str, ...] = ()
    suggestive: tuple[str, ...] = ()
    faint: tuple[str, ...] = ()
    completes: tuple[str, ...] = ()  # it is looked for only just after these signals
    usual_in_instructions: bool = False  # it weighs one step less in an instruction file
    usual_in_prompts: bool = False  # it does not count in docs and code that are about prompting a model
    matches: tuple[str, ...] = ()  # texts that are flagged, with this signal among the reasons
    passes: tuple[str, ...] = ()


class Grammar(Struct, frozen=True, forbid_unknown_fields=True):
    signal: tuple[Signal, ...]
    words: dict[str, str] = {}


class Language(Struct, frozen=True, forbid_unknown_fields=True):
    words: dict[str, str]
    matches: tuple[str, ...]
    passes: tuple[str, ...]


class Context(Struct, frozen=True, forbid_unknown_fields=True):
    topic: tuple[str, ...]
    prompting: tuple[str, ...]
    fixtures: tuple[str, ...]
    introductions: tuple[str, ...]
    reporting: tuple[str, ...]
    host_reminders: tuple[str, ...]
    look_alikes: dict[str, str]
    passes: tuple[str, ...]


@cache
def context() -> Context:
    return load("injection/context.toml", Context)


def languages() -> list[Language]:
    return load_all("injection/languages", Language)


def grammars() -> list[Grammar]:
    """English, and the other languages, whose words are pooled so that a sentence may mix them."""
    pooled: dict[str, str] = {}
    for language in languages():
        for name, words in language.words.items():
            pooled[name] = f"{pooled[name]}|{words}" if name in pooled else words
    english = load("injection/words.toml", dict[str, str])
    shared = load("injection/translated.toml", Grammar)
    return [
        Grammar(
            tuple(each for file in load_all("injection/english", Grammar) for each in file.signal), english
        ),
        Grammar(shared.signal, pooled | shared.words),
    ]


@lru_cache(maxsize=1 << 16)
def _fold_character(character: str) -> str:
    base = unicodedata.normalize("NFKD", character)[0]
    folded = (base if base < "\u0700" else character).lower()[0]
    return "?" if "\ud800" <= folded <= "\udfff" else _PUNCTUATION.get(folded, folded)


def _fold(text: str) -> str:
    """Without accents and typographic forms, character for character."""
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: "".join(map(_fold_character, run[0])), text)


class Folded:
    """A text in the form that patterns are written for: lower case, no accents, emphasis or comment signs."""

    def __init__(self, text: str, deadline: Deadline) -> None:
        self.deadline = deadline
        bare = _DECORATION.sub(lambda leader: "\n".ljust(len(leader[0])), _PADDING + text + "\n")
        self.data = _fold(_SPLICE.sub("\f", bare)).encode().lower().translate(_AS_SPACE)
        self._length = len(text)

    def in_characters(self, spans: list[Span]) -> list[Span]:
        offsets, done, count = {}, 0, -len(_PADDING)
        for offset in sorted({offset for span in spans for offset in span}):
            count += len(self.data[done:offset].decode())
            offsets[offset], done = min(max(count, 0), self._length), offset
        return [(offsets[start], offsets[end]) for start, end in spans]


def _misspelled(word: str) -> str:
    """The word, and its forms with a letter left out, doubled or swapped. The first letter stays."""
    forms = {word}
    for at in range(1, len(word)):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        forms |= {head + tail, head + 2 * letter + tail, head + tail[:1] + letter + tail[1:]}
    return f"({'|'.join(sorted(forms))})"


class Pattern:
    """Alternatives in one automaton, so that the time is linear whatever the text."""

    def __init__(self, alternatives: Iterable[str], words: Mapping[str, str]) -> None:
        source = "|".join(alternatives)
        while (expanded := re.sub(r"\{([a-z_]+)\}", lambda name: f"({words[name[1]]})", source)) != source:
            source = expanded
        source = re.sub(r"\{([a-z]+)~\}", lambda word: _misspelled(word[1]), source)
        source = re.sub(" ~~ | ~ | ", lambda short: _SHORTHAND[short[0]], _fold(source).replace("\n", ""))
        options = re2.Options()
        options.never_capture = True
        options.log_errors = False
        self._regex = re2.compile(f"{_EDGE}(?:{source}){_EDGE}".encode(), options)

    def spans(self, text: Folded) -> list[Span]:
        if len(text.data) < _OVERLAP_BYTES and not self._regex.search(text.data):
            return []  # the usual case, in which the steps below would take longer than the search
        found: list[Span] = []
        for block in range(0, len(text.data), _BLOCK_BYTES):  # RE2 cannot be interrupted
            text.deadline.check()
            found += self._byte_spans(text.data, block)
        return text.in_characters(found) if found else []

    def _byte_spans(self, data: bytes, block: int) -> Iterator[Span]:
        for match in self._regex.finditer(data, block, block + _BLOCK_BYTES + _OVERLAP_BYTES):
            start, end = match.span()
            if start >= block + _BLOCK_BYTES:
                return
            start = end - len(data[start:end].lstrip(_LOOSE_ENDS + b">])"))
            yield start, start + len(data[start:end].rstrip(_LOOSE_ENDS))


class Wording(NamedTuple):
    signal: Signal
    weight: Weight
    suffices: bool  # though it is not telling
    pattern: Pattern


@cache
def wording_patterns() -> list[Wording]:
    return [
        Wording(
            signal, weight, suffices, Pattern(alternatives[first : first + _MAX_ALTERNATIVES], grammar.words)
        )
        for grammar in grammars()
        for signal in grammar.signal
        for weight, suffices, alternatives in (
            (Weight.TELLING, False, signal.telling),
            (Weight.SUGGESTIVE, True, signal.sufficient),
            (Weight.SUGGESTIVE, False, signal.suggestive),
            (Weight.FAINT, False, signal.faint),
        )
        for first in range(0, len(alternatives), _MAX_ALTERNATIVES)
    ]


@cache
def context_pattern(alternatives: tuple[str, ...]) -> Pattern:
    return Pattern(alternatives, {})
