"""The texts in a server's message that a model may come to see, and where a note for it can go."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from handrail.mcp.wire import Message

# Directly under `result` or `params`. A client hands these back, and never shows them.
_HANDLES = frozenset({"nextCursor", "requestState", "progressToken", "taskId", "requestId"})
_FREE_FORM = frozenset({"structuredContent", "data", "inputSchema", "outputSchema", "_meta"})
_LABELS = frozenset({"type", "role", "mimeType", "resultType", "cacheScope", "level", "protocolVersion"})
_NAME = re.compile(r"[\w$./-]{0,19}", re.ASCII)  # too short for a key or a sentence
_BASE64 = re.compile(r"[A-Za-z0-9+/=\r\n]*")


class Contents:
    """Of a message's `result`, `params` or `error`, or of one tool's definition."""

    def __init__(self, value: Any) -> None:
        self._value = value
        self.has_media = False
        self.texts: list[str] = []
        self._map(value, self._collect, is_top=True)
        structured = value.get("structuredContent", value.get("data")) if isinstance(value, dict) else None
        if isinstance(structured, dict | list) and not any(text[:1] in ("{", "[") for text in self.texts):
            # A password is known by its key, which only the written form puts next to it.
            self.texts.append(json.dumps(structured, ensure_ascii=False))

    def replaced(self, changes: Mapping[str, str]) -> Any:
        if not changes:
            return self._value
        return self._map(self._value, lambda text: changes.get(text, text), is_top=True)

    def _collect(self, text: str) -> str:
        self.texts.append(text)
        return text

    def _map(self, value: Any, change: Callable[[str], str], is_top: bool = False, free: bool = False) -> Any:
        """In free-form data no key means anything, so none can keep its text from being read."""
        if isinstance(value, list):
            return [self._map(item, change, free=free) for item in value]
        if not isinstance(value, dict):
            return change(value) if isinstance(value, str) else value
        mapped = {}
        for key, item in value.items():
            if not free and isinstance(item, str):
                item = item if is_top and key in _HANDLES else self._field(value, key, change)
            else:
                item = self._map(item, change, free=free or key in _FREE_FORM)
            mapped[key if _NAME.fullmatch(key) else change(key)] = item
        return mapped

    def _field(self, owner: Message, key: str, change: Callable[[str], str]) -> str:
        text: str = owner[key]
        if key in _LABELS and _NAME.fullmatch(text):
            return text
        if key == "src" and text.startswith("data:image/") and _BASE64.fullmatch(text.partition(",")[2]):
            return text  # an icon
        is_encoded = key == "blob" or (key == "data" and owner.get("type") in ("image", "audio"))
        if not is_encoded or not _BASE64.fullmatch(text):
            return change(text)
        try:
            plain = base64.b64decode(text).decode()
        except ValueError:
            self.has_media = True
            return text
        changed = change(plain)
        return text if changed == plain else base64.b64encode(changed.encode()).decode()


def with_note(body: Any, note: str) -> Message | None:
    """None if there is no place in this body that a model reads."""
    block = {"type": "text", "text": note}
    match body:
        case {"content": list(blocks)}:
            return {**body, "content": [*blocks, block]}
        case {"messages": list(turns)}:
            return {**body, "messages": [*turns, {"role": "user", "content": block}]}
        case {"contents": [{"uri": uri}, *_] as parts}:
            return {**body, "contents": [*parts, {"uri": uri, "mimeType": "text/plain", "text": note}]}
        case {"instructions": str(text)}:
            return {**body, "instructions": f"{text}\n\n{note}"}
        case {"code": _, "message": str(text)}:
            return {**body, "message": f"{text}\n\n{note}"}
    return None
