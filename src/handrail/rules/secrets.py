"""How secrets are named, read from `secrets.toml`."""

import re
from functools import cache, lru_cache

from msgspec import Struct

from handrail.rules.loading import load

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_URL_WITH_PASSWORD = re.compile(r"\w://[^/:@\s]*:[^/@\s]{8,}@")


class Secrets(Struct, frozen=True, forbid_unknown_fields=True):
    words: frozenset[str]
    endings: tuple[str, ...]
    public_words: frozenset[str]
    plain_keys: frozenset[str]
    descriptions: frozenset[str]
    searches: frozenset[str]


@cache
def secrets() -> Secrets:
    return load("secrets.toml", Secrets)


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """`STRIPE_SECRET_KEY` and `apiToken` are; `TOKEN_URL`, `PUBLIC_KEY` and `CACHE_KEY` are not."""
    words, data = name_words(name), secrets()
    if not words or words[-1] in data.descriptions or data.public_words.intersection(words):
        return False
    if words[-1] == "key":
        return len(words) > 1 and (words[-2] not in data.plain_keys or words[0] == "azure")
    if words[-1] in ("pass", "pwd", "pat", "auth"):
        return len(words) > 1
    return any(word in data.words or word.endswith(data.endings) for word in words)


def is_secret_variable(name: str, value: str | None) -> bool:
    """By its name, unless its value shows that it is a switch or a path. None is an unknown value."""
    if value is None:
        return is_secret_name(name)
    if _URL_WITH_PASSWORD.search(value[:500]):
        return True
    return len(value) >= 6 and not value.startswith(("/", "~", "./")) and is_secret_name(name)
