"""What the model is told about each word: its spelling, and what the lexicon knows of it."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from handrail.scan.personal.words import Word

KINDS = ("", "PERSON", "ADDRESS", "LOCATION")
LEXICON_FILE = "lexicon.npz"
NETWORK_FILE = "tagger.onnx"

# A row of features is the word's place in the table of meanings, then ids in one shared table.
TRAITS = ("given", "family", "place", "place_part", "english", "foreign", "technical", "casing")
LEVELS = 16
_BUCKETS = 12288
_FIRST_BUCKET = 2 + len(TRAITS) * LEVELS  # ids 0 and 1 say whether a space comes before the word
FEATURE_IDS = _FIRST_BUCKET + _BUCKETS

_ACCENT = re.compile(r"[\u0300-\u036f]")
_LONG_RUN = re.compile(r"([Xxo])\1\1+")


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word.lower())).replace("\u2019", "'")


def key_of(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _shape(word: str) -> str:
    if word.isdigit():
        return "0" * (word[0] == "0") + "d" * min(len(word), 8)
    if not word[0].isalpha():
        return "symbol"
    cases = "".join("X" if letter.isupper() else "x" if letter.islower() else "o" for letter in word)
    return _LONG_RUN.sub(r"\1\1\1", cases)


class Lexicon:
    """Holds hashes of words, in order, and no words."""

    def __init__(self, folder: Path) -> None:
        with np.load(folder / LEXICON_FILE) as arrays:
            self._keys = np.cumsum(arrays["key_steps"], dtype=np.uint32)
            self._meanings = arrays["meanings"]
            self._traits = arrays["traits"]
        self._describe = lru_cache(maxsize=8192)(self._description)

    def features(self, words: Sequence[Word]) -> NDArray[np.int32]:
        keys, *spelling = np.array([self._describe(word[2]) for word in words], dtype=np.uint32).T
        places = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        is_known = self._keys[places] == keys
        traits = self._traits[:, places] * is_known + (2 + LEVELS * np.arange(len(TRAITS)))[:, None]
        spaced = [True, *(word[0] > before[1] for before, word in itertools.pairwise(words))]
        return np.array([self._meanings[places] * is_known, *traits, *spelling, spaced], dtype=np.int32).T

    @staticmethod
    def _description(word: str) -> tuple[int, ...]:
        folded = fold(word)
        plain = f"{len(word)}{folded[:2] in ('19', '20')}" if word.isdigit() else folded
        script = "ascii" if word.isascii() else "latin" if max(folded, default="") < "\u0250" else "other"
        parts = (
            _shape(unicodedata.normalize("NFC", word)),
            script,
            plain[:3],
            plain[-2:],
            plain[-3:],
            plain[-5:],
        )
        buckets = [_FIRST_BUCKET + key_of(f"{at}{part}") % _BUCKETS for at, part in enumerate(parts)]
        return (key_of(folded), *buckets)
