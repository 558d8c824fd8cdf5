"""The words and lists that personal-data patterns consult, read from `cues.toml`."""

from functools import cache

from msgspec import Struct

from handrail.rules.loading import load


class Mail(Struct, frozen=True, forbid_unknown_fields=True):
    machine_users: frozenset[str]
    machine_domains: tuple[str, ...]
    not_top_level: str


class Network(Struct, frozen=True, forbid_unknown_fields=True):
    resolvers: frozenset[str]


class PersonalRules(Struct, frozen=True, forbid_unknown_fields=True):
    prose_fields: frozenset[str]
    category_fields: frozenset[str]
    namesakes: str
    cues: dict[str, str]
    mail: Mail
    network: Network
    ibans: dict[str, str]


@cache
def personal_rules() -> PersonalRules:
    return load("personal/cues.toml", PersonalRules)


@cache
def kinds_by_cue() -> dict[str, frozenset[str]]:
    kinds: dict[str, frozenset[str]] = {}
    for kind, words in personal_rules().cues.items():
        for word in words.split():
            kinds[word] = kinds.get(word, frozenset()) | {kind}
    return kinds


@cache
def iban_lengths() -> dict[str, int]:
    ibans = personal_rules().ibans
    return {country: int(length) for length, countries in ibans.items() for country in countries.split()}
