"""Runs a DeBERTa v3 classifier from its safetensors file, for models that come with no ONNX export."""

import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handrail.hub.choices import ModelError

Floats = NDArray[np.floating[Any]]

_V3 = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "hidden_act": "gelu",
}
_NUMBER_TYPES = {"F32": "<f4", "F16": "<f2", "I64": "<i8"}
_ERF_SERIES = (
    1.061405429,
    -1.453152027,
    1.421413741,
    -0.284496736,
    0.254829592,
)  # Abramowitz and Stegun 7.1.26


class Deberta:
    def __init__(self, config: dict[str, Any], file: str) -> None:
        differs = any(config.get(key) != value for key, value in _V3.items())
        both_ways = all(kind in config.get("pos_att_type", ()) for kind in ("c2p", "p2c"))
        if differs or not both_ways or config.get("conv_kernel_size") or config.get("type_vocab_size"):
            raise ModelError("it has no ONNX file, and only DeBERTa v3 can run without one")
        self._weights = _tensors(file)
        self._heads: int = config["num_attention_heads"]
        self._epsilon: float = config["layer_norm_eps"]
        self._buckets: int = config["position_buckets"]
        limit = config.get("max_relative_positions", -1)
        self._farthest: int = limit if limit > 0 else config["max_position_embeddings"]
        self._layers = [f"deberta.encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
        distances = self._norm("deberta.encoder", self._weights["deberta.encoder.rel_embeddings.weight"])
        self._distances = {
            (layer, role): self._project(layer, role, distances)
            for layer in self._layers
            for role in ("query", "key")
        }

    def __call__(self, ids: list[int]) -> Floats:
        words = self._weights["deberta.embeddings.word_embeddings.weight"][ids].astype(np.float32)
        state = self._norm("deberta.embeddings", words)
        buckets = self._bucket_table(len(ids))
        for layer in self._layers:
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(layer, state, buckets))
            state = self._norm(f"{layer}.attention.output", state + attended)
            wide = _gelu(self._linear(f"{layer}.intermediate.dense", state))
            state = self._norm(f"{layer}.output", state + self._linear(f"{layer}.output.dense", wide))
        return self._linear("classifier", _gelu(self._linear("pooler.dense", state[0])))

    def _bucket_table(self, length: int) -> NDArray[np.intp]:
        """For each pair of tokens, the row of their distance: exact when near, logarithmic when far."""
        distance = np.subtract.outer(np.arange(length), np.arange(length))
        near = self._buckets // 2
        scaled = np.log(np.maximum(abs(distance), near) / near) / math.log((self._farthest - 1) / near)
        bucket = np.where(
            abs(distance) <= near, distance, np.sign(distance) * (np.ceil(scaled * (near - 1)) + near)
        )
        table: NDArray[np.intp] = np.clip(bucket + self._buckets, 0, 2 * self._buckets - 1).astype(np.intp)
        return table

    def _attend(self, layer: str, state: Floats, buckets: NDArray[np.intp]) -> Floats:
        """A token's attention to another depends on both their contents, and on each with their distance."""
        query, key, value = (self._project(layer, role, state) for role in ("query", "key", "value"))
        tokens = np.arange(len(state))
        scores = query @ key.swapaxes(1, 2)
        scores += (query @ self._distances[layer, "key"].swapaxes(1, 2))[:, tokens[:, None], buckets]
        scores += (key @ self._distances[layer, "query"].swapaxes(1, 2))[:, tokens[None, :], buckets]
        weights = np.exp((scores - scores.max(-1, keepdims=True)) / math.sqrt(3 * query.shape[-1]))
        mixed: Floats = (weights / weights.sum(-1, keepdims=True)) @ value
        return mixed.swapaxes(0, 1).reshape(len(state), -1)

    def _project(self, layer: str, role: str, rows: Floats) -> Floats:
        """Shaped (head, row, feature)."""
        projected = self._linear(f"{layer}.attention.self.{role}_proj", rows)
        return projected.reshape(len(rows), self._heads, -1).swapaxes(0, 1)

    def _linear(self, name: str, rows: Floats) -> Floats:
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, rows: Floats) -> Floats:
        rows = rows.astype(np.float32, copy=False)
        scaled: Floats = (rows - rows.mean(-1, keepdims=True)) / np.sqrt(
            rows.var(-1, keepdims=True) + self._epsilon
        )
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(rows: Floats) -> Floats:
    step = 1 / (1 + 0.3275911 / math.sqrt(2) * abs(rows))
    series = np.zeros_like(rows)
    for coefficient in _ERF_SERIES:
        series = (series + coefficient) * step
    result: Floats = (rows + abs(rows) * (1 - series * np.exp(-rows * rows / 2))) / 2
    return result


def _tensors(file: str) -> dict[str, Floats]:
    """Mapped, not read: most of such a file is a vocabulary of which a text uses little."""
    content = np.asarray(np.memmap(file, np.uint8, "r"))
    end = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8 : min(end, 2**24)].tobytes())
    header.pop("__metadata__", None)
    return {
        name: content[end:][slice(*entry["data_offsets"])]
        .view(_NUMBER_TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
    }
