"""What guards find, and what Handrail answers."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from msgspec import Struct

Span = tuple[int, int]


class Decision(StrEnum):
    SILENT = "silent"
    ASK = "ask"
    DENY = "deny"

    @property
    def strictness(self) -> int:
        return list(Decision).index(self)


class Finding(Struct, frozen=True):
    """One rule that a call meets. The rule's data and the config decide what follows."""

    rule: str
    detail: str = ""  # our own words and counts; never a path, command or other text from the call
    span: Span | None = None  # the part of the shell command that it is about


class Verdict(Struct, frozen=True, kw_only=True):
    decision: Decision = Decision.SILENT
    reason: str = ""  # the whole message that goes with an ask or a denial
    findings: tuple[Finding, ...] = ()
    user_note: str = ""  # shown to the user alone
    model_note: str = ""  # added to the model's context
    arguments: Any = None  # the tool's whole input, if it is rewritten
    output: Mapping[str, str] = {}  # each text in the tool's result that changes, and what it becomes
