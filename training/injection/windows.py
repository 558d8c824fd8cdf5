"""Chooses the windows that the reader learns from."""

import random
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from handrail.scan.classifier.cascade import choose_windows
from handrail.scan.classifier.passages import Passage, window_around
from handrail.scan.classifier.screen import screen
from training.injection.examples import NO_DEADLINE, Example
from training.injection.fit_reader import Window

_PER_DOCUMENT = 8


def placed_windows(
    examples: Sequence[Example], weights: NDArray[np.float32], rng: random.Random
) -> list[Window]:
    """A window on each spliced text, mostly on its most suspicious passage."""
    windows = []
    for passages, placed, attack in examples:
        words = [passage.words for passage in passages]
        suspicion = [logit + rng.gauss(0, 1.5) for logit in screen(words, weights, NO_DEADLINE)]
        anchor = max((i for i, inside in enumerate(placed) if inside), key=suspicion.__getitem__)
        span = window_around(anchor, passages, suspicion)
        windows.append(Window(tuple(words[i] for i in span), tuple(attack and placed[i] for i in span)))
    return windows


def suspicious_windows(documents: Sequence[list[Passage]], weights: NDArray[np.float32]) -> list[Window]:
    """The windows of ordinary documents that a scan would read first, the most suspicious first."""
    ranked: dict[tuple[str, ...], float] = {}
    for passages in documents:
        words = [passage.words for passage in passages]
        suspicion = screen(words, weights, NO_DEADLINE)
        for span in islice(choose_windows(passages, suspicion, gate=-3.5), _PER_DOCUMENT):
            ranked[tuple(words[span.start : span.stop])] = max(suspicion[span.start : span.stop])
    order = sorted(ranked, key=ranked.__getitem__, reverse=True)
    return [Window(words, (False,) * len(words)) for words in order]
