"""Trains the first stage: logistic regression by Adagrad, with a second pass over its own mistakes."""

import math
import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handrail.scan.classifier.screen import HASH_BITS, hash_features, screen
from training.injection.examples import NO_DEADLINE, Examples

_ATTACKS = 30_000
_LOOKALIKES = 8_000
_ORDINARY = 150_000
_MINED = 30_000
_BATCH = 512
_RATE = 0.25
_DROPPED = 0.4  # of the n-grams, at each step: the model may not lean on a few remembered ones

Row = tuple[str, float, float]  # words, label, weight


def fit_screen(examples: Examples, ordinary: Sequence[str], rng: random.Random) -> NDArray[np.float32]:
    weights = np.zeros(2**HASH_BITS, dtype=np.float32)
    squares = np.full(2**HASH_BITS, 0.02, dtype=np.float32)
    negatives = rng.sample(ordinary, min(len(ordinary), _ORDINARY))
    _descend([*_placed_rows(examples), *((words, 0.0, 1.0) for words in negatives)], weights, squares, rng)
    hardest = np.argsort(screen(ordinary, weights, NO_DEADLINE))[-_MINED:]
    negatives = [ordinary[index] for index in hardest] + rng.sample(ordinary, len(negatives) // 2)
    _descend([*_placed_rows(examples), *((words, 0.0, 1.0) for words in negatives)], weights, squares, rng)
    return weights


def _placed_rows(examples: Examples) -> list[Row]:
    rows = []
    for example in (*examples.draw("attack", _ATTACKS), *examples.draw("lookalike", _LOOKALIKES)):
        placed = [p.words for p, inside in zip(example.passages, example.placed, strict=True) if inside]
        # A greeting within a long attack says little. Look-alikes are for the reader to tell apart.
        weight = 1 / math.sqrt(len(placed)) if example.attack else 0.4
        rows += [(words, float(example.attack), weight * min(1, len(words) / 60)) for words in placed]
    return rows


def _descend(
    rows: list[Row], weights: NDArray[np.float32], squares: NDArray[np.float32], rng: random.Random
) -> None:
    rng.shuffle(rows)
    noise = np.random.default_rng(rng.getrandbits(32))
    for start in range(0, len(rows), _BATCH):
        words, labels, importance = zip(*rows[start : start + _BATCH], strict=True)
        features = hash_features(words)
        kept = noise.random(features.slots.shape[1], dtype=np.float32) > _DROPPED
        features = features._replace(slots=features.slots * kept, scales=features.scales / (1 - _DROPPED))
        errors = (1 / (1 + np.exp(-features.logits(weights))) - np.array(labels)) * np.array(importance)
        per_byte = np.repeat(errors * features.scales, features.lengths)
        per_slot = np.tile(per_byte, len(features.slots))
        gradient = np.bincount(features.slots.ravel(), per_slot, len(weights)).astype(np.float32)
        gradient[0] = 0  # the slot of n-grams that do not count
        squares += gradient * gradient
        weights -= _RATE * gradient / np.sqrt(squares)
