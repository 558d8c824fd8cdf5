"""Every rule, read from `catalog/*.toml`."""

from collections.abc import Mapping
from functools import cache

from msgspec import Struct

from handrail.rules.loading import load_all
from handrail.verdicts import Decision


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    id: str  # category/name
    decision: Decision  # under the default preset
    reason: str  # completes "This call ..."
    safer: str  # a sentence; any command that it quotes must pass
    strict: Decision | None = None  # under the strict preset, where that differs
    commands: tuple[str, ...] = ()  # command forms that meet the rule; see effects/forms.py
    stops: tuple[str, ...] = ()  # examples that must meet the rule
    passes: tuple[str, ...] = ()  # look-alikes that must be silent


class _File(Struct, forbid_unknown_fields=True):
    rule: list[Rule]


@cache
def catalog() -> Mapping[str, Rule]:
    return {rule.id: rule for file in load_all("catalog", _File) for rule in file.rule}
