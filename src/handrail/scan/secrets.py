"""Secrets that are spelled out in a text."""

import re
from functools import cache

from handrail.limits import Deadline
from handrail.rules.secrets import is_secret_name, secrets
from handrail.scan.hits import Sensitive

_REST = r"(?:(?s:.*?)-----END[A-Z ]+-----|[\w-]*)"
_SETTING = re.compile(r"""\b(\w{3,60})["']? ?[:=] ?["']?([\w+/=-]{12,})""")


@cache
def _formats() -> list[tuple[str, re.Pattern[str]]]:
    return [
        (entry.service, re.compile(entry.pattern + (_REST if entry.service == "nobody" else r"[\w-]*")))
        for entry in secrets().format
    ]


def find_secrets(text: str, deadline: Deadline | None = None, *, file_name: str = "") -> list[Sensitive]:
    """In order, and not overlapping."""
    found = [
        Sensitive(*match.span(), f"{service.upper()}_TOKEN", service, True)
        for service, pattern in _formats()
        for match in pattern.finditer(text)
        if not text[max(0, match.start() - 1) : match.start()].isalnum() and not is_placeholder(match[0])
    ]
    found += [
        Sensitive(*match.span(2), "SECRET")
        for match in _SETTING.finditer(text)
        if is_secret_name(match[1]) and is_unmistakable(match[2])
    ]
    kept: list[Sensitive] = []
    for span in sorted(found, key=lambda span: span.start):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def is_unmistakable(value: str) -> bool:
    """Long and random enough that, wherever it turns up, it is that secret."""
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= 12 and bool(has_both) and not is_placeholder(value)


def is_placeholder(value: str) -> bool:
    return re.search(secrets().placeholder, value) is not None
