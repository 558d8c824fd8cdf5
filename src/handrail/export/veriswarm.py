"""VeriSwarm's batch ingestion API, and the file in which its own tools keep their credentials."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from handrail.activity.entries import Answer, Entry
from handrail.config.servers import check_address
from handrail.disk import read_text
from handrail.events import Moment
from handrail.export.destination import Destination, ExportError

API_KEY, AGENT_KEY, API_URL, AGENT_ID = (
    "VERISWARM_API_KEY",
    "VERISWARM_AGENT_KEY",
    "VERISWARM_API_URL",
    "GUARD_AGENT_ID",
)

_DEFAULT_URL = "https://api.veriswarm.ai"
_DEFAULT_AGENT = "claude-code-session"  # what its own hook sends
_ASSIGNMENT = re.compile(r"""\s*(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s#]\S*))?""")
_EVENT_TYPES = {
    Moment.START: "agent.session.started",
    Moment.BEFORE_TOOL: "tool.call.requested",
    Moment.AFTER_TOOL: "tool.call.success",
    Moment.FAILED_TOOL: "tool.call.failure",
}


def read_credentials(file: Path) -> dict[str, str]:
    found = map(_ASSIGNMENT.match, (read_text(str(file)) or "").splitlines())
    return {match[1]: (match[2] or match[3] or match[4] or "").strip() for match in found if match}


def has_key(credentials: Mapping[str, str]) -> bool:
    return bool(credentials.get(AGENT_KEY) or credentials.get(API_KEY))


def with_credentials(text: str, changes: Mapping[str, str]) -> str:
    """The file's other lines stay. Values are quoted, since shell scripts source it."""
    kept = [
        line for line in text.splitlines() if not ((match := _ASSIGNMENT.match(line)) and match[1] in changes)
    ]
    return "\n".join([*kept, *(f"{name}={shlex.quote(value)}" for name, value in changes.items()), ""])


def destination(credentials: Mapping[str, str]) -> Destination:
    for name in (API_KEY, AGENT_KEY, API_URL, AGENT_ID):
        if not re.fullmatch(r"[!-&(-~]*", credentials.get(name, "")):
            raise ExportError(f"{name} holds a space, a quote or a character outside ASCII")
    url = credentials.get(API_URL) or _DEFAULT_URL
    try:
        check_address(url)
    except ValueError as error:
        raise ExportError(f"{API_URL} must be {error}") from None
    agent, agent_key = credentials.get(AGENT_ID) or _DEFAULT_AGENT, credentials.get(AGENT_KEY)

    def encode(entries: Sequence[Entry]) -> bytes:
        return msgspec.json.encode([_event(entry, agent) for entry in entries])

    return Destination(
        url=f"{url.rstrip('/')}/v1/events/batch",
        login={"x-agent-api-key": agent_key} if agent_key else {"x-api-key": credentials.get(API_KEY, "")},
        content_type="application/json",
        encode=encode,
        batch_size=50,
    )


def _event(entry: Entry, agent: str) -> dict[str, Any]:
    fields = msgspec.to_builtins(entry)
    is_blocked = entry.event is Moment.BEFORE_TOOL and entry.verdict is Answer.DENY
    return {
        "event_id": fields.pop("id"),
        "agent_id": agent,
        "source_type": "guard_hook",
        "event_type": "tool.call.blocked" if is_blocked else _EVENT_TYPES.get(entry.event, "guard.finding"),
        "occurred_at": fields.pop("time"),
        "payload": {"session_id": fields.pop("session", ""), **fields},
    }
