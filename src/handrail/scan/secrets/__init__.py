"""Secrets that are spelled out in a text.

One pass finds the marks of all rules: fixed text such as `ghp_`, `://` or `password`. A rule's own patterns
run only where its mark stands.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation
from msgspec.structs import replace

from handrail.limits import Deadline
from handrail.rules.secret_shapes import formats, places, vocabulary
from handrail.scan.hits import Sensitive
from handrail.scan.secrets import kubernetes, private_keys
from handrail.scan.secrets.encoded import in_encoded
from handrail.scan.secrets.overlaps import without_overlaps
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.settings import by_name
from handrail.scan.secrets.shapes import by_format, by_place
from handrail.scan.secrets.values import is_placeholder, is_unmistakable
from handrail.scan.secrets.views import tidied, unescaped

__all__ = ["find_secrets", "is_placeholder", "is_unmistakable"]

_SHORTEST = 10
_CHUNK = 32_768
_LONGEST_MARK = 64
_ENCODING_DEPTH = 2

# Given a rule, the reading and the span of a mark.
_Check = Callable[[Any, Reading, int, int], Iterable[Sensitive]]


def find_secrets(text: str, deadline: Deadline | None = None, *, file_name: str = "") -> list[Sensitive]:
    """In order, and not overlapping. A file's name tells whether unquoted words are code."""
    return _find(text, deadline, file_name, _ENCODING_DEPTH) if len(text) >= _SHORTEST else []


def _find(text: str, deadline: Deadline | None, file_name: str, depth: int) -> list[Sensitive]:
    view = unescaped(text)
    text = tidied(view.text if view else text)
    data = text.encode("ascii", "replace")  # one byte for each character, lone surrogates included
    found = list(_at_marks(Reading(text, file_name), data, deadline))
    encoded = in_encoded(text, data, lambda plain: _find(plain, deadline, "", depth - 1)) if depth else []
    if not found and not encoded:
        return []
    spans = without_overlaps(text, found, encoded)
    if view:
        ranges = (view.original(span.start, span.end) for span in spans)
        return [replace(span, start=start, end=end) for span, (start, end) in zip(spans, ranges, strict=True)]
    return spans


def _at_marks(reading: Reading, data: bytes, deadline: Deadline | None) -> Iterator[Sensitive]:
    searcher, checks = _marks()
    resume = reading.resume
    for offset in range(0, len(data), _CHUNK):
        if deadline:
            deadline.check()
        chunk = data[offset : offset + _CHUNK + _LONGEST_MARK]
        for mark, start, end in searcher.find_matches_as_indexes(chunk, overlapping=True):
            for check, rule in checks[mark] if start < _CHUNK else ():
                if offset + start >= resume.get(id(rule), 0):
                    yield from check(rule, reading, offset + start, offset + end)


@cache
def _marks() -> tuple[BytesAhoCorasick, list[list[tuple[_Check, object]]]]:
    checks: dict[str, list[tuple[_Check, object]]] = defaultdict(list)
    for entries, check in ((formats(), by_format), (places(), by_place)):
        for entry in entries:
            for mark in entry.marks:
                checks[mark].append((check, entry))
    for word in vocabulary().name_marks.split():
        for mark in word, word.upper(), word.title():
            checks[mark].append((by_name, by_name))
    checks[private_keys.MARK].append((private_keys.private_key, private_keys.private_key))
    for mark in kubernetes.MARKS:
        checks[mark].append((kubernetes.in_secret_object, kubernetes.in_secret_object))
    searcher = BytesAhoCorasick([mark.encode() for mark in checks], implementation=Implementation.DFA)
    return searcher, list(checks.values())
