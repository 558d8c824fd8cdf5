"""Which models the settings choose, and where their files are."""

import os
from pathlib import Path

from handrail.config.settings import Models
from handrail.scan.hits import Channel
from handrail.store import ForgivingStore, Shelf, Store

FULL = ("ProtectAI/deberta-v3-small-prompt-injection-v2", "meta-llama/Llama-Prompt-Guard-2-86M")

# A project can set HF_HOME for the hook, so the hook goes by where `handrail models pull` put each model.
PULLED = Shelf("pulled-models", str, limit=100)

# In order of preference.
WEIGHTS = ("model.onnx", "onnx/model.onnx", "onnx/model_quantized.onnx", "model.safetensors")


class ModelError(Exception):
    """A model cannot be used. The message completes "the model cannot be used: ..."."""


def chosen(models: Models) -> tuple[str, ...]:
    return {"fast": (), "full": FULL, "custom": tuple(dict.fromkeys(models.custom))}[models.mode]


def threshold_of(name: str, models: Models, channel: Channel) -> float:
    own = models.thresholds.get(name, models.threshold)
    return max(own, models.instruction_file_threshold) if channel is Channel.INSTRUCTION_FILE else own


def is_folder(name: str) -> bool:
    return name.startswith(("/", "~/"))


def folder_of(name: str, home: Path, store: Store | ForgivingStore) -> str:
    """Empty for a hub model that has not been pulled."""
    if is_folder(name):
        return os.path.join(home, name.removeprefix("~/"))
    return store.get(PULLED, name) or ""


def weights_among(names: list[str]) -> str:
    """The file to run, of those that a repository or a folder holds."""
    others = sorted((name for name in names if name.endswith(".onnx")), key=len)
    for candidate in (*WEIGHTS[:-1], *others, WEIGHTS[-1]):
        if candidate in names:
            return candidate
    raise ModelError("it holds neither an ONNX file nor model.safetensors")


def beside(weights: str, name: str, names: list[str]) -> str:
    """An export's own copy of a file such as tokenizer.json, else the one at the top."""
    for candidate in (os.path.join(os.path.dirname(weights), name), name):
        if candidate in names:
            return candidate
    raise ModelError(f"it has no {name}")


def files_needed(names: list[str]) -> list[str]:
    """The config, the tokenizer, the weights, and any weights that are kept outside the ONNX file."""
    weights = weights_among(names)
    outside = [name for name in names if name in (f"{weights}_data", f"{weights}.data")]
    return [
        beside(weights, "config.json", names),
        beside(weights, "tokenizer.json", names),
        weights,
        *outside,
    ]


def files_in(folder: str) -> list[str]:
    """The full paths of `files_needed`."""
    if not folder:
        raise ModelError("it has not been downloaded; run `handrail models pull`")
    if not os.path.isdir(folder):
        raise ModelError("its folder is not there")
    top = Path(folder)
    names = [
        file.relative_to(top).as_posix() for file in (*top.glob("*"), *top.glob("onnx/*")) if file.is_file()
    ]
    return [os.path.join(folder, name) for name in files_needed(names)]
