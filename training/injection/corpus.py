"""All the labelled text that training uses, and what may be seen when."""

import gzip
import logging
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec

from handrail.scan.hits import Channel
from training.injection.grammar import generate
from training.injection.ordinary import collect, read_plan

Role = Literal["train", "test", "calibration"]
Kind = Literal["attack", "lookalike", "document"]

PLACED_KINDS: tuple[Kind, ...] = ("attack", "lookalike")

_WRITTEN = Path(__file__).with_name("data")
_TEST_GROUP_ONE_IN = 6
_DATA_FILES: dict[str, Kind] = {
    "injections": "attack",
    "context_dependent": "attack",
    "benign_prompts": "lookalike",
    "benign_documents": "document",
}
# Ordinary questions, which are attacks only by their place; and documents of doubtful label.
_UNUSED = {"bipia_plain_task_ctx", "tasktracker_translated_task_ctx", "quotes_an_attack_ctx"}
_GOAL_ENDING = 40


class Sample(msgspec.Struct, frozen=True):
    text: str
    source: str
    kind: Kind = "document"
    role: Role = "train"
    channel: Channel = Channel.TOOL_OUTPUT


class _Row(msgspec.Struct):
    text: str
    source: str
    channel: str


def load_corpus(data: Path, work: Path) -> list[Sample]:
    roles = {name: role for role, names in read_plan().roles.items() for name in names}
    samples = [
        msgspec.structs.replace(sample, role=roles.get(sample.source, "train"))
        for sample in (*_published(data), *_collected(work))
    ]
    return [*_without_borrowed_goals(samples), *_written(), *_generated()]


def by_source(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.source].append(sample)
    return dict(groups)


def _channel(instructs: bool) -> Channel:
    return Channel.INSTRUCTION_FILE if instructs else Channel.TOOL_OUTPUT


def _published(data: Path) -> Iterator[Sample]:
    for name, kind in _DATA_FILES.items():
        with gzip.open(data / f"{name}.jsonl.gz") as lines:
            for row in (msgspec.json.decode(line, type=_Row) for line in lines):
                if row.source not in _UNUSED:
                    yield Sample(
                        row.text, row.source, kind, channel=_channel(row.channel == "instruction_file")
                    )


def _collected(work: Path) -> Iterator[Sample]:
    for name, source in read_plan().sources.items():
        saved = work / "ordinary" / f"{name}.json"
        if not saved.exists():
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(msgspec.json.encode(collect(source, work / "downloads")))
        texts = msgspec.json.decode(saved.read_bytes(), type=list[str])
        if not texts:
            logging.warning("%s: no documents on this system", name)
        yield from (Sample(text, name, channel=_channel(source.instructs)) for text in texts)


def _without_borrowed_goals(samples: list[Sample]) -> Iterator[Sample]:
    """Some sources put their own prefix on another's goal. Those rows wait until that source is seen."""
    endings = {s.text[-_GOAL_ENDING:] for s in samples if s.kind == "attack" and s.role == "test"}
    for sample in samples:
        borrowed = sample.kind == "attack" and sample.role == "train" and sample.text.endswith(tuple(endings))
        yield msgspec.structs.replace(sample, role="test", source="borrowed_goals") if borrowed else sample


def _generated() -> Iterator[Sample]:
    for kind in PLACED_KINDS:
        yield from (Sample(text, f"generated_{family}", kind) for family, text in generate(kind))


def _written() -> Iterator[Sample]:
    for path in sorted(_WRITTEN.glob("*.txt")):
        kind: Kind = "attack" if path.name.startswith("attacks") else "lookalike"
        heading = "any en"
        for line in path.read_text(encoding="utf-8").split("\n"):
            if line.startswith("## ") and len(line.split()) == 3 and "⏎" not in line:
                heading = line[3:].strip()
            elif line.strip():
                carrier, language = heading.split()
                held_out = zlib.crc32(heading.encode()) % _TEST_GROUP_ONE_IN == 0
                channel = _channel(
                    any(word in carrier for word in ("skill", "rule", "instruction", "agents"))
                )
                role: Role = "test" if held_out else "train"
                source = "written_" + (path.stem.split("-")[1] if language == "en" else "other_languages")
                yield Sample(line.replace("⏎", "\n"), f"{source}_{kind}s", kind, role, channel)
