"""Secrets that are spelled out in a text."""

import re
from collections.abc import Iterator
from functools import cache

from handrail.rules.secrets import secrets


@cache
def _formats() -> list[tuple[str, re.Pattern[str]]]:
    return [(entry.service, re.compile(entry.pattern)) for entry in secrets().format]


def services_with_secrets_in(text: str) -> Iterator[str]:
    """For each format that occurs, the service that it is for. Documented examples do not count."""
    for service, pattern in _formats():
        for match in pattern.finditer(text):
            starts_a_word = not text[max(0, match.start() - 1) : match.start()].isalnum()
            if starts_a_word and not is_placeholder(match[0]):
                yield service
                break


def is_placeholder(value: str) -> bool:
    return re.search(secrets().placeholder, value) is not None
