"""Every rule, read from `catalog/*.toml`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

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
    files = sorted(Path(__file__).with_name("catalog").glob("*.toml"))
    return {rule.id: rule for file in files for rule in msgspec.toml.decode(file.read_bytes(), type=_File).rule}
