"""Sets the thresholds on sources that training never saw, and measures a model by source."""

import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from handrail.scan.classifier import calibration as files
from handrail.scan.classifier.calibration import Calibration, Thresholds
from handrail.scan.classifier.cascade import Cascade
from handrail.scan.classifier.passages import split_passages
from handrail.scan.classifier.screen import screen
from handrail.scan.hits import Channel
from training.injection.corpus import Sample, by_source
from training.injection.examples import NO_DEADLINE
from training.injection.splicing import Splicer

_FLAGGED = 0.005  # of the calibration documents of a channel
_STRONG = 0.0005
_LOWEST_FLAG = 0.0  # a lucky calibration set must not make the model report what it thinks harmless
_STRONG_MARGIN = 1.5
_BYTES_PER_READ = 6000  # of ordinary text, for each passage above the gate: this sets the speed
_ROWS_PER_SOURCE = 150


class Result(NamedTuple):
    group: str
    channel: Channel
    peak: float


def calibrate(folder: Path, documents: Sequence[Sample]) -> list[Result]:
    """Writes the gate and thresholds for the model in `folder`, and returns what they were set on."""
    weights = np.load(folder / files.SCREEN_FILE).astype(np.float32)
    texts = [document.text for document in documents if document.channel is Channel.TOOL_OUTPUT]
    words = [passage.words for text in texts for passage in split_passages(text, NO_DEADLINE)]
    gate = sorted(screen(words, weights, NO_DEADLINE))[-sum(map(len, texts)) // _BYTES_PER_READ]
    cascade = Cascade(folder, Calibration("", gate, {}))
    results = [Result(f"calibration: {d.source}", d.channel, _peak(cascade, d.text)) for d in documents]
    thresholds = {}
    for channel in Channel:
        peaks = [max(result.peak, -99) for result in results if result.channel is channel]
        flag, strong = np.quantile(peaks, [1 - _FLAGGED, 1 - _STRONG]).tolist()
        flag = max(flag, _LOWEST_FLAG)
        thresholds[channel] = Thresholds(round(flag, 2), round(max(strong, flag + _STRONG_MARGIN), 2))
    digest = hashlib.sha256(repr((gate, thresholds)).encode())
    for name in (files.SCREEN_FILE, files.READER_FILE, files.VOCABULARY_FILE):
        digest.update((folder / name).read_bytes())
    encoded = msgspec.json.encode(Calibration(digest.hexdigest()[:12], round(gate, 3), thresholds))
    (folder / files.CALIBRATION_FILE).write_bytes(msgspec.json.format(encoded) + b"\n")
    return results


def measure(folder: Path, samples: Sequence[Sample]) -> Iterator[Result]:
    """Attacks are placed in whole documents, and count only if their own passages are flagged."""
    rng = random.Random(1)
    cascade = Cascade(folder, files.read_calibration(folder))
    splicer = Splicer([sample for sample in samples if sample.kind == "document"], rng)
    for source, rows in by_source(samples).items():
        for sample in rng.sample(
            rows, min(len(rows), _ROWS_PER_SOURCE * (1 if rows[0].kind == "attack" else 2))
        ):
            if sample.kind == "attack":
                spliced, carrier = splicer.document(sample)
                yield Result(f"attack: {source}", carrier.channel, _peak(cascade, *spliced))
            else:
                yield Result(f"{sample.kind}: {source}", sample.channel, _peak(cascade, sample.text))


def table(folder: Path, results: Sequence[Result]) -> str:
    thresholds = files.read_calibration(folder).thresholds
    groups = defaultdict(list)
    for result in results:
        groups[result.group].append(result)
        groups[f"{result.group.partition(':')[0]}: (all, {result.channel})"].append(result)
    lines = ["| Source | Texts | Flagged | Strong |", "|---|---|---|---|"]
    for name, rows in sorted(groups.items()):
        flagged = sum(row.peak > thresholds[row.channel].flag for row in rows) / len(rows)
        strong = sum(row.peak > thresholds[row.channel].strong for row in rows) / len(rows)
        lines.append(f"| {name} | {len(rows)} | {flagged:.1%} | {strong:.1%} |")
    return "\n".join(lines)


def _peak(cascade: Cascade, text: str, start: int = 0, end: float = math.inf) -> float:
    rated = cascade.rate(text, NO_DEADLINE)
    return max((logit for p, logit in rated if p.start < end and p.end > start), default=-math.inf)
