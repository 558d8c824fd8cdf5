"""The words that the user has typed, or that an MCP server has sent, kept as keyed hashes.

A value made of such words is nothing new to its recipient, or is what the user asked to have sent.
"""

import re

from handrail.content.visit import Visit
from handrail.store import Shelf

USER = ""  # in place of a server's name
_WORD = re.compile(r"\w(?:[\w.@+-]*\w)?")
_MAX_WORDS = 10_000
_SEEN = Shelf("vocabulary", list[str], limit=100, lifetime=7 * 86_400)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def learn(text: str, speaker: str, visit: Visit) -> None:
    hashes = list(map(visit.keyring.digest, list(dict.fromkeys(words_of(text)))[:_MAX_WORDS]))
    key = f"{visit.session} {speaker}"
    if visit.live and not set(visit.store.get(_SEEN, key) or ()).issuperset(hashes):
        visit.store.update(_SEEN, key, lambda old: list(dict.fromkeys([*hashes, *(old or ())]))[:_MAX_WORDS])


def has_said(speaker: str, value: str, visit: Visit) -> bool:
    seen = visit.store.get(_SEEN, f"{visit.session} {speaker}")
    return bool(seen) and all(visit.keyring.digest(word) in (seen or ()) for word in words_of(value))
