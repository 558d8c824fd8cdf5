"""Rebuilds the model: `python -m training.personal`."""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from handrail.scan.personal.features import LEVELS, NETWORK_FILE, TRAITS, Lexicon
from handrail.scan.personal.names import WEIGHTS
from handrail.scan.personal.words import split
from training.personal import lexicon
from training.personal.examples import Examples
from training.personal.network import Network, export

_SEED = 5
_BATCH_WORDS = 1024
_LONGEST = 120  # words

Batch = NDArray[np.int32]  # texts x words x features, with the label as the last feature


def make_batches(count: int, words_known: Lexicon) -> list[Batch]:
    """Texts of one length share a batch, so nothing is padded."""
    examples, by_length = Examples(_SEED), defaultdict(list)
    for _ in range(count):
        text, labels = examples.make()
        if words := list(split(text))[:_LONGEST]:
            rows = np.column_stack([words_known.features(words), [labels[word[0]] for word in words]])
            by_length[len(words)].append(rows.astype(np.int32))
    return [
        batch
        for length, texts in by_length.items()
        for batch in np.array_split(np.stack(texts), 1 + len(texts) // min(96, _BATCH_WORDS // length))
    ]


def forgetful(batch: Batch, random: np.random.Generator) -> Batch:
    """The lists hold nearly every training name but not every real one, so they are hidden at times."""
    batch = batch.copy()
    roll, is_personal = random.random(batch.shape[:2]), batch[..., -1] > 0
    for at, trait in enumerate(TRAITS):
        if trait in ("given", "family", "place", "place_part"):
            batch[..., 1 + at][is_personal & (roll < 0.25)] = 2 + at * LEVELS
    batch[..., 0][roll > 0.93] = 0
    return batch


def fit(network: Network, batches: list[Batch], epochs: int) -> None:
    random = np.random.default_rng(_SEED)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, epochs * len(batches), pct_start=0.08)
    for epoch in range(epochs):
        losses = []
        for at in random.permutation(len(batches)):
            batch = torch.from_numpy(forgetful(batches[at], random))
            logits = network(batch[..., :-1]).flatten(0, 1)
            loss = torch.nn.functional.cross_entropy(
                logits, batch[..., -1].flatten().long(), label_smoothing=0.005
            )
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        print(
            f"epoch {epoch + 1}: loss {np.mean(losses):.4f}, {time.process_time():.0f} s of CPU", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=400_000)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    torch.manual_seed(_SEED)
    network = Network(lexicon.build(options.out))
    batches = make_batches(options.texts, Lexicon(options.out))
    print(
        f"{sum(batch[..., 0].size for batch in batches)} words, {time.process_time():.0f} s of CPU",
        flush=True,
    )
    fit(network, batches, options.epochs)
    export(network, batches[0].shape[2] - 1, options.out / NETWORK_FILE)


if __name__ == "__main__":
    main()
