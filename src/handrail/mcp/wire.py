"""JSON-RPC messages, one line each."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from msgspec import Struct

from handrail.hosts.payload import without_lone_surrogates
from handrail.limits import MAX_PAYLOAD_BYTES, UncheckedError

Message = dict[str, Any]

CALL = "tools/call"
PARSE_ERROR = -32700
REFUSED = -32000  # the first of the codes that JSON-RPC leaves to servers

_CHUNK_BYTES = 1 << 16
_EDGE_BYTES = 1024
_ID = rb'"id"\s*:\s*(-?\d{1,30}|"[\w .:/-]*")\s*'
_PLAIN_MEMBER = rb'"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*'
_ID_AT_START = re.compile(rb"\s*\{\s*(?:%b,\s*)*%b," % (_PLAIN_MEMBER, _ID))
_ID_AT_END = re.compile(rb",\s*%b(?:,\s*%b)*\}\s*\Z" % (_ID, _PLAIN_MEMBER))


class Line(Struct, frozen=True):
    messages: list[Message]
    is_batch: bool
    is_plain: bool  # every parser reads the same messages in it, so its own bytes may be passed on


def read_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """A line past the limit loses its middle, and is still too long for `parse`."""
    while line := stream.readline(MAX_PAYLOAD_BYTES + 1):
        if len(line) > MAX_PAYLOAD_BYTES:
            end = line[-_EDGE_BYTES:]
            while not end.endswith(b"\n") and (chunk := stream.readline(_CHUNK_BYTES)):
                end = (end + chunk)[-_EDGE_BYTES:]
            line += end
        yield line


def parse(raw: bytes) -> Line:
    if len(raw) > MAX_PAYLOAD_BYTES:
        raise UncheckedError(f"it is larger than {MAX_PAYLOAD_BYTES // 2**20} MB")
    repeats_a_key = False

    def as_object(pairs: list[tuple[str, Any]]) -> Message:
        nonlocal repeats_a_key
        members = dict(pairs)
        repeats_a_key |= len(members) < len(pairs)
        return members

    text = without_lone_surrogates(raw).decode("utf-8-sig", "replace")
    try:
        value = json.loads(text, object_pairs_hook=as_object)
    except ValueError:
        raise UncheckedError("it is not valid JSON") from None
    except RecursionError:
        raise UncheckedError("it is nested too deeply") from None
    messages = value if isinstance(value, list) else [value]
    if not messages or not all(map(_is_message, messages)):
        raise UncheckedError("it is not a JSON-RPC message")
    # Some readers end a line at a carriage return, and would find another message in its middle.
    is_plain = not repeats_a_key and "\r" not in text.rstrip() and text.encode() == raw
    return Line(messages, isinstance(value, list), is_plain)


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict) or isinstance(value.get("id"), list | dict):
        return False
    return isinstance(value["method"], str) if "method" in value else "result" in value or "error" in value


def encode(messages: list[Message], is_batch: bool) -> bytes:
    if not messages:
        return b""
    return json.dumps(messages if is_batch else messages[0], separators=(",", ":")).encode() + b"\n"


def salvage(raw: bytes) -> Message:
    """What the ends of a line that cannot be parsed say of it, so that nobody waits for it for ever."""
    start, end = raw[:_EDGE_BYTES], raw[-_EDGE_BYTES:]
    found = _ID_AT_START.match(start) or _ID_AT_END.search(end)
    if not found:
        return {}
    kind = re.search(rb'"(method|params|result|error)"\s*:', start)
    is_reply = kind and kind[1] in (b"result", b"error")
    request_id = found[1][1:-1].decode() if found[1].startswith(b'"') else int(found[1])
    return {"id": request_id} | ({"result": None} if is_reply else {"method": ""})


def is_request(message: Message) -> bool:
    return "method" in message and "id" in message


def failure(request_id: Any, reason: str, code: int = REFUSED) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": reason}}


def refusal(request_id: Any, method: str | None, reason: str) -> Message:
    """Clients show a tool's error to the model, which many do not do with a protocol error."""
    if method != CALL:
        return failure(request_id, reason)
    result = {"content": [{"type": "text", "text": reason}], "isError": True, "resultType": "complete"}
    return {"jsonrpc": "2.0", "id": request_id, "result": result}
