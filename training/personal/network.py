"""The network: summed word features, two bidirectional LSTM layers, and a kind for each word."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from handrail.scan.personal.features import FEATURE_IDS, KINDS

_FEATURE_SIZE = 32
_INPUT_SIZE = 96
_HIDDEN_SIZE = 64


class Network(nn.Module):
    meanings: Tensor

    def __init__(self, meanings: NDArray[np.int8]) -> None:
        super().__init__()
        self.register_buffer("meanings", torch.from_numpy(meanings))
        self.features = nn.Embedding(FEATURE_IDS, _FEATURE_SIZE)
        nn.init.normal_(self.features.weight, std=0.03)
        self.mix = nn.Linear(meanings.shape[1] + _FEATURE_SIZE, _INPUT_SIZE)
        self.dropout = nn.Dropout(0.1)
        self.reader = nn.LSTM(_INPUT_SIZE, _HIDDEN_SIZE, num_layers=2, bidirectional=True, batch_first=True)
        self.judge = nn.Linear(2 * _HIDDEN_SIZE + _INPUT_SIZE, len(KINDS))

    def forward(self, features: Tensor) -> Tensor:
        meanings = self.meanings[features[..., 0].long()].float() / 32
        summed = self.features(features[..., 1:]).sum(dim=2)
        words = self.dropout(torch.relu(self.mix(torch.cat([meanings, summed], dim=2))))
        logits: Tensor = self.judge(torch.cat([self.reader(words)[0], words], dim=2))
        return logits


def export(network: Network, width: int, path: Path) -> None:
    torch.onnx.export(
        nn.Sequential(network, nn.Softmax(dim=2)).eval(),
        (torch.zeros((1, 8, width), dtype=torch.int32),),
        path,
        input_names=["features"],
        output_names=["chances"],
        dynamic_axes={"features": {1: "words"}, "chances": {1: "words"}},
        opset_version=17,
        dynamo=False,
    )
