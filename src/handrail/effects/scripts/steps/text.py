"""Steps that make one text from others."""

import base64
import codecs
import json
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote

from handrail.effects.scripts import containers
from handrail.effects.scripts.flow import Flow
from handrail.effects.scripts.literals import character
from handrail.effects.scripts.recipes import pure, step
from handrail.effects.scripts.things import (
    DECODED,
    KEY,
    MASK,
    MAX_ITEMS,
    PARSED,
    Thing,
    constant,
    data,
    leaves,
    listing,
    mixed,
    number,
)
from handrail.effects.values import UNKNOWN, Value, join
from handrail.limits import MAX_COMMAND_CHARS

_PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?[-+ #0-9.]*[a-zA-Z]|\$?\{(\w*)(?:[!:][^{}]*)?\}")
_CONTROL = re.compile(r"[\x00-\x08]")
_DECODERS: dict[str, Callable[[str], bytes]] = {
    "base64": lambda text: base64.urlsafe_b64decode(text + "=="),
    "base32": base64.b32decode,
    "base85": base64.b85decode,
    "hex": bytes.fromhex,
    "rot13": lambda text: codecs.encode(text, "rot13").encode(),
    "url": lambda text: unquote(text).encode(),
}
_ENCODING_NAMES = {"base64url": "base64", "m": "base64", "m0": "base64", "h*": "hex"}
_CHARACTER_SETS = re.compile(r"utf.*|ascii|latin.*|iso.*|binary|unicodeescape|")


@pure
def unknown() -> Thing:
    """A result that gives nothing away, such as a length."""
    return Thing()


@pure
def opaque(*things: Thing) -> Thing:
    """The same data in another form."""
    return Thing(mixed(things))


@pure
def derived(*things: Thing) -> Thing:
    """Data that is a leak to send but not to print, such as a digest."""
    return Thing(mixed(things).derived())


@pure
def string(thing: Thing) -> Thing:
    return Thing(data(thing))


@pure
def parsed(thing: Thing) -> Thing:
    """Structured data, of which a key picks one entry."""
    if thing.known and not thing.value.sources:
        with suppress(ValueError):
            return _from_json(json.loads(thing.text))
    return thing if thing.is_container else Thing(thing.value.opaque(), PARSED)


def _from_json(item: object) -> Thing:
    if isinstance(item, dict):
        return Thing(fields={key: _from_json(value) for key, value in islice(item.items(), MAX_ITEMS)})
    return listing(map(_from_json, item[:MAX_ITEMS])) if isinstance(item, list) else constant(str(item))


@pure
def kind(name: Thing, thing: Thing | None = None) -> Thing:
    """The thing, as one that the tables know by this name."""
    result = thing.copy() if thing and not thing.absent else Thing()
    result.name, result.owner = name.text, None
    return result


@pure
def concatenate(*things: Thing) -> Thing:
    return Thing(join([data(thing) for thing in things]))


@pure
def add(left: Thing, right: Thing) -> Thing:
    if left.is_container and (right.is_container or left.items is not None):
        total = left.copy()
        containers.merge(total, right if right.is_container else listing([right]))
        return total
    if right.items and not left.known:
        return listing([left, *right.items])
    if number(left) is not None and number(right) is not None:
        return Thing()
    return concatenate(left, right)


@pure
def joined(things: Thing, separator: Thing) -> Thing:
    parts = [part.value for part in leaves([things])]
    value = join(parts, "" if separator.absent else separator.text) if parts else Value(UNKNOWN)
    return Thing(Value(value.text, data(things).sources))


@pure
def split(whole: Thing, separator: Thing) -> Thing:
    text = whole.text
    if text == UNKNOWN and separator.text.strip() == "=":  # a setting, whose name is no secret
        value = opaque(whole)
        return Thing(value.value, items=[Thing(name=KEY, owner=value), value])
    if text == UNKNOWN or not (separator.absent or separator.known) or len(text) > MAX_ITEMS * 100:
        return opaque(whole)
    if separator.absent or separator.text in (" ", r"\s+"):
        try:
            parts = shlex.split(text)
        except ValueError:
            parts = text.split()
    else:
        parts = text.split(separator.text) if separator.text else list(text)
    if len(parts) > MAX_ITEMS:
        return opaque(whole)
    return listing(Thing(whole.value.with_text(part)) for part in parts)


@pure
def matches(thing: Thing, pattern: Thing) -> Thing | None:
    return (
        constant("true") if not thing.absent and re.search(pattern.text, thing.text, re.IGNORECASE) else None
    )


@pure
def lowered(thing: Thing) -> Thing:
    return Thing(thing.value.with_text(thing.text.lower()))


@pure
def trimmed(thing: Thing) -> Thing:
    return Thing(data(thing) if thing.value.file else data(thing).with_text(thing.text.strip()))


@pure
def replaced(whole: Thing, old: Thing, new: Thing) -> Thing:
    sources = mixed([whole, new]).sources
    if MASK.search(new.text):
        return Thing(Value(UNKNOWN, sources).derived())
    if not old.known or not old.text or len(new.text) * whole.text.count(old.text) > MAX_COMMAND_CHARS:
        return Thing(Value(UNKNOWN, sources))
    return Thing(Value(whole.text.replace(old.text, new.text), sources))


@step
def formatted(flow: Flow, template: Thing, values: Thing) -> Thing:
    """Fills in `%s`, `{}` and their named forms."""
    if template.text == UNKNOWN or number(template) is not None:
        return opaque(template, values)
    waiting = list(values.items or ()) if values.is_container else [values]
    by_name = {str(position): item for position, item in enumerate(waiting)} | (values.fields or {})
    parts, position = [], 0
    for match in _PLACEHOLDER.finditer(template.text):
        name = match[1] or match[2]
        item = by_name.get(name) or flow.frame.find(name) if name else waiting.pop(0) if waiting else None
        parts += [
            Value(template.text[position : match.start()]),
            data(item) if item else values.value.opaque(),
        ]
        position = match.end()
    return Thing(join([*parts, template.value.with_text(template.text[position:])]))


@pure
def reversed_(thing: Thing) -> Thing:
    return containers.part(thing, slice(None, None, -1))


@pure
def portion(whole: Thing, start: Thing, end: Thing | None = None) -> Thing:
    last = None if end is None or end.absent else number(end)
    if number(start) is None or (last is None and end and not end.absent):
        return whole if whole.items is not None else opaque(whole)
    return containers.part(whole, slice(number(start), last))


@pure
def quoted(thing: Thing) -> Thing:
    return Thing(data(thing).with_text(shlex.quote(thing.text)))


@pure
def characters(codes: Thing) -> Thing:
    numbers = [number(code) for code in leaves([codes])]
    if numbers and None not in numbers and len(numbers) < MAX_ITEMS:
        return constant("".join(character(code or 0) for code in numbers))
    return unpacked(codes)


@pure
def binary(thing: Thing) -> Thing:
    """Bytes, made from a text or from a list of codes."""
    return characters(thing) if thing.items else string(thing)


@pure
def unpacked(thing: Thing) -> Thing:
    return Thing(Value(UNKNOWN, data(thing).sources | {DECODED}))


@pure
def decoded(thing: Thing, encoding: Thing) -> Thing:
    name = "" if encoding.absent else re.sub(r"[-_]|codec", "", encoding.text.lower())
    if _CHARACTER_SETS.fullmatch(name) or not encoding.known:
        return binary(thing)
    decoder = _DECODERS.get(_ENCODING_NAMES.get(name, name))
    if decoder is None or not thing.known:
        return opaque(thing) if name == "url" else unpacked(thing)
    try:
        raw = decoder(thing.text)
        text = raw.decode("utf-16-le" if raw[1:2] == b"\0" else "utf-8")
    except ValueError:
        return unpacked(thing)
    return unpacked(thing) if _CONTROL.search(text) else Thing(thing.value.with_text(text))
