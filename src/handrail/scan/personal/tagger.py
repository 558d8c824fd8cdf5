"""Names, addresses and places, by a small recurrent network."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]

from handrail.limits import Deadline
from handrail.scan.personal.features import NETWORK_FILE, Lexicon
from handrail.scan.personal.spans import Rated
from handrail.scan.personal.words import Word

_WINDOW = 256  # words
_MARGIN = 24  # words at a window's edge, which its neighbour rates with more context


class Tagger:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / NETWORK_FILE), options, providers=["CPUExecutionProvider"]
        )
        self._lexicon = Lexicon(folder)

    def rate(self, words: Iterator[Word], deadline: Deadline | None) -> Iterator[Rated]:
        """Each word, with the probability of each kind."""
        window, done = list(islice(words, _WINDOW)), 0
        while window:
            if deadline:
                deadline.check()
            features = np.ascontiguousarray(self._lexicon.features(window)[None])
            (chances,) = self._session.run(None, {"features": features})
            following = list(islice(words, _WINDOW - 2 * _MARGIN))
            end = len(window) - _MARGIN * bool(following)
            yield from zip(window[done:end], chances[0, done:end].tolist(), strict=True)
            window, done = following and window[-2 * _MARGIN :] + following, _MARGIN
