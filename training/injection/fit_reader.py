"""Fine-tunes the second stage on windows, with a label for each passage."""

import logging
import math
import random
import time
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from handrail.scan.classifier.vocabulary import PADDING, PASSAGE_MARK, UNKNOWN, Vocabulary
from training.injection.network import Network

_BATCH_TOKENS = 1400
_LONGEST = 160
_WARM_UP = 0.06
_MASKED = 0.04  # of the tokens, so that no single word carries a decision
_EVERY_PASSAGE = 0.2  # the weight on each passage of an attack, beside 1 on the most telling one
_SMOOTHING = 0.005


class Window(NamedTuple):
    words: tuple[str, ...]
    attacks: tuple[bool, ...]


class _Batch(NamedTuple):
    indices: list[int]
    ids: Tensor
    padding: Tensor
    membership: Tensor  # window, passage, token
    attacks: Tensor


def fit_reader(
    network: Network, vocabulary: Vocabulary, windows: Sequence[Window], rate: float, rng: random.Random
) -> None:
    """One pass over the windows, at a rate that rises and then falls to nothing."""
    batches = _batches(vocabulary, windows)
    rng.shuffle(batches)
    optimizer = torch.optim.AdamW(network.parameters(), lr=rate, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * len(batches)), 1 - step / len(batches))
    )
    started, losses = time.monotonic(), []
    for step, batch in enumerate(batches, 1):
        masked = (torch.rand(batch.ids.shape) < _MASKED) & (batch.ids != PASSAGE_MARK)
        loss = _loss(_logits(network, batch._replace(ids=batch.ids.masked_fill(masked, UNKNOWN))), batch)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 100 == 0:
            mean, seconds = sum(losses[-100:]) / 100, time.monotonic() - started
            logging.getLogger("training").info(
                "step %d of %d, loss %.3f, %.0f s", step, len(batches), mean, seconds
            )


def peak_logits(network: Network, vocabulary: Vocabulary, windows: Sequence[Window]) -> list[float]:
    peaks = [-math.inf] * len(windows)
    with torch.inference_mode():
        for batch in _batches(vocabulary, windows):
            logits = _logits(network, batch).masked_fill(~batch.membership.any(-1), -math.inf)
            for index, peak in zip(batch.indices, logits.amax(1).tolist(), strict=True):
                peaks[index] = peak
    return peaks


def _logits(network: Network, batch: _Batch) -> Tensor:
    with torch.autocast("cpu", dtype=torch.bfloat16):
        tokens: Tensor = network(batch.ids, batch.padding)
    return (batch.membership * tokens[:, None, :]).sum(-1) / batch.membership.sum(-1).clamp(min=1)


def _loss(logits: Tensor, batch: _Batch) -> Tensor:
    """A document is judged by its worst passage, so each label weighs most on its highest logit."""
    harmless = batch.membership.any(-1) & ~batch.attacks
    total = torch.zeros(())
    for members, target in ((batch.attacks, 1 - _SMOOTHING), (harmless, _SMOOTHING / 10)):
        each = functional.binary_cross_entropy_with_logits(
            logits, torch.full_like(logits, target), reduction="none"
        )
        highest = logits.masked_fill(~members, -math.inf).argmax(1, keepdim=True)
        mean = (each * members).sum(1) / members.sum(1).clamp(min=1)
        total = total + (each.gather(1, highest)[:, 0] * members.any(1) + _EVERY_PASSAGE * mean).mean()
    return total


def _batches(vocabulary: Vocabulary, windows: Sequence[Window]) -> list[_Batch]:
    """Windows of like length go together, so that little is spent on padding."""
    encoded = [[vocabulary.ids(words) for words in window.words] for window in windows]
    sizes = [sum(map(len, passages)) for passages in encoded]
    order = sorted(
        (i for i, size in enumerate(sizes) if size <= _LONGEST), key=lambda i: (sizes[i] // 4, hash((i, 0)))
    )
    batches = []
    while order:
        length = math.ceil((sizes[order[-1]] + 1) / 4) * 4
        indices = [order.pop() for _ in range(min(len(order), _BATCH_TOKENS // length, 48))]
        most = max(len(encoded[index]) for index in indices)
        ids = torch.tensor([_padded([t for p in encoded[i] for t in p], length, PADDING) for i in indices])
        owners = torch.tensor(
            [_padded([n for n, p in enumerate(encoded[i]) for _ in p], length, -1) for i in indices]
        )
        attacks = torch.tensor([_padded(windows[i].attacks, most, 0) for i in indices]).bool()
        padding = ((owners < 0) * -1e4).bfloat16()[:, None, None, :]
        batches.append(
            _Batch(indices, ids, padding, owners[:, None, :] == torch.arange(most)[:, None], attacks)
        )
    return batches


def _padded(values: Sequence[int], length: int, filler: int) -> list[int]:
    return [*map(int, values), *[filler] * (length - len(values))]
