"""What secrets look like in a text: their formats, their places, and the words around them."""

from enum import StrEnum
from functools import cache

from msgspec import Struct

from handrail.rules.loading import load, load_all


class Expect(StrEnum):
    """What the place of a value says about it, which decides how much the value itself has to show."""

    ANYTHING = "anything"
    ANY_PASSWORD = "any password"  # nothing but a password can stand there
    PASSWORD = "password"
    LOGIN = "login"  # base64 of user:password
    TOKEN = "token"
    RANDOM = "random"  # perhaps a secret
    MIXED = "mixed"  # perhaps a secret, but as likely a hash or an id


class Format(Struct, frozen=True, forbid_unknown_fields=True):
    """The secret is `lead`, one of `marks`, then `rest`."""

    kind: str
    marks: tuple[str, ...]
    rest: str
    example: str
    lead: str = ""
    service: str = ""  # a key of `services` in hosts.toml, or "nobody"


class Place(Struct, frozen=True, forbid_unknown_fields=True):
    """The secret is the group named `value` in `before` or `rest`, which stand around one of `marks`."""

    kind: str
    marks: tuple[str, ...]
    rest: str
    expect: Expect
    examples: tuple[str, ...]
    before: str = ""


class Vocabulary(Struct, frozen=True, forbid_unknown_fields=True):
    name_marks: str
    password_endings: str
    password_words: str
    passes: str
    token_endings: str
    token_words: str
    vague_words: str
    key_owners: str
    plain_keys: str
    plain_tokens: str
    public_words: str
    descriptions: str
    qualifiers: str
    stand_in: str
    filler: str
    dummy_words: str
    common_words: str
    sentence_words: str
    technical: str
    followers: str


@cache
def formats() -> list[Format]:
    return [entry for file in load_all("secret_formats", dict[str, list[Format]]) for entry in file["format"]]


@cache
def places() -> list[Place]:
    return load("secret_places.toml", dict[str, list[Place]])["place"]


@cache
def vocabulary() -> Vocabulary:
    return load("secret_words.toml", Vocabulary)


@cache
def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())
