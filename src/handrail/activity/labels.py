"""Names as the record holds them. Whatever could carry content becomes a keyed digest."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

_LONGEST_NAME = 128
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")  # what every known host's sessions have
# Words, also in camelCase, with a few digits. Keys, numbers, paths and addresses are not.
_WORD = re.compile(
    r"[A-Z]{1,12}+[0-9]*+|[0-9]++[a-z]{0,12}|(?>[A-Z]{0,5}+[a-z]{1,19}+(?![a-z])[0-9]*+)++[A-Z]{0,4}[0-9]?"
)
_CAPITALISED = re.compile(r"[A-Z][a-z]+")
_HUMP = re.compile(r"[A-Z]+[a-z]*|[a-z]+")
_MOST_DIGITS = 4


class Labels:
    def __init__(self, digest: Callable[[str], str]) -> None:
        self._digest = digest
        self._tool = lru_cache(maxsize=512)(self._judge_tool)

    def project(self, root: str) -> str:
        """A folder may be named after a person or a client."""
        return root and self._hidden("project", root)

    def session(self, session: str) -> str:
        return session if not session or _UUID.fullmatch(session) else self._hidden("session", session)

    def tool(self, name: str) -> str:
        return self._tool(name) if len(name) <= _LONGEST_NAME else self._hidden("tool", name)

    def _judge_tool(self, name: str) -> str:
        """Of `mcp__server__tool`, each part by itself. The user names the server, often after a product."""
        server, mark, tool = name.removeprefix("mcp__").partition("__")
        if not (mark and name.startswith("mcp__")):
            return name if not name or _is_tool_name(name) else self._hidden("tool", name)
        server = server if _is_words(server) else self._hidden("server", server)
        return f"mcp__{server}__{tool if _is_tool_name(tool) else self._hidden('tool', tool)}"

    def _hidden(self, kind: str, text: str) -> str:
        return "#" + self._digest(f"{kind} {text}")


def _is_words(name: str) -> bool:
    humps = _HUMP.findall(name)
    is_noise = len(humps) > 4 and sum(map(len, humps)) < 3 * len(humps)
    is_number = sum(char.isdigit() for char in name) > _MOST_DIGITS
    return not (is_noise or is_number) and all(_WORD.fullmatch(word) for word in _words(name))


def _is_tool_name(name: str) -> bool:
    """Two capitalised words side by side may be a person's name."""
    is_person = any(all(map(_CAPITALISED.fullmatch, pair)) for pair in pairwise(_words(name)))
    return _is_words(name) and not is_person


def _words(name: str) -> list[str]:
    return re.split(r"[_.-]+", name.strip("_"))
