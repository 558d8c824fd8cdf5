"""What a script's variables hold while it is played out."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from handrail.effects.scripts.tree import Function
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, Origin, Source, Value, is_known

MAX_ITEMS = 256  # of one container; further items keep only their sources
_MAX_PARTS = 2000  # looked through for the data in one nested container

# Both stay within this package: `Outside.export` takes them out.
ENTRY = "\2"  # in a path: each name in a folder's listing
DECODED = Source(Origin.FILE, "<decoded>")  # data that was unpacked, to a text that we could not work out

MASK = re.compile(r"\*\*\*|redacted|masked|hidden", re.IGNORECASE)  # what is printed in place of a secret

# Kinds of things. The tables may add their own.
ARGUMENT = "<argument>"
CLASS = "<class>"
ENVIRONMENT = "<environment>"
GLOBAL = "<global>"  # a namespace whose members go by their bare names
IMPORTED = "<imported>"  # the name of a module that is not the main one
KEY = "<key>"
OBJECT = "<object>"  # made by a library that we know nothing of
OPTIONS = "<options>"
PARSED = "<parsed>"
PATH = "<path>"
PRESENT = "<present>"  # the answer to whether a file exists, where the disk says that it does
RULED_OUT = "<ruled out>"  # a condition that the script's arguments make false
PROPERTY = "<property>"  # a method that is called by naming it
SCRATCH = "<scratch>"  # a database that does not outlast the script
STREAM = "<stream>"  # an open file, connection or process


@dataclass(slots=True, eq=False)
class Chain:
    """The names and calls by which a library's object was reached, as `rules/libraries.toml` writes them."""

    root: str
    text: str
    address: Value = EMPTY  # the last URL that a call on the way was given


@dataclass(slots=True, eq=False)
class Thing:
    value: Value = ANYTHING
    name: str = ""  # what the tables know it as: `os.path`, or a kind
    items: "list[Thing] | None" = None
    fields: "dict[str, Thing] | None" = None
    absent: bool = False  # null, or not given
    closure: "Closure | None" = None
    owner: "Thing | None" = None  # of a method: its object. Of a key: the value under it.
    address: Value = EMPTY  # where a stream leads
    sink: Callable[[Value], None] | None = None  # takes what is written to a stream
    alternative: "Thing | None" = None  # what it is if another branch was taken
    chain: Chain | None = None

    @property
    def text(self) -> str:
        return self.value.text

    @property
    def known(self) -> bool:
        return is_known(self.value.text) and ENTRY not in self.value.text

    @property
    def is_namespace(self) -> bool:
        return self.name[:1] not in ("", "<")

    @property
    def is_container(self) -> bool:
        return self.items is not None or self.fields is not None

    def add(self, item: "Thing") -> None:
        if self.items is None:
            self.items = []
        if len(self.items) < MAX_ITEMS:
            self.items.append(item)
        else:
            self.taint(item)
        self.absent = False

    def set(self, key: str, item: "Thing") -> None:
        if self.fields is None:
            self.fields = {}
        if len(self.fields) < MAX_ITEMS or key in self.fields or item.closure:
            self.fields[key] = item
        else:
            self.taint(item)
        self.absent = False

    def taint(self, other: "Thing") -> None:
        if sources := data(other).sources:
            self.value = Value(self.text, self.value.sources | sources)

    def become(self, other: "Thing") -> "Thing":
        for slot in self.__slots__:
            setattr(self, slot, getattr(other, slot))
        return self

    def copy(self) -> "Thing":
        items = None if self.items is None else self.items.copy()
        fields = None if self.fields is None else self.fields.copy()
        return Thing(
            self.value,
            self.name,
            items,
            fields,
            self.absent,
            self.closure,
            self.owner,
            self.address,
            self.sink,
            chain=self.chain,
        )


@dataclass(slots=True, eq=False)
class Frame:
    """The variables of one call of a function."""

    parent: "Frame | None" = None
    variables: dict[str, Thing] = field(default_factory=dict)
    keeps_assignments: bool = False
    shared: frozenset[str] = frozenset()  # declared global
    results: list[Thing] = field(default_factory=list)

    def find(self, name: str) -> Thing | None:
        frame: Frame | None = self
        while frame is not None:
            if name in frame.variables:
                return frame.variables[name]
            frame = frame.parent
        return None

    def home_of(self, name: str) -> "Frame":
        """Where an assignment to the name lands."""
        frame = self
        while frame.parent and name not in frame.variables:
            if frame.keeps_assignments and name not in frame.shared and name[:1] != "@":
                break
            frame = frame.parent
        return frame


@dataclass(slots=True, eq=False)
class Closure:
    function: Function
    frame: Frame


@dataclass(slots=True)
class Arguments:
    positional: list[Thing]
    named: dict[str, Thing] = field(default_factory=dict)
    this: Thing | None = None

    @property
    def all(self) -> list[Thing]:
        return [*self.positional, *self.named.values()]


def nothing() -> Thing:
    return Thing(absent=True)


def constant(text: str) -> Thing:
    return Thing(Value(text))


def listing(items: Iterable[Thing]) -> Thing:
    result = Thing(items=[])
    for item in items:
        result.add(item)
    return result


def data(thing: Thing) -> Value:
    """The thing's text, with the sources of all that it holds, at any depth."""
    if not thing.items and not thing.fields:
        return thing.value
    sources: set[Source] = set()
    seen = {thing}
    waiting = [thing]
    for current in waiting:
        sources |= current.value.sources
        if (current.items or current.fields) and len(seen) < _MAX_PARTS:
            parts = {*(current.items or ()), *(current.fields or {}).values()} - seen
            seen |= parts
            waiting += parts
    return Value(thing.text, frozenset(sources))


def mixed(things: Iterable[Thing]) -> Value:
    """Unknown text that holds the data of them all."""
    sources = frozenset[Source]().union(*[data(thing).sources for thing in things])
    return Value(UNKNOWN, sources) if sources else ANYTHING


def narrowed(value: Value, keywords: Iterable[str]) -> Value:
    """Unlike `Value.narrowed`, it adds to the keywords: any key on the way to an entry may name a secret."""
    words = tuple(keywords)
    if not words or not value.sources:
        return value.opaque()
    sources = (replace(s, keywords=tuple(dict.fromkeys(s.keywords + words))[-8:]) for s in value.sources)
    return Value(UNKNOWN, frozenset(sources))


def either(things: list[Thing]) -> Thing:
    """One of several: the first that is not empty, with the data of them all."""
    present = [thing for thing in things if not thing.absent]
    if len(present) < 2:
        return present[0] if present else nothing()
    chosen = next((thing for thing in present if thing.text and thing.name != RULED_OUT), Thing())
    if chosen.text == UNKNOWN and not _is_more_than_text(chosen):
        chosen = next(filter(_is_more_than_text, present), chosen)
    if chosen.name == ENVIRONMENT:
        return chosen
    sources = mixed(thing for thing in present if thing is not chosen).sources
    if sources <= chosen.value.sources:
        return chosen
    merged = chosen.copy()
    merged.value = Value(chosen.text, chosen.value.sources | sources)
    return merged


def with_alternative(thing: Thing, other: Thing) -> Thing:
    """Only texts have one, and only if something is known of it."""
    is_text = not (thing.is_container or thing.closure or thing.sink or thing.name in (ARGUMENT, ENVIRONMENT))
    if not is_text or other.text == thing.text or not other.text.strip(UNKNOWN):
        return thing
    result = thing.copy()
    result.alternative = Thing(other.value, other.name)
    return result


def otherwise(things: list[Thing]) -> list[Thing] | None:
    """The things as they are on the other branch, if that makes a difference."""
    if not any(part.alternative for thing in things for part in (thing, *(thing.items or ()))):
        return None
    return [listing(i.alternative or i for i in t.items) if t.items else t.alternative or t for t in things]


def _is_more_than_text(thing: Thing) -> bool:
    return bool(
        thing.items or thing.fields or thing.closure or thing.sink or thing.name in (PATH, ENVIRONMENT)
    )


def leaves(things: Iterable[Thing], depth: int = 3) -> list[Thing]:
    """The texts among the things and in their lists. Options and callbacks are left out."""
    found: list[Thing] = []
    for thing in things:
        if thing.items is not None and depth:
            found += leaves(thing.items, depth - 1)
        elif not thing.absent and not thing.closure and (thing.fields is None or thing.text != UNKNOWN):
            found.append(thing)
        if len(found) > MAX_ITEMS:
            break
    return found


def number(thing: Thing) -> int | None:
    try:
        return int(thing.text, 0) if len(thing.text) < 12 else None
    except ValueError:
        return None


def is_set(thing: Thing) -> bool:
    """Whether a flag is given, and not switched off."""
    return not thing.absent and thing.text.lower() not in ("", "0", "false")
