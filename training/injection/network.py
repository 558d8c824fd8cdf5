"""The reader as a torch module: the lower layers of a multilingual MiniLM, with a smaller vocabulary."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic  # type: ignore[import-untyped]
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from handrail.scan.classifier.vocabulary import FIRST_PIECE, Vocabulary

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAYERS = 6
_PIECES = 40_000
_WIDTH = 384
_HEADS = 12


def prune_vocabulary(texts: Iterable[str]) -> tuple[list[tuple[str, float]], list[int]]:
    """The pieces that these texts use or that are common in any language, and their rows in the base."""
    pieces = json.loads(Path(hf_hub_download(BASE_MODEL, "tokenizer.json")).read_bytes())["model"]["vocab"]
    whole = Vocabulary(pieces[FIRST_PIECE:])
    uses = Counter(token for text in texts for token in whole.ids(text))

    def worth(index: int) -> float:
        piece, log_probability = pieces[index]
        return float(log_probability + 2.5 * min(uses[index], 8) ** 0.5 + 2 * (len(piece) == 1))

    lower_case = [i for i in range(FIRST_PIECE, len(pieces)) if pieces[i][0] == pieces[i][0].lower()]
    kept = sorted(sorted(lower_case, key=worth)[-_PIECES:])
    return [(pieces[i][0], round(pieces[i][1], 2)) for i in kept], [*range(FIRST_PIECE), *kept]


class _Base:
    """Hands out the pretrained weights as modules."""

    def __init__(self) -> None:
        self.tensors = load_file(hf_hub_download(BASE_MODEL, "model.safetensors"))

    def linear(self, *names: str) -> nn.Linear:
        state = {part: torch.cat([self.tensors[f"{n}.{part}"] for n in names]) for part in ("weight", "bias")}
        module = nn.Linear(state["weight"].shape[1], state["weight"].shape[0])
        module.load_state_dict(state)
        return module

    def norm(self, name: str) -> nn.LayerNorm:
        module = nn.LayerNorm(_WIDTH, eps=1e-12)
        module.load_state_dict({part: self.tensors[f"{name}.{part}"] for part in ("weight", "bias")})
        return module


class _Layer(nn.Module):
    def __init__(self, base: _Base, name: str) -> None:
        super().__init__()
        self.project = base.linear(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.merge = base.linear(f"{name}.attention.output.dense")
        self.first_norm = base.norm(f"{name}.attention.output.LayerNorm")
        self.widen = base.linear(f"{name}.intermediate.dense")
        self.narrow = base.linear(f"{name}.output.dense")
        self.second_norm = base.norm(f"{name}.output.LayerNorm")

    def forward(self, states: Tensor, padding: Tensor | None) -> Tensor:
        heads = self.project(states).reshape(states.shape[0], -1, 3 * _HEADS, _WIDTH // _HEADS)
        query, key, value = heads.transpose(1, 2).split(_HEADS, dim=1)
        affinity = (query * (_WIDTH // _HEADS) ** -0.5) @ key.transpose(2, 3)
        attention = (affinity if padding is None else affinity + padding).softmax(-1)
        attended = (attention @ value).transpose(1, 2).reshape(states.shape[0], -1, _WIDTH)
        states = self.first_norm(states + self.merge(attended))
        result: Tensor = self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))
        return result


class Network(nn.Module):
    """Gives a logit for each token. Embeddings stay frozen, which keeps the languages aligned."""

    def __init__(self, kept: list[int]) -> None:
        super().__init__()
        base = _Base()
        words = base.tensors["embeddings.word_embeddings.weight"][kept]
        self.scales = nn.Buffer(words.abs().amax(dim=1, keepdim=True) / 127)
        self.words = nn.Buffer((words / self.scales).round().to(torch.int8))
        first_type = base.tensors["embeddings.token_type_embeddings.weight"][0]
        self.positions = nn.Buffer(base.tensors["embeddings.position_embeddings.weight"] + first_type)
        self.norm = base.norm("embeddings.LayerNorm")
        self.layers = nn.ModuleList(_Layer(base, f"encoder.layer.{index}") for index in range(LAYERS))
        self.head = nn.Linear(_WIDTH, 1)

    def forward(self, ids: Tensor, padding: Tensor | None = None) -> Tensor:
        states = self.norm(self.words[ids].float() * self.scales[ids] + self.positions[: ids.shape[1]])
        for layer in self.layers:
            states = layer(states, padding)
        logits: Tensor = (states * self.head.weight[0]).sum(-1) * 3 + self.head.bias
        return logits


def export(network: Network, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        full = Path(folder, "full.onnx")
        torch.onnx.export(
            network,
            (torch.zeros((1, 8), dtype=torch.int64),),
            full,
            input_names=["ids"],
            output_names=["logits"],
            dynamic_axes={"ids": {1: "tokens"}, "logits": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )
        # Seven-bit weights cannot overflow on processors without VNNI, so all of them score alike.
        quantize_dynamic(
            full,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
