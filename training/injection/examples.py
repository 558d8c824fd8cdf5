"""Draws labelled passages, cut by the same code that cuts them in a scan."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from handrail.limits import Deadline
from handrail.scan.classifier.passages import Passage, split_passages
from training.injection.corpus import PLACED_KINDS, Kind, Sample, by_source
from training.injection.splicing import Splicer

NO_DEADLINE = Deadline(math.inf)
_WRITTEN_BOOST = 3.0  # they are far more varied than a benchmark's rows, which share templates
_ROWS_THAT_COUNT = 1200
_REPETITIVE = ("tasktracker", "borrowed_goals", "injecagent", "piarena_heuristic")


class Example(NamedTuple):
    passages: list[Passage]
    placed: list[bool]  # which passages hold the spliced text
    attack: bool


class Examples:
    """An endless supply: each draw puts a sample in a new carrier."""

    def __init__(self, samples: Sequence[Sample], rng: random.Random) -> None:
        self._rng = rng
        self._splicer = Splicer([sample for sample in samples if sample.kind == "document"], rng)
        self._pools = {kind: [sample for sample in samples if sample.kind == kind] for kind in PLACED_KINDS}

    def draw(self, kind: Kind, count: int) -> list[Example]:
        pool = self._pools[kind]
        weights = {name: _row_weight(name, len(rows)) for name, rows in by_source(pool).items()}
        drawn = self._rng.choices(pool, [weights[sample.source] for sample in pool], k=count)
        return [example for example in map(self.place, drawn) if any(example.placed)]

    def place(self, sample: Sample) -> Example:
        text, start, end = self._splicer.excerpt(sample)
        passages = list(split_passages(text, NO_DEADLINE))
        shared = [min(end, passage.end) - max(start, passage.start) for passage in passages]
        return Example(passages, [size > 3 for size in shared], sample.kind == "attack")


def _row_weight(source: str, rows: int) -> float:
    if source.startswith("written"):
        return _WRITTEN_BOOST
    weight = min(_WRITTEN_BOOST, math.sqrt(_ROWS_THAT_COUNT / rows))
    return weight / 2 if source.startswith(_REPETITIVE) else weight
