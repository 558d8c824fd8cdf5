"""The second stage: a small transformer that rates each passage of a window in its context."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path

import msgspec
import numpy as np
import onnxruntime  # type: ignore[import-untyped]

from handrail.scan.classifier.calibration import READER_FILE, VOCABULARY_FILE
from handrail.scan.classifier.vocabulary import Vocabulary


class Reader:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # idle pool threads would spin while the agent works
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / READER_FILE), options, providers=["CPUExecutionProvider"]
        )
        pieces = msgspec.json.decode((folder / VOCABULARY_FILE).read_bytes(), type=list[tuple[str, float]])
        self._vocabulary = Vocabulary(pieces)

    def read(self, window: Sequence[str]) -> list[float]:
        """A logit for each passage. Windows run alone: in a batch, int8 scaling would couple them."""
        ids = [self._vocabulary.ids(words) for words in window]
        (logits,) = self._session.run(None, {"ids": np.array([list(chain(*ids))], dtype=np.int64)})
        bounds = pairwise(accumulate(map(len, ids), initial=0))
        return [float(logits[0, start:end].mean()) for start, end in bounds]
