"""What an MCP argument is for, by its name, its neighbours and the tool's name."""

import re
from enum import Enum, auto
from functools import cached_property
from typing import Any

from handrail.rules.secrets import name_words
from handrail.rules.tables import tool_words

_LIKE_CODE = re.compile(
    r"\s*(?:#!/|diff --git |--- a/|@@ -\d|<\?php|#include |(?:import|package|using) [\w.]+;?\r?\n"
    r"|from [\w.]+ import |import .{1,200} from ['\"])"
)


class Field(Enum):
    PROSE = auto()
    VERBATIM = auto()  # file content, code or a query, which a token would break
    ADDRESS = auto()  # says whom or what the call is for


class Fields:
    """The members of one object within the arguments."""

    def __init__(self, members: dict[str, Any], tool: frozenset[str], is_top: bool, is_quoted: bool) -> None:
        self._members = members
        self._tool = tool
        self._is_top = is_top
        self._is_quoted = is_quoted

    def purpose(self, key: str) -> Field:
        known, words, value = tool_words(), name_words(key) or [""], self._members[key]
        if self._addresses(words):
            return Field.ADDRESS
        if self._tool & known.verbatim_tools or words[-1] in known.verbatim_containers:
            return Field.VERBATIM
        if _holds_objects(value):
            return Field.PROSE  # each of their members is judged by itself
        if (
            words[-1] in known.verbatim_keys
            or words[0] == "old"
            or (isinstance(value, str) and _LIKE_CODE.match(value))
        ):
            return Field.VERBATIM
        if words[-1] in ("params", "parameters", "values") and not self._last_words.isdisjoint(
            known.query_keys
        ):
            return Field.VERBATIM
        about_a_file = self._tool & known.file_tools or self._last_words & known.path_keys
        is_remark = words[-1] == "body" and (
            self._tool & {"comment", "review", "issue"} or "line" in self._members
        )
        return (
            Field.VERBATIM
            if words[-1] in known.file_content_keys and about_a_file and not is_remark
            else Field.PROSE
        )

    def _addresses(self, words: list[str]) -> bool:
        known, last = tool_words(), words[-1]
        if self._is_quoted:
            return last in known.address_keys
        if last in known.address_keys or last in known.party_keys:
            return words[0] not in ("tax", "national", "social")
        if last == "name" and self._tool & known.graph_tools:
            return True
        if last in known.contact_keys or last == "name":
            is_a_partys = words[0] in known.party_keys or (len(words) > 1 and words[0] == "user")
            return is_a_partys or (self._is_top and last != "name" and bool(self._tool & known.contacting))
        return False

    @cached_property
    def _last_words(self) -> frozenset[str]:
        return frozenset(word for name in self._members for word in name_words(name)[-1:])


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(item, dict) for item in value)
    )
