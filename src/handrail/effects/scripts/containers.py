"""Putting things into lists and maps, and getting them out."""

import re

from handrail.effects.scripts.things import (
    ARGUMENT,
    ENVIRONMENT,
    KEY,
    PARSED,
    PATH,
    STREAM,
    Thing,
    constant,
    data,
    either,
    listing,
    narrowed,
    number,
)
from handrail.effects.values import UNKNOWN, Value

_SLICE = re.compile(r"(-?\d{0,9}):(-?\d{0,9})(?::(-?[1-9]?))?")
_GLIMPSE = 12  # so many characters of a key identify it without giving it away


def key_of(key: Thing) -> str | None:
    """A library's constant, such as CURLOPT_URL, stands for its own name."""
    return key.text if key.known else key.name if key.is_namespace else None


def store(container: Thing, key: Thing, item: Thing) -> None:
    if (name := key_of(key)) is not None:
        container.set(name, item)
    elif key.absent:
        container.add(item)
    else:
        container.taint(item)
        container.absent = False


def merge(container: Thing, other: Thing) -> None:
    for item in list(other.items or ()):
        container.add(item)
    for key, item in list((other.fields or {}).items()):
        container.set(key, item)
    container.taint(Thing(other.value))


def element(container: Thing, key: Thing, first_index: int = 0) -> Thing:
    if key.name == KEY and key.owner:
        return key.owner
    name, position = key_of(key), number(key)
    if container.fields and name in container.fields:
        return container.fields[name]
    if bounds := _SLICE.fullmatch(key.text):
        return part(
            container, slice(*(int(bound) if bound and bound != "-" else None for bound in bounds.groups()))
        )
    if key.items and len(key.items) == 2 and (length := number(key.items[1])):  # Ruby's [start, length]
        return part(container, slice(start := number(key.items[0]) or 0, start + length))
    if container.items is not None and position is not None:
        return nth(container, position - first_index if position > 0 else position)
    if name is not None and position is None:
        return entry_named(container, name)
    if container.name in (PATH, STREAM):
        return container
    if container.items or container.fields:
        return either([*(container.items or ()), *(container.fields or {}).values(), Thing(container.value)])
    return Thing(container.value.opaque(), PARSED * (container.name == PARSED))


def entry_named(container: Thing, name: str) -> Thing:
    """An entry that we did not see being stored."""
    if container.name == STREAM:
        return Thing(container.value, PARSED)
    return Thing(narrowed(container.value, [name]), PARSED)


def nth(container: Thing, position: int) -> Thing:
    items = container.items
    if items is None:
        return container if container.name == STREAM else Thing(container.value.opaque())
    if -len(items) <= position < len(items):
        return items[position]
    if container.name == ARGUMENT:
        return Thing(name=ARGUMENT, absent=True)
    return Thing(container.value.opaque())


def part(whole: Thing, bounds: slice) -> Thing:
    if whole.items is not None:
        return Thing(whole.value, whole.name, whole.items[bounds])
    if whole.known:
        return Thing(whole.value.with_text(whole.text[bounds]))
    short = len(range(1000)[bounds]) <= _GLIMPSE
    return Thing(whole.value.derived() if short else whole.value.opaque())


def pairs(container: Thing) -> list[Thing]:
    """Each key with its value."""
    found = [listing([constant(key), item]) for key, item in (container.fields or {}).items()]
    found += [listing([constant(str(index)), item]) for index, item in enumerate(container.items or ())]
    if container.value.sources or not found:
        value = Thing(container.value.opaque(), PARSED * (container.name == PARSED))
        found.append(listing([Thing(name=KEY, owner=value), value]))
    return found


def entries(container: Thing, keys_only: bool = False) -> list[Thing]:
    """What a loop goes through. It is never empty, as a loop's body is played at least once."""
    if container.name == ENVIRONMENT or (
        container.fields is not None and not container.items and container.name != STREAM
    ):
        return [nth(pair, 0) if keys_only else pair for pair in pairs(container)]
    if container.items:
        return container.items + [Thing(container.value)] * bool(container.value.sources)
    if container.name == PATH:
        return [container]
    if container.name == PARSED and keys_only:  # a map's keys or a list's items: we cannot tell
        return [Thing(container.value.derived(), KEY, owner=Thing(container.value, PARSED))]
    kind = PARSED * (container.name == PARSED)
    return [Thing(Value(UNKNOWN, data(container).sources), kind, chain=container.chain)]


def narrow(entry: Thing, keywords: list[str], masked: bool = False) -> None:
    """Of all that the entry stands for, a test has picked what holds a keyword, or has masked the secrets."""
    for thing in (entry, entry.owner if entry.name == KEY else None, *(entry.items or ())):
        if thing and thing.value.sources and thing.text == UNKNOWN:
            thing.value = thing.value.derived() if masked else narrowed(thing.value, keywords)
