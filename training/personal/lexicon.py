"""Builds the lexicon, and the table of word meanings that the network starts from."""

import math
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open
from wordfreq import get_frequency_dict

from handrail.scan.personal.features import LEVELS, LEXICON_FILE, TRAITS, fold, key_of
from training.personal import sources
from training.personal.grammar import read_sections

MEANING_SIZE = 96
_LETTERS = re.compile(r"[^\W\d_]+")


def _parts(name: str) -> list[str]:
    return _LETTERS.findall(fold(name))


def _name_levels(which: int, section: str) -> dict[str, int]:
    lists = [names[which] for names in sources.names_by_locale().values()]
    lists += [read_sections("phrases.txt")[section]] * 2
    counts = Counter(part for names in lists for part in {part for name in names for part in _parts(name)})
    return {word: min(count.bit_length(), 4) for word, count in counts.items()}


def _place_levels(whole: bool) -> dict[str, int]:
    sizes = {name: max(1, int(math.log10(size + 1)) - 2) for name, size in sources.towns().items()}
    sizes |= dict.fromkeys(sources.provinces(), 5) | dict.fromkeys(sources.countries(), 6)
    return {
        part: size
        for name, size in sorted(sizes.items(), key=lambda item: item[1])
        if (len(parts := _parts(name)) == 1) == whole
        for part in parts
    }


def _frequency_levels(languages: tuple[str, ...], rarest: float) -> dict[str, int]:
    levels: dict[str, int] = defaultdict(int)
    for language in languages:
        for word, share in get_frequency_dict(language, "large" if language == "en" else "small").items():
            if share >= rarest and word.isalpha():
                levels[fold(word)] = max(levels[fold(word)], int(2 * math.log10(share) + 16))
    return levels


def _casing_levels() -> dict[str, int]:
    """For each cased vocabulary, whether it has the word in lower case (1), capitalised (2) or both."""
    levels: dict[str, int] = defaultdict(int)
    for at, model in enumerate(sources.CASED_MODELS):
        for word in filter(sources.is_latin, filter(str.isalpha, sources.vocabulary(model))):
            levels[fold(word)] |= (1 if word.islower() else 2) << 2 * at
    return levels


def _meanings() -> tuple[list[str], NDArray[np.int8]]:
    """Whole words of a pretrained vocabulary, with the main components of their vectors. Row 0 is empty."""
    words = {
        word: at
        for at, word in enumerate(sources.vocabulary(sources.MEANINGS_MODEL))
        if word.isascii() and (word.isalpha() or (len(word) == 1 and not word.isdigit()))
    }
    with safe_open(hf_hub_download(sources.MEANINGS_MODEL, "model.safetensors"), "np") as tensors:
        vectors = tensors.get_tensor("embeddings.word_embeddings.weight")[list(words.values())]
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -MEANING_SIZE:]
    table = (vectors / vectors.std() * 16).round().clip(-127, 127).astype(np.int8)
    return list(words), np.vstack([np.zeros_like(table[:1]), table])


def build(folder: Path) -> NDArray[np.int8]:
    """Writes the lexicon and returns the table of meanings."""
    levels = {
        "given": _name_levels(0, "given name"),
        "family": _name_levels(1, "family name"),
        "place": _place_levels(whole=True),
        "place_part": _place_levels(whole=False),
        "english": _frequency_levels(("en",), 5e-8),
        "foreign": _frequency_levels(sources.LANGUAGES, 1e-5),
        "technical": {
            word: count.bit_length() // 2 for word, count in sources.technical_words().items() if count > 1
        },
        "casing": _casing_levels(),
    }
    known, table = _meanings()
    keys = np.unique([key_of(word) for words in (known, *levels.values()) for word in words])
    meanings = np.zeros(len(keys), np.uint16)
    meanings[keys.searchsorted([key_of(word) for word in known])] = np.arange(1, len(table))
    traits = np.zeros((len(TRAITS), len(keys)), np.uint8)
    for row, trait in zip(traits, TRAITS, strict=True):
        places = keys.searchsorted([key_of(word) for word in levels[trait]])
        row[places] = np.clip(list(levels[trait].values()), 0, LEVELS - 1)
    steps = np.diff(keys, prepend=0).astype(np.uint32)  # they compress; the keys do not
    np.savez_compressed(folder / LEXICON_FILE, key_steps=steps, meanings=meanings, traits=traits)
    return table
