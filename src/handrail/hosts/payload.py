"""The JSON that a host sends to its hook, and the process that sent it."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from handrail.events import Moment
from handrail.limits import MAX_PAYLOAD_BYTES, UncheckedError

_SURROGATE_ESCAPES = re.compile(
    rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
_PLAIN_FIELD = re.compile(r'"(\w+)"\s*:\s*"([^"\\]*)"')
_HEAD_BYTES = 16 * 1024


class Caller(Struct, frozen=True, kw_only=True):
    """What is known about one run of the hook, apart from its payload."""

    environment: Mapping[str, str]
    cwd: str
    host: str = ""  # as named on the hook's command line
    moment: Moment | None = None  # likewise; used when the payload does not say
    pid: int = 0  # a process that descends from the agent


class Payload(Struct, frozen=True):
    hook_event_name: str = ""
    session_id: str | None = None
    transcript_path: str | None = None
    cwd: str | None = None
    workspace_cwd: str | None = None
    permission_mode: str | None = None
    prompt: str | None = None
    file_path: str | None = None
    tool_name: str = ""
    tool_input: Any = None
    tool_response: Any = None
    error: Any = None
    source: Any = None
    agent_id: Any = None
    tool_use_id: str | None = None
    parent_tool_use_id: str | None = None
    mcp_context: dict[str, Any] | None = None
    mcp_server: Any = None
    prompt_id: Any = None
    turn_id: Any = None
    timestamp: Any = None


_decoder = msgspec.json.Decoder(Payload)


def without_lone_surrogates(raw: bytes) -> bytes:
    """Hosts cut long text in the middle of an emoji. They, too, use U+FFFD for the half that is left."""
    if b"\\ud" not in raw and b"\\uD" not in raw:
        return raw
    return _SURROGATE_ESCAPES.sub(lambda match: match[1] or rb"\ufffd", raw)


def decode(raw: bytes) -> Payload:
    if len(raw) > MAX_PAYLOAD_BYTES:
        raise UncheckedError(f"the payload is larger than {MAX_PAYLOAD_BYTES // 2**20} MB")
    try:
        return _decoder.decode(without_lone_surrogates(raw))
    except msgspec.ValidationError:
        raise UncheckedError("the payload has a field of the wrong type") from None
    except (ValueError, msgspec.DecodeError):
        raise UncheckedError("the payload is not valid JSON") from None
    except RecursionError:
        raise UncheckedError("the payload is nested too deeply") from None


def salvage(raw: bytes) -> Payload:
    """The plain fields at the start of a broken payload, which say who sent it and how to reply."""
    found = _PLAIN_FIELD.findall(raw[:_HEAD_BYTES].decode(errors="replace"))
    fields = {key: value for key, value in reversed(found) if not key.startswith(("tool_", "mcp_"))}
    fields["tool_name"] = next((value for key, value in found if key == "tool_name"), "")
    return msgspec.convert(fields, Payload)
