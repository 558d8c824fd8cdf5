"""The passages that the user has marked as harmless, known by their fingerprints."""

import hashlib
import re
from collections.abc import Iterable

from handrail.store import ForgivingStore, Shelf, Store

ID_CHARS = 16

# One record, so that a text with many hits costs one look-up.
MARKED = Shelf("harmless", frozenset[str], limit=1)
_KEY = "ids"
_LINE_NUMBER = re.compile(r"^ {0,8}\d{1,7}[\t:→]", re.MULTILINE)


def fingerprint(passage: str) -> str:
    """The same whatever the spacing, the line endings, or the line numbers that a tool puts in front."""
    words = " ".join(_LINE_NUMBER.sub("", passage).split())
    return hashlib.sha256(words.encode(errors="surrogatepass")).hexdigest()[:ID_CHARS]


def marked(store: Store | ForgivingStore) -> frozenset[str]:
    return store.get(MARKED, _KEY) or frozenset()


def mark(store: Store, ids: Iterable[str]) -> None:
    store.update(MARKED, _KEY, lambda old: (old or frozenset()).union(ids))


def unmark(store: Store, ids: Iterable[str]) -> None:
    store.update(MARKED, _KEY, lambda old: (old or frozenset()).difference(ids))
