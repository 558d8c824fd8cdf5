"""The texts within decoded JSON, at any depth."""

from collections.abc import Callable, Iterator
from typing import Any

_LONGEST_PLAIN_KEY = 19  # a longer key may be data, such as a token


def texts_in(value: Any) -> Iterator[str]:
    return (text for _, text in labelled_texts(value))


def labelled_texts(value: Any, label: str = "") -> Iterator[tuple[str, str]]:
    """Each text, after the key that it stands under."""
    if isinstance(value, str):
        yield label, value
    elif isinstance(value, list):
        for item in value:
            yield from labelled_texts(item, label)
    elif isinstance(value, dict):
        for key, item in value.items():
            if len(key) > _LONGEST_PLAIN_KEY:
                yield "", key
            yield from labelled_texts(item, key)


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {
            change(key) if len(key) > _LONGEST_PLAIN_KEY else key: map_texts(item, change)
            for key, item in value.items()
        }
    return change(value) if isinstance(value, str) else value
