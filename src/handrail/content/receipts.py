"""Lets a proxy know that the hook has judged an MCP call already.

Judging it again would tokenize what the user typed, refuse the hook's own tokens, and repeat its questions.
The other way round, a seal lets the hook know the proxy's notes, which would read like planted ones.
"""

import json
import re
from itertools import islice
from typing import Any

from msgspec import Struct

from handrail.content.placeholders import Keyring
from handrail.events import Event, OtherCall
from handrail.printable import printable
from handrail.store import ForgivingStore, Shelf

_MAX_EQUAL_CALLS = 20
_MAX_SEALS = 20
_SEAL = re.compile(r" \(ref (\d{1,4})-([0-9a-f]{10})\)")  # the note's length, and its keyed hash


class Agent(Struct, frozen=True):
    host: str
    session: str


# By a keyed hash of the call. It lasts long enough for the user to answer the agent's own prompt.
_RECEIPTS = Shelf("receipts", list[Agent], limit=200, lifetime=900)
_WANTED = Shelf("receipts-wanted", bool, limit=1)  # until a proxy has run, the hook saves itself the write


class Receipts:
    def __init__(self, store: ForgivingStore, keyring: Keyring) -> None:
        self._store = store
        self._keyring = keyring

    def ask_for(self) -> None:
        if not self._store.get(_WANTED, ""):
            self._store.put(_WANTED, "", True)

    def leave(self, event: Event, rewritten: Any) -> None:
        call = event.call
        if (
            isinstance(call, OtherCall)
            and call.server
            and not event.is_proxied
            and self._store.get(_WANTED, "")
        ):
            agent = Agent(event.host, printable(event.session or event.cwd))
            key = self._key(call.tool, call.arguments if rewritten is None else rewritten)
            self._store.update(_RECEIPTS, key, lambda old: [*(old or ()), agent][-_MAX_EQUAL_CALLS:])

    def take(self, tool: str, arguments: Any) -> Agent | None:
        key = self._key(tool, arguments)
        agents = self._store.get(_RECEIPTS, key)
        if not agents:
            return None
        self._store.update(_RECEIPTS, key, lambda old: (old or [])[:-1] or None)
        return agents[-1]

    def _key(self, tool: str, arguments: Any) -> str:
        """Hosts respell the punctuation in a tool's name."""
        return self._keyring.digest(
            json.dumps([list(filter(str.isalnum, tool)), arguments or {}], sort_keys=True)
        )


def sealed(note: str, keyring: Keyring) -> str:
    return f"{note} (ref {len(note)}-{keyring.digest(f'note {note}')})"


def without_sealed(text: str, keyring: Keyring) -> str:
    """With spaces in place of Handrail's own notes, so that every position stays where it was."""
    for seal in list(islice(_SEAL.finditer(text), _MAX_SEALS)):
        start = max(0, seal.start() - int(seal[1]))
        if sealed(text[start : seal.start()], keyring) == text[start : seal.end()]:
            text = text[:start] + " " * (seal.end() - start) + text[seal.end() :]
    return text
