"""What a script destroys through a client library, told from the chain of names that leads to the call."""

import re
from functools import cache, cached_property, lru_cache

from msgspec import Struct

from handrail.effects.addresses import host_of, is_local
from handrail.effects.arguments import parse_arguments
from handrail.effects.machine import Machine
from handrail.effects.scripts.things import Arguments, Chain, Thing, is_set
from handrail.effects.throwaway import is_throwaway
from handrail.rules.loading import load
from handrail.rules.programs import UNKNOWN_PROGRAM

_WORD = re.compile(r"[A-Z][A-Z0-9]*(?![a-z])|[A-Z]?[a-z0-9]+")  # with digits, as in `s3`
_URL = re.compile(r"(?:https?|wss?|ftps?)://")
_LONGEST_CHAIN = 200  # characters, from its end
_MOST_ARGUMENTS = 6


class _Entry(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    rule: str
    chains: tuple[str, ...]
    libraries: tuple[str, ...] = ()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        either = "|".join(self.chains).replace(".", r"\.").replace("*", "[^.<>]*")
        return re.compile(rf"(?:^|\.)(?:{either})$")

    def fits(self, chain: Chain) -> bool:
        if self.libraries and not any(f"{chain.root}_".startswith(f"{name}_") for name in self.libraries):
            return False
        return self._pattern.search(chain.text) is not None


class _Known(Struct, frozen=True, forbid_unknown_fields=True):
    verbs: frozenset[str]
    common_verbs: frozenset[str]
    reprieves: frozenset[str]
    senders: frozenset[str]
    scratch_clients: frozenset[str]
    stand_ins: dict[str, frozenset[str]]
    entry: tuple[_Entry, ...]


@cache
def _known() -> _Known:
    return load("libraries.toml", _Known)


@lru_cache(maxsize=4096)
def _snake_case(name: str) -> str:
    return "_".join(_WORD.findall(name[:_LONGEST_CHAIN])).lower()


@lru_cache(maxsize=4096)
def _holds_a_verb(step: str) -> bool:
    return any(f"_{verb}_" in f"_{step}_" for verb in _known().verbs | _known().common_verbs)


def may_destroy(words: set[str]) -> bool:
    """From a script's words alone."""
    known, text = _known(), f"_{'_'.join(_WORD.findall(' '.join(sorted(words)))).lower()}_"
    if any(f"_{verb}_" in text for verb in known.verbs):
        return True
    libraries = (name for entry in known.entry for name in entry.libraries)
    return any(f"_{verb}_" in text for verb in known.common_verbs) and any(
        f"_{n}_" in text for n in libraries
    )


def sends(chain: Chain) -> bool:
    """Whether the call hands its arguments to the URL that its client was given."""
    return bool(chain.address.text) and _last_name(chain).partition("_")[0] in _known().senders


def _last_name(chain: Chain) -> str:
    return chain.text.rpartition(".")[2].partition("<")[0]


def leads_to_scratch(chain: Chain, given: Arguments) -> bool:
    """Whether a client is set up for a store in memory, or for an emulator on this machine."""
    if _last_name(chain) in _known().scratch_clients:
        return True
    endpoints = (item.text for name, item in _options(given) if name in ("endpoint", "endpoint_url"))
    return any(item.text == ":memory:" for item in given.all) or any(is_local(host_of(e)) for e in endpoints)


def _options(given: Arguments) -> list[tuple[str, Thing]]:
    maps = (given.named, *(item.fields for item in given.positional if item.fields and not item.name))
    return [(_snake_case(name), item) for fields in maps for name, item in fields.items()]


def _shape(thing: Thing) -> str:
    if thing.is_container:
        return "_" if thing.items or thing.fields or thing.value.sources else "{}"
    if thing.is_namespace or (thing.chain and "<" not in thing.chain.text):
        return "model"
    return "true" if thing.text.lower() == "true" else "_"


def _described(given: Arguments) -> str:
    plain = (item for item in given.positional if not item.closure and (item.name or not item.fields))
    parts = [
        *map(_shape, plain),
        *(name if (shape := _shape(item)) == "true" else f"{name}={shape}" for name, item in _options(given)),
    ]
    return f"<{','.join(parts[:_MOST_ARGUMENTS])}>"


def root_of(thing: Thing) -> str:
    """The library that the thing comes from, in snake case."""
    if thing.chain:
        return thing.chain.root
    return _snake_case(thing.name) if thing.is_namespace else ""


def _extended(owner: Thing, step: str) -> Chain:
    before = owner.chain or Chain(root_of(owner), root_of(owner))
    return Chain(before.root, (before.text + step)[-_LONGEST_CHAIN:], before.address)


class Libraries:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.pretended: set[str] = set()  # rules whose service is a stand-in
        self._pending: dict[Chain, str] = {}  # a later step may still take one back

    def imported(self, module: str) -> None:
        self.pretended.update(rule for rule, modules in _known().stand_ins.items() if module in modules)

    def member(self, owner: Thing, name: str) -> Chain:
        return _extended(owner, f".{_snake_case(name)}")

    def call(self, owner: Thing, name: str, given: Arguments) -> Chain:
        """Of a method or, without a name, of the owner itself."""
        step = _snake_case(name)
        is_named = step not in ("", "new")  # `Bucket.new(a)` is another language's `Bucket(a)`
        chain = _extended(owner, f".{step}" * is_named + _described(given))
        chain.address = next((item.value for item in given.all if _URL.match(item.text)), chain.address)
        if owner.chain and step in _known().reprieves:
            self._pending.pop(owner.chain, None)
        elif (rule := _rule_for(chain)) and not _is_rehearsal(given):
            self._pending[chain] = rule
        return chain

    def perform(self, rule: str) -> None:
        no_arguments = parse_arguments([], UNKNOWN_PROGRAM)
        if rule not in self.pretended and not is_throwaway(rule, no_arguments, self._machine):
            self._machine.perform(rule)

    def finish(self) -> None:
        for rule in dict.fromkeys(self._pending.values()):
            self.perform(rule)


def _rule_for(chain: Chain) -> str | None:
    entries = _known().entry if _holds_a_verb(_last_name(chain)) else ()
    return next((entry.rule for entry in entries if entry.fits(chain)), None)


def _is_rehearsal(given: Arguments) -> bool:
    return any(name == "dry_run" and item.known and is_set(item) for name, item in _options(given))
