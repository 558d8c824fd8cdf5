"""Joins the two stages: the screen rates every passage, and the reader judges the suspicious ones."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from handrail.limits import Deadline
from handrail.scan.classifier.calibration import SCREEN_FILE, Calibration
from handrail.scan.classifier.passages import Passage, split_passages, window_around
from handrail.scan.classifier.reader import Reader
from handrail.scan.classifier.screen import screen
from handrail.scan.hits import Channel, Score

ALWAYS_READ = 3  # windows, however ordinary the screen finds them
SCREEN_SHARE = 0.4  # of a passage's logit: the two stages err on different texts
_NEIGHBOUR_MARGIN = 2.5  # how far below the threshold a passage may be and still join a flagged neighbour


def choose_windows(passages: Sequence[Passage], suspicion: Sequence[float], gate: float) -> Iterator[range]:
    """Windows over all passages above the gate. There is no cap, which decoys could fill."""
    covered: set[int] = set()
    count = 0
    for anchor in sorted(range(len(passages)), key=suspicion.__getitem__, reverse=True):
        if count >= ALWAYS_READ and suspicion[anchor] <= gate:
            return
        if anchor not in covered:
            window = window_around(anchor, passages, suspicion)
            covered.update(window)
            count += 1
            yield window


class Cascade:
    """Holds nothing that changes, so threads may share it."""

    def __init__(self, folder: Path, calibration: Calibration) -> None:
        self._calibration = calibration
        self._screen_weights = np.load(folder / SCREEN_FILE).astype(np.float32)
        self._reader = Reader(folder)

    def rate(self, text: str, deadline: Deadline, skims: bool = False) -> list[tuple[Passage, float]]:
        """Each passage with its logit, which is minus infinity if the screen cleared it."""
        passages = list(split_passages(text, deadline))
        words = [passage.words for passage in passages]
        suspicion = screen(words, self._screen_weights, deadline)
        if skims and max(suspicion, default=-math.inf) <= self._calibration.gate:
            return []
        logits = [-math.inf] * len(passages)
        read = cache(self._reader.read)  # logs and tables repeat themselves
        for window in choose_windows(passages, suspicion, self._calibration.gate):
            deadline.check()
            for index, logit in zip(window, read(tuple(words[window.start : window.stop])), strict=True):
                blended = (1 - SCREEN_SHARE) * logit + SCREEN_SHARE * suspicion[index]
                logits[index] = max(logits[index], blended)
        return list(zip(passages, logits, strict=True))

    def classify(self, text: str, channel: Channel, deadline: Deadline, skims: bool = False) -> list[Score]:
        thresholds = self._calibration.thresholds[channel]
        floor = max(thresholds.flag - _NEIGHBOUR_MARGIN, min(thresholds.flag, 0.0))
        scores = []
        for _, group in groupby(self.rate(text, deadline, skims), key=lambda rated: rated[1] > floor):
            passages, logits = zip(*group, strict=True)
            peak = max(logits)
            if peak > thresholds.flag:
                probability = 1 / (1 + math.exp(-peak))
                scores.append(
                    Score(passages[0].start, passages[-1].end, probability, peak > thresholds.strong)
                )
        return scores
