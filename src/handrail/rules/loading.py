"""Reads the rule data that ships with the package."""

from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")
_FOLDER = Path(__file__).parent


def load(name: str, shape: type[T]) -> T:
    return msgspec.toml.decode((_FOLDER / name).read_bytes(), type=shape)


def load_all(folder: str, shape: type[T]) -> list[T]:
    return [load(f"{folder}/{file.name}", shape) for file in sorted((_FOLDER / folder).glob("*.toml"))]
