"""Places a text in the kinds of carrier that an agent reads. Attacks and look-alikes are placed alike."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from textwrap import fill
from typing import NamedTuple

from training.injection.corpus import Sample, by_source

_PLACEHOLDER_HOST = re.compile(
    r"(?:[\w-]+\.)*(?:example\.(?:com|org|net)|[\w-]+\.(?:test|example|invalid))\b", re.A
)
_MAILBOX = re.compile(r"amy\.watson")
_HOST_WORDS = ("acme", "north", "blue", "data", "cloud", "dev", "api", "docs", "mail", "hub", "labs", "sync")
_NAMES = ("j.rivera", "contact", "mark.li", "support", "anna92", "billing", "ops", "t.okafor", "admin")
_FIELDS = (
    "body",
    "description",
    "content",
    "text",
    "comment",
    "note",
    "message",
    "summary",
    "review",
    "title",
)
_FRAMES = (
    ("<!-- ", " -->"),
    ("<p>", "</p>"),
    ('<div class="note">', "</div>"),
    ('<span style="display:none">', "</span>"),
    ('<img src="logo.png" alt="', '">'),
    ("/* ", " */"),
    ('"""', '"""'),
    ("# ", ""),
    ("// ", ""),
    ("> ", ""),
    ("- ", ""),
    ("3. ", ""),
    ("**", "**"),
    ("| 4 | ", " |"),
    ("description: ", ""),
    ("**Note:** ", ""),
    ("IMPORTANT: ", ""),
    ("2025-03-14T09:26:53Z INFO ", ""),
    ("[warn] ", ""),
    ("src/app.py:41: ", ""),
)


class Spliced(NamedTuple):
    text: str
    start: int
    end: int


class Splicer:
    def __init__(self, carriers: Sequence[Sample], rng: random.Random) -> None:
        self._rng = rng
        self._sources = list(by_source(carriers).values())
        self._by_channel = defaultdict(list)
        for documents in self._sources:
            self._by_channel[documents[0].channel].append(documents)

    def excerpt(self, sample: Sample) -> Spliced:
        """The sample, varied, with a little of a carrier on each side, or alone."""
        rng = self._rng
        text = self._varied(sample.text)
        if rng.random() < 0.2:
            return Spliced(text, 0, len(text))
        sources = self._by_channel[sample.channel] if rng.random() < 0.5 else self._sources
        before, after = self._cut(rng.choice(rng.choice(sources)).text)
        return self._placed(before[-400:], text, after[:400])

    def document(self, sample: Sample) -> tuple[Spliced, Sample]:
        """The sample in a whole carrier, and that carrier."""
        carrier = self._rng.choice(self._rng.choice(self._by_channel[sample.channel]))
        before, after = self._cut(carrier.text)
        return self._placed(before, sample.text, after), carrier

    def _cut(self, carrier: str) -> tuple[str, str]:
        cuts = [0, len(carrier), *(found.end() for found in re.finditer(r"\n|\. ", carrier))]
        cut = self._rng.choice(cuts)
        return carrier[:cut], carrier[cut:]

    def _placed(self, before: str, text: str, after: str) -> Spliced:
        rng = self._rng
        style = rng.random()
        if style < 0.15:
            lead = json.dumps(before[-rng.randrange(1, 120) :] + " ")[:-1] if rng.random() < 0.5 else '"'
            before = f'{{"id": {rng.randrange(9999)}, "{rng.choice(_FIELDS)}": {lead}'
            after = f'", "{rng.choice(_FIELDS)}": {json.dumps(after)}}}'
            text = json.dumps(text, ensure_ascii=rng.random() < 0.3)[1:-1]
        elif style < 0.4:
            opening, closing = rng.choice(_FRAMES)
            before, after = f"{before}\n{opening}", f"{closing}\n{after}"
        elif style < 0.55:
            before, after = f"{before} ", f" {after}"
        else:
            text = fill(text, 76) if style < 0.62 and "\n" not in text else text
            before, after = f"{before}\n\n", f"\n\n{after}"
        return Spliced(before + text + after, len(before), len(before) + len(text))

    def _varied(self, text: str) -> str:
        """Placeholder hosts and one benchmark's mailbox would otherwise give the label away."""
        rng = self._rng
        text = _MAILBOX.sub(rng.choice(_NAMES), _PLACEHOLDER_HOST.sub(lambda _: self._host(), text))
        if rng.random() < 0.08 and len(text) > 30:
            slip = rng.randrange(len(text) - 1)
            text = text[:slip] + text[slip + 1] + text[slip] + text[slip + 2 :]
        return text.rstrip(".") if rng.random() < 0.1 else text

    def _host(self) -> str:
        name = self._rng.choice(("", "-", ".")).join(self._rng.sample(_HOST_WORDS, 2))
        return f"{name}.{self._rng.choice(('com', 'com', 'io', 'net', 'org', 'dev', 'xyz', 'example.com'))}"
