"""The definition that each tool of a server had when it was first seen, or that the user has accepted."""

import hashlib
import json
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from handrail.store import Shelf, Store

_ID_CHARS = 16
_MAX_DIGESTS = 20  # one command may start different servers in different folders


class Held(Struct, frozen=True):
    """A definition that is hidden from clients."""

    id: str
    rule: str
    digest: str
    text: str


class Pin(Struct, frozen=True):
    server: str  # its name. The command may hold a secret, so it is only in the key, as a hash
    tool: str
    text: str = ""  # the latest definition to pass
    first: str = ""  # the digest of the first one
    accepted: tuple[str, ...] = ()  # the digests of those that the user has accepted
    held: Held | None = None


PINS = Shelf("tool-pins", Pin, limit=20_000)  # by command and tool
LISTED = Shelf("listed-servers", bool, limit=2000)  # by command: a whole list of its tools has been seen


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def held_id(key: str, digest: str) -> str:
    """An ID covers one definition, so a change made after the user has looked is not accepted with it."""
    return digest_of(key, digest)[:_ID_CHARS]


def waiting(store: Store) -> list[tuple[Pin, Held]]:
    return [(pin, pin.held) for pin in store.items(PINS).values() if pin.held]


def accept(store: Store, ids: Sequence[str]) -> list[Pin]:
    """Raises KeyError, and changes nothing, if no tool is waiting under one of the IDs."""
    by_id = {pin.held.id: (key, pin, pin.held) for key, pin in store.items(PINS).items() if pin.held}
    accepted = {
        key: replace(pin, text=held.text, accepted=(held.digest, *pin.accepted)[:_MAX_DIGESTS], held=None)
        for key, pin, held in (by_id[chosen] for chosen in ids)
    }
    store.put_many(PINS, accepted)
    return list(accepted.values())
