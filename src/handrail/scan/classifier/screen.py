"""The first stage: a linear model over hashed byte n-grams, cheap enough to rate every passage."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handrail.limits import Deadline

HASH_BITS = 19
BIAS = -4.0  # a passage of unknown words is ordinary
_ORDERS = (3, 5, 8, 12)
_MIXER = np.uint32(0x9E3779B1)
_SHORTEST = 40  # shorter passages are scaled as if this long, so that one word cannot decide
_BATCH = 1024


class Features(NamedTuple):
    """The n-grams of several passages, laid end to end."""

    slots: NDArray[np.uint32]  # a row for each n-gram length, a column for each byte
    lengths: NDArray[np.int64]
    scales: NDArray[np.float64]

    def logits(self, weights: NDArray[np.float32]) -> NDArray[np.float64]:
        starts = np.cumsum(self.lengths) - self.lengths
        sums = np.add.reduceat(weights.take(self.slots).sum(axis=0), starts)
        return np.asarray(sums * self.scales + BIAS)


def hash_features(passages: Sequence[str]) -> Features:
    encoded = [f" {words} ".encode() for words in passages]
    lengths = np.array([len(each) for each in encoded], dtype=np.int64)
    size = int(lengths.sum())
    data = np.frombuffer(b"".join(encoded) + bytes(_ORDERS[-1]), dtype=np.uint8).astype(np.uint32)
    bytes_left = (np.repeat(np.cumsum(lengths), lengths) - np.arange(size)).astype(np.int32)
    slots = np.empty((len(_ORDERS), size), dtype=np.uint32)
    rolling = np.ones(size, dtype=np.uint32)
    for order in range(1, _ORDERS[-1] + 1):
        rolling ^= data[order - 1 : order - 1 + size]
        rolling *= _MIXER
        if order in _ORDERS:
            # N-grams that run into the next passage all fall in slot 0.
            slots[_ORDERS.index(order)] = (rolling >> np.uint32(32 - HASH_BITS)) * (bytes_left >= order)
    return Features(slots, lengths, 1 / np.sqrt(len(_ORDERS) * np.maximum(lengths, _SHORTEST)))


def screen(passages: Sequence[str], weights: NDArray[np.float32], deadline: Deadline) -> list[float]:
    """A logit for each passage."""
    logits: list[float] = []
    for start in range(0, len(passages), _BATCH):
        deadline.check()
        logits += hash_features(passages[start : start + _BATCH]).logits(weights).tolist()
    return logits
