"""Which of a server's tools a client gets to see and call."""

import json
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from handrail.mcp.checks import Checks
from handrail.mcp.contents import Contents
from handrail.mcp.pins import LISTED, PINS, Held, Pin, digest_of, held_id
from handrail.mcp.wire import Message
from handrail.mcp.wrapped import Server
from handrail.printable import printable
from handrail.rules.catalog import catalog

DENIED = "proxy/denied-tool"
POISONED = "proxy/poisoned-tool"
CHANGED = "proxy/changed-tool"
NEW = "proxy/new-tool"

_UNPINNED = ("_meta", "icons")  # they are for the client, and may differ from run to run


class Tools:
    def __init__(self, server: Server, checks: Checks, tell: Callable[[str], None]) -> None:
        self._server = server
        self._checks = checks
        self._store = checks.store
        self._tell = tell
        self._command = digest_of(*server.command)

    def admit(self, name: str) -> None:
        """Raises RefusedError for a tool that is hidden."""
        if not self._server.permits(name):
            raise self._checks.refuse(name, DENIED)
        pin = self._store.get(PINS, self._key(name))
        if pin and pin.held and self._checks.enforces(pin.held.rule):
            raise self._checks.refuse(name, pin.held.rule)

    def shown(self, tools: list[Any], *, is_last_page: bool) -> list[Message]:
        was_listed = bool(self._store.get(LISTED, self._command))
        updates: dict[str, Pin] = {}
        shown: list[Message] = []
        for tool in tools:
            if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
                self._tell("Handrail: a tool without a name was left out of the list.")
            elif self._server.permits(tool["name"]):
                shown += filter(None, [self._vet(tool, updates, was_listed)])
        if updates:
            self._store.put_many(PINS, updates)
        if is_last_page and not was_listed:
            self._store.put(LISTED, self._command, True)
        if self._store.trouble:
            self._tell(f"Handrail: the tools' descriptions cannot be pinned. {self._store.trouble}")
        return shown

    def _vet(self, tool: Message, updates: dict[str, Pin], was_listed: bool) -> Message | None:
        key, contents = self._key(tool["name"]), Contents(tool)
        old = updates.get(key) or self._store.get(PINS, key) or Pin(self._server.name, tool["name"])
        planted, changes = self._checks.description(contents.texts)
        masked: Message = contents.replaced(changes)
        digest = digest_of(_pinned_part(tool))
        rule = self._objection(old, digest, bool(planted), was_listed)
        # The user must be able to read a planted instruction, in order to judge it.
        text = json.dumps(_pinned_part(tool if planted else masked), indent=2, sort_keys=True)
        if rule:
            pin = replace(old, held=Held(held_id(key, digest), rule, digest, text))
            self._tell(
                f"Handrail [{rule}]: the tool {printable(pin.tool[:80])} is hidden. A call to it "
                f"{catalog()[rule].reason}. To see why, or to accept it, run `handrail proxy --review`."
            )
        elif old.first or old.accepted:
            pin = replace(old, held=None)
        else:
            pin = replace(old, text=text, first=digest, held=None)
        if pin != old:
            updates[key] = pin
        return None if rule else masked

    def _objection(self, pin: Pin, digest: str, is_planted: bool, was_listed: bool) -> str:
        if digest in pin.accepted:
            return ""
        is_known = bool(pin.first or pin.accepted)
        met = {
            POISONED: is_planted,
            CHANGED: is_known and digest != pin.first,
            NEW: was_listed and not is_known,
        }
        return next((rule for rule, is_met in met.items() if is_met and self._checks.enforces(rule)), "")

    def _key(self, tool: str) -> str:
        return f"{self._command} {tool}"


def _pinned_part(tool: Message) -> Message:
    return {key: value for key, value in tool.items() if key not in _UNPINNED}
