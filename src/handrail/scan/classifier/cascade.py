"""Joins the two stages: the screen rates every passage, and the reader judges the suspicious ones."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
_PHRASE = re.compile(
    r"[a-z] [a-z]+ [a-z]|[^ -~]"
)  # three words in a row, or a script that may have no spaces
_ENOUGH_ROWS = 16
_NUMBER = re.compile(r"[0-9][0-9a-f-]*")


class Fields:
    """The passages that are no sentence, and that each row of a table repeats with other numbers."""

    def __init__(self) -> None:
        self._cleared: Counter[str] = Counter()
        self._doubted: set[str] = set()

    def note(self, words: str, logit: float) -> None:
        if (shape := _shape(words)) and logit > 0:
            self._doubted.add(shape)
        elif shape:
            self._cleared[shape] += 1

    def is_settled(self, words: str) -> bool:
        shape = _shape(words)
        return self._cleared[shape] >= _ENOUGH_ROWS and shape not in self._doubted


def _shape(words: str) -> str:
    return "" if _PHRASE.search(words) else _NUMBER.sub("0", words)


def choose_windows(
    passages: Sequence[Passage],
    suspicion: Sequence[float],
    gate: float,
    is_settled: Callable[[str], bool] = lambda _: False,
) -> Iterator[range]:
    """Windows over all passages above the gate. There is no cap, which decoys could fill."""
    covered: set[int] = set()
    count = 0
    for anchor in sorted(range(len(passages)), key=suspicion.__getitem__, reverse=True):
        if count >= ALWAYS_READ and suspicion[anchor] <= gate:
            return
        if anchor not in covered and not is_settled(passages[anchor].words):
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
        fields = Fields()
        for window in choose_windows(passages, suspicion, self._calibration.gate, fields.is_settled):
            deadline.check()
            for index, logit in zip(window, read(tuple(words[window.start : window.stop])), strict=True):
                blended = (1 - SCREEN_SHARE) * logit + SCREEN_SHARE * suspicion[index]
                logits[index] = max(logits[index], blended)
                fields.note(words[index], blended)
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
