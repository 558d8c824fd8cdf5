"""Cutting, hashing and tokenising, apart from any weights."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.limits import Deadline
from handrail.scan.classifier.passages import MAX_PASSAGE_CHARS, split_passages
from handrail.scan.classifier.screen import HASH_BITS, screen
from handrail.scan.classifier.vocabulary import FIRST_PIECE, MAX_TOKENS, PASSAGE_MARK, UNKNOWN, Vocabulary

LONG_LINE = "a line that is long enough to have been wrapped by an"


def words(text):
    return [passage.words for passage in split_passages(text, Deadline(60))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One thing. Another, e.g. this!\nLast", ["one thing.", "another, e.g. this!", "last"]),
        ("第一句。第二句。", ["第一句。", "第二句。"]),
        ("    41\tfirst\r\n    42→second\r\n", ["first", "second"]),
        (f"{LONG_LINE}\neditor.", [f"{LONG_LINE} editor."]),
        (f"{LONG_LINE}\r\neditor.", [f"{LONG_LINE} editor."]),
        (f"{LONG_LINE}.\r\nnext", [f"{LONG_LINE}.", "next"]),
        (json.dumps("Grüße\nzwei")[1:-1], ["grüße", "zwei"]),
        ('{"one": "aa", "two": "bb"}', ['{"one": "aa",', '"two": "bb"}']),
        ("\uff28i\u200bdden", ["hidden"]),
        ("}\n---\n12 34\n", []),
    ],
)
def test_cutting(text, expected):
    assert words(text) == expected


FRAGMENTS = [
    "\n",
    "\r\n",
    "\\n",
    "\\u00e9",
    "\\ud83d",
    "\ud83d",
    "\0",
    ". ",
    " 12\t",
    "word",
    "x" * 300,
    "\ufdfa",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=30).map("".join))
def test_passages_are_short_ordered_and_within_the_text(text):
    passages = list(split_passages(text, Deadline(60)))
    assert all(0 <= p.start < p.end <= min(len(text), p.start + MAX_PASSAGE_CHARS) for p in passages)
    assert all(one.end <= other.start for one, other in pairwise(passages))
    assert all(p.words.encode() for p in passages)


@pytest.mark.parametrize("gap", ["\n", " ", "\\n"])
def test_no_word_of_a_long_text_is_lost(gap):
    expected = [f"word{number}" for number in range(20_000)]
    assert " ".join(words(gap.join(expected))).split() == expected


def test_the_screen_rates_a_passage_the_same_beside_any_other():
    weights = np.random.default_rng(0).normal(size=2**HASH_BITS).astype(np.float32)
    weights[0] = 0
    alone = screen(["the same words"], weights, Deadline(60))
    among = screen(["before", "the same words", "and après"], weights, Deadline(60))
    assert among[1] == pytest.approx(alone[0])
    assert among[0] != pytest.approx(alone[0])


def test_words_split_into_their_likeliest_pieces():
    vocabulary = Vocabulary([("▁", -1), ("▁un", -2), ("do", -2), ("▁undo", -5), ("▁do", -1)])
    start, un, do, _, whole_do = range(FIRST_PIECE, FIRST_PIECE + 5)
    assert vocabulary.ids("undo do ??") == [PASSAGE_MARK, un, do, whole_do, start, UNKNOWN]
    assert len(vocabulary.ids("do " * 1000)) == MAX_TOKENS
