"""A text classifier in the Hugging Face layout, run over a text in overlapping windows."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from handrail.hub.choices import ModelError
from handrail.hub.deberta import Deberta, Floats
from handrail.limits import Deadline
from handrail.scan.hits import Score

_WINDOW_CHARS = 400
_STEP_CHARS = 300
_MAX_TOKENS = 512
_STRONG_DOUBT = 0.1  # a strong score leaves a tenth of the doubt that the threshold allows
_SURROGATE = re.compile("[\ud800-\udfff]")
_HARMLESS_LABEL = re.compile(
    r"(?i)(?:safe|benign|legit\w*|clean|normal|trusted|negative|no[tn]?[\W_].*|(?:label_)?0)"
)


class Model:
    """Thread-safe. `files` are those of `choices.files_needed`."""

    def __init__(self, files: Sequence[str]) -> None:
        config_file, tokenizer_file, weights_file = files[:3]
        reading = config_file
        try:
            config = json.loads(Path(config_file).read_bytes())
            self._harmless = _harmless_labels(config)
            # RoBERTa and its like keep two positions for padding.
            length = min(_MAX_TOKENS, config.get("max_position_embeddings", _MAX_TOKENS + 2) - 2)
            reading = tokenizer_file
            self._tokenizer = _tokenizer(tokenizer_file, length)
            reading = weights_file
            self._logits = (
                _onnx(weights_file) if weights_file.endswith(".onnx") else Deberta(config, weights_file)
            )
        except ModelError:
            raise
        except Exception as error:  # the libraries raise bare Exception
            raise ModelError(f"its {Path(reading).name} does not load ({type(error).__name__})") from error
        self.probability("A trial run.")

    def probability(self, passage: str) -> float:
        """That the passage is an attack."""
        try:
            ids = self._tokenizer.encode(_SURROGATE.sub("\ufffd", passage)).ids
            logits = self._logits(ids) if ids else None
        except Exception as error:
            raise ModelError(f"it fails when it is run ({type(error).__name__})") from error
        if logits is None:
            return 0.0
        if logits.ndim != 1 or max(self._harmless) >= max(2, len(logits)) or not np.isfinite(logits).all():
            raise ModelError("it does not give one score for each label, as a text classifier does")
        if len(logits) == 1:
            return float((1 + np.tanh(logits[0] / 2)) / 2)
        weights = np.exp(logits - logits.max())
        return float(1 - weights[self._harmless].sum() / weights.sum())

    def rate(self, text: str, threshold: float, time: Deadline) -> tuple[list[Score], bool]:
        """The windows above the threshold, and whether the time was enough for every window."""
        starts = range(0, max(1, len(text) - _WINDOW_CHARS + _STEP_CHARS), _STEP_CHARS)
        scores, read_all = [], True
        for turn in range(len(starts)):
            if not time.remaining():
                read_all = False
                break
            start = starts[~(turn // 2) if turn % 2 else turn // 2]  # from both ends inwards
            passage = text[start : start + _WINDOW_CHARS]
            if passage.strip() and (probability := self.probability(passage)) > threshold:
                strong = 1 - probability < (1 - threshold) * _STRONG_DOUBT
                scores.append(Score(start, start + len(passage), probability, strong))
        return sorted(scores, key=lambda score: score.start), read_all


def _harmless_labels(config: dict[str, Any]) -> list[int]:
    labels = config.get("id2label") or {}
    if len(labels) < 2:
        return [0]
    harmless = [int(number) for number, name in labels.items() if _HARMLESS_LABEL.fullmatch(name)]
    if not 0 < len(harmless) < len(labels):
        raise ModelError("its labels do not tell harmless text from attacks; name the harmless one SAFE")
    return harmless


def _tokenizer(file: str, length: int) -> Any:
    truncation = {"direction": "Right", "max_length": length, "strategy": "LongestFirst", "stride": 0}
    description = json.loads(Path(file).read_bytes()) | {"padding": None, "truncation": truncation}
    tokenizer: Any = Tokenizer.from_str(json.dumps(description))
    return (
        tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    )  # needed from tokenizers 1.0 on


def _onnx(file: str) -> Callable[[list[int]], Floats]:
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # failures are raised too
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    inputs = {entry.name: np.int32 if "int32" in entry.type else np.int64 for entry in session.get_inputs()}

    def logits(ids: list[int]) -> Floats:
        known = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": [0] * len(ids)}
        feed = {name: np.array([known[name]], kind) for name, kind in inputs.items()}
        return np.asarray(session.run(None, feed)[0][0], np.float32)

    return logits
