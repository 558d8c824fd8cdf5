"""Trains, measures and calibrates the classifier, and writes its weights."""

import argparse
import logging
import random
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch

from handrail.scan.classifier import calibration as files
from handrail.scan.classifier.passages import split_passages
from handrail.scan.classifier.vocabulary import Vocabulary
from training.injection.corpus import Sample, load_corpus
from training.injection.evaluation import calibrate, measure, table
from training.injection.examples import NO_DEADLINE, Examples
from training.injection.fit_reader import Window, fit_reader, peak_logits
from training.injection.fit_screen import fit_screen
from training.injection.network import Network, export, prune_vocabulary
from training.injection.windows import placed_windows, suspicious_windows

_ATTACKS, _LOOKALIKES, _ORDINARY = 0.42, 0.23, 0.35  # shares of a round's windows
_MINING_POOL = 0.6  # ordinary windows that the reader rates, for each window of the round
_DOCUMENT_STRIDE = 10  # one document in so many helps to choose the vocabulary

log = logging.getLogger("training")


class Trainer:
    def __init__(self, samples: Sequence[Sample]) -> None:
        self._rng = random.Random(0)
        torch.manual_seed(0)
        texts = [s.text for i, s in enumerate(samples) if s.kind != "document" or i % _DOCUMENT_STRIDE == 0]
        self._pieces, rows = prune_vocabulary(
            p.words for text in texts for p in split_passages(text, NO_DEADLINE)
        )
        self._vocabulary = Vocabulary(self._pieces)
        self._network = Network(rows)

    def train_screen(self, samples: Sequence[Sample]) -> None:
        """Also sets the samples that the reader's next rounds draw on."""
        self._examples = Examples(samples, self._rng)
        documents = [list(split_passages(s.text, NO_DEADLINE)) for s in samples if s.kind == "document"]
        ordinary = list(dict.fromkeys(passage.words for passages in documents for passage in passages))
        self._weights = fit_screen(self._examples, ordinary, self._rng)
        self._suspicious = suspicious_windows(documents, self._weights)

    def train_reader(self, count: float, rate: float, *, mine: bool) -> None:
        placed = [
            *self._examples.draw("attack", int(count * _ATTACKS)),
            *self._examples.draw("lookalike", int(count * _LOOKALIKES)),
        ]
        half = int(count * _ORDINARY / 2)
        hard = self._mined(int(count * _MINING_POOL), half) if mine else self._suspicious[:half]
        windows = [*placed_windows(placed, self._weights, self._rng), *hard]
        windows += self._rng.choices(self._suspicious, k=half)
        log.info("training the reader on %d windows", len(windows))
        fit_reader(self._network, self._vocabulary, windows, rate, self._rng)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / files.SCREEN_FILE, self._weights.astype(np.float16))
        (folder / files.VOCABULARY_FILE).write_bytes(msgspec.json.encode(self._pieces))
        export(self._network, folder / files.READER_FILE)

    def _mined(self, pool: int, count: int) -> list[Window]:
        """The ordinary windows that the reader now gets most wrong, the worst of them twice."""
        candidates = self._suspicious[:pool]
        peaks = peak_logits(self._network, self._vocabulary, candidates)
        hardest = [candidates[index] for index in np.argsort(peaks)[::-1]]
        return hardest[: count * 3 // 4] + hardest[: count // 4]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.injection", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled .jsonl.gz files")
    parser.add_argument("work", type=Path, help="a folder for downloads, the held-out model and reports")
    parser.add_argument("--output", type=Path, default=files.WEIGHTS, help="default: the bundled weights")
    parser.add_argument("--windows", type=int, default=44_000, help="how many the reader trains on")
    parser.add_argument(
        "--last-round",
        type=int,
        default=28_000,
        help="further windows for the reader, with the test sources too",
    )
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)

    corpus = load_corpus(arguments.data, arguments.work)
    train, test, calibration = (
        [s for s in corpus if s.role == role] for role in ("train", "test", "calibration")
    )
    trainer = Trainer(train + test)
    trainer.train_screen(train)
    trainer.train_reader(arguments.windows * 5 / 11, 3e-4, mine=False)
    trainer.train_reader(arguments.windows * 6 / 11, 2e-4, mine=True)
    held_out = arguments.work / "held-out"
    trainer.save(held_out)
    results = [*calibrate(held_out, calibration), *measure(held_out, test)]
    _report(arguments.work / "held-out.md", table(held_out, results))

    trainer.train_screen(train + test)
    if arguments.last_round:
        trainer.train_reader(arguments.last_round, 1.6e-4, mine=True)
    trainer.save(arguments.output)
    _report(arguments.work / "final.md", table(arguments.output, calibrate(arguments.output, calibration)))


def _report(path: Path, figures: str) -> None:
    path.write_text(figures + "\n", encoding="utf-8")
    log.info("%s\n%s", path, figures)


if __name__ == "__main__":
    main()
