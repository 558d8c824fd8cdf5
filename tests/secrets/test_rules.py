"""Every format's and every place's example, through the real search."""

import json
import random
import re
from pathlib import Path

import pytest
from support.synthetic import assemble, marked

from handrail.rules.secret_shapes import formats, places
from handrail.rules.tables import hosts
from handrail.scan.secrets import find_secrets, is_unmistakable

SURROUNDINGS = [
    "{}",
    "API_TOKEN={}\r\nPORT=80",
    '    12\t  "value": "{}",',
    "src/app.py:3:client = Client('{}')",
    "+token: {}",
    "It was `{}`.",
    "\udc80é │ \x1b[1;32m{}\x1b[0m │",
    json.dumps({"out": 'a\n{}\n"b"'})[1:-1],
]


def test_there_are_over_a_hundred_formats():
    assert len({entry.kind for entry in formats()}) > 100


@pytest.mark.parametrize("entry", formats(), ids=lambda entry: entry.kind)
def test_a_format_has_the_same_span_wherever_it_stands(entry):
    value = assemble(entry.example, random.Random(entry.kind))
    for surrounding in SURROUNDINGS:
        text = surrounding.format(value)
        found = [(text[s.start : s.end], s.kind, s.service, s.by_format) for s in find_secrets(text)]
        assert found == [(value, entry.kind, entry.service, True)], surrounding
    assert is_unmistakable(value)


def test_every_service_is_known():
    assert {entry.service for entry in formats()} <= {"", "nobody", *hosts().services}


@pytest.mark.parametrize("recipe", [example for place in places() for example in place.examples])
def test_a_place_gives_exactly_its_value(recipe):
    text, values = marked(recipe)
    assert [text[span.start : span.end] for span in find_secrets(text)] == values


def test_the_rule_data_holds_no_secret():
    folder = Path(__file__).parents[2] / "src/handrail/rules"
    files = [*folder.glob("secret*.toml"), *folder.glob("secret_formats/*")]
    texts = [re.sub("⟦.*?⟧", "<value>", file.read_text()) for file in files]
    assert len(texts) > 3
    assert [text[span.start : span.end] for text in texts for span in find_secrets(text)] == []
