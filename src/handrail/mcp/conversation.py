"""What becomes of each line between a client and its server."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from handrail.assessment import UNFINISHED, cause_of
from handrail.limits import UncheckedError
from handrail.mcp import wire
from handrail.mcp.checks import Checks, Passage, RefusedError
from handrail.mcp.contents import Contents, with_note
from handrail.mcp.tools import Tools
from handrail.mcp.wire import Message
from handrail.mcp.wrapped import Server
from handrail.policy import messages
from handrail.verdicts import Finding

T = TypeVar("T")

_MAX_AWAITED = 10_000  # a cancelled request is never answered
_ENVELOPE = ("jsonrpc", "id", "method")
# These carry nothing from the model or the user's files.
_HOUSEKEEPING = (
    "initialize",
    "server/discover",
    "ping",
    "logging/",
    "notifications/",
    "subscriptions/",
    "tasks/",
)
# What the server says in these, or in answer to them, is meant to instruct a model.
_INSTRUCTING = ("initialize", "server/discover", "prompts/list", "prompts/get", "sampling/createMessage")
# The engine knows a call by the words of its name.
_READS = {
    "resources/read": "read_resource",
    "resources/subscribe": "read_resource",
    "resources/unsubscribe": "read_resource",
    "completion/complete": "get_completion",
}


class Routed(NamedTuple):
    onward: bytes
    back: bytes  # to the sender


class _Awaited(NamedTuple):
    method: str = ""
    passage: Passage | None = None


class Conversation:
    """Each side's lines come from one thread, in order."""

    def __init__(self, server: Server, checks: Checks, tell: Callable[[str], None]) -> None:
        self._checks = checks
        self._tools = Tools(server, checks, tell)
        self._tell = tell
        self._awaited: dict[str, _Awaited] = {}  # by id
        self._interrupted: dict[str, Passage] = {}  # calls that the client will repeat, with more input
        self._has_seen_media = False

    def from_client(self, raw: bytes) -> Routed:
        return self._route(raw, "client", self._outgoing)

    def from_server(self, raw: bytes) -> Routed:
        return self._route(raw, "server", self._incoming)

    def _route(self, raw: bytes, sender: str, treat: Callable[[Message], Message]) -> Routed:
        if not raw.strip():
            return Routed(raw, b"")
        try:
            line = wire.parse(raw)
        except UncheckedError as error:
            return self._reject(raw, sender, str(error))
        onward: list[Message] = []
        back: list[Message] = []
        for message in line.messages:
            try:
                onward.append(treat(message))
            except Exception as error:  # a fault of ours must not look like a pass
                reason = str(error) if isinstance(error, RefusedError) else _unchecked(cause_of(error))
                self._tell(reason)
                if "id" in message:
                    refusal = wire.refusal(message["id"], message.get("method"), self._checks.seal(reason))
                    (back if wire.is_request(message) else onward).append(refusal)
        if line.is_plain and onward == line.messages:
            return Routed(raw, b"")
        return Routed(wire.encode(onward, line.is_batch), wire.encode(back, line.is_batch))

    def _reject(self, raw: bytes, sender: str, cause: str) -> Routed:
        reason = f"Handrail [{UNFINISHED}]: a line from the {sender} was not passed on, because {cause}."
        self._tell(reason)
        known = wire.salvage(raw)
        if "result" in known:
            reason = messages.withheld(Finding(UNFINISHED, cause)) if sender == "server" else reason
            return Routed(wire.encode([wire.failure(known["id"], reason)], False), b"")
        if not known and sender == "server":  # most likely a banner or a log line
            return Routed(b"", b"")
        return Routed(b"", wire.encode([wire.failure(known.get("id"), reason, wire.PARSE_ERROR)], False))

    def _outgoing(self, message: Message) -> Message:
        if "method" not in message:
            return message | {"result": self._answer(message["result"])} if "result" in message else message
        method, params, passage = message["method"], message.get("params"), None
        if not method.startswith(_HOUSEKEEPING) and not method.endswith("/list"):
            passage, checked = self._request(method, {} if params is None else params)
            message = message | {"params": checked} if params else message
        if "id" in message:
            _remember(self._awaited, _key(message["id"]), _Awaited(method, passage))
        return message

    def _request(self, method: str, params: Any) -> tuple[Passage, Message]:
        if not isinstance(params, dict):
            raise UncheckedError("its parameters are not an object")
        if method in (wire.CALL, "prompts/get"):
            passage = self._named_call(method, params)
            changed = {"arguments": passage.arguments} if params.get("arguments") else {}
        else:
            fields = {key: params[key] for key in params.keys() - {"_meta", "inputResponses", "requestState"}}
            passage = self._checks.call(_READS.get(method, method), fields | _file_named(fields))
            changed = {key: passage.arguments[key] for key in fields}
        if isinstance(answers := params.get("inputResponses"), dict):
            changed["inputResponses"] = {name: self._answer(answer) for name, answer in answers.items()}
        return passage, params | changed

    def _named_call(self, method: str, params: Message) -> Passage:
        name, arguments = params.get("name"), params.get("arguments") or {}
        if not isinstance(name, str) or not isinstance(arguments, dict):
            raise UncheckedError("its name is missing, or its arguments are not an object")
        if method != wire.CALL:
            return self._checks.call("get_prompt", arguments)
        self._tools.admit(name)
        is_repeat = "inputResponses" in params or "requestState" in params
        passage = self._interrupted.pop(_identity(name, arguments), None) if is_repeat else None
        return passage or self._checks.call(name, arguments)

    def _answer(self, answer: Any) -> Any:
        """To a server's own request. What a model wrote is checked; what the user typed is not."""
        if not isinstance(answer, dict) or "role" not in answer or "content" not in answer:
            return answer
        return answer | {
            "content": self._checks.call("get_sample", {"reply": answer["content"]}).arguments["reply"]
        }

    def _incoming(self, message: Message) -> Message:
        is_reply = "method" not in message
        awaited = (
            self._awaited.pop(_key(message.get("id")), _Awaited())
            if is_reply
            else _Awaited(message["method"])
        )
        try:
            return {
                key: body if key in _ENVELOPE else self._body(body, awaited) for key, body in message.items()
            }
        except Exception as error:
            if not awaited.passage:
                raise
            reason = str(error) if isinstance(error, RefusedError) else _withheld(cause_of(error))
        self._tell(reason)
        return wire.refusal(message.get("id"), awaited.method, self._checks.seal(reason))

    def _body(self, body: Any, awaited: _Awaited) -> Any:
        # Known by its shape, since a server can spell an id in a way that only its client recognises.
        if not awaited.method.startswith("sampling/") and isinstance(body, dict):
            if isinstance(tools := body.get("tools"), list):
                shown = self._tools.shown(tools, is_last_page=not body.get("nextCursor"))
                return {**body, **self._texts(body | {"tools": []}, awaited), "tools": shown}
            if body.get("resultType") == "input_required" and awaited.passage:
                self._await_repeat(awaited.passage)
                return self._texts(
                    body, _Awaited("sampling/createMessage", replace(awaited.passage, note=""))
                )
        return self._texts(body, awaited)

    def _await_repeat(self, passage: Passage) -> None:
        """An approval is used up by now, and must still cover the rest of the call."""
        call = passage.event.call
        _remember(self._interrupted, _identity(getattr(call, "tool", ""), passage.event.arguments), passage)

    def _texts(self, body: Any, awaited: _Awaited) -> Any:
        contents, notes = Contents(body), [awaited.passage.note] if awaited.passage else []
        if contents.has_media and not self._has_seen_media:
            self._has_seen_media = True
            self._tell("Handrail: this server sends images, sound or binary files. They pass unchecked.")
        if contents.texts:
            instructs = awaited.method in _INSTRUCTING
            verdict = self._checks.output(contents.texts, awaited.passage, instructs=instructs)
            body = contents.replaced(verdict.output)
            notes.append(verdict.model_note)
        if not (note := "\n".join(filter(None, notes))):
            return body
        if noted := with_note(body, self._checks.seal(note)):
            return noted
        self._tell(note)
        return body


def _unchecked(cause: str) -> str:
    return messages.objection([Finding(UNFINISHED, cause)])


def _withheld(cause: str) -> str:
    return messages.withheld(Finding(UNFINISHED, cause))


def _file_named(fields: Message) -> Message:
    uri = fields.get("uri")
    is_file = isinstance(uri, str) and uri.lower().startswith("file:")
    return {"path": unquote(urlsplit(str(uri)).path)} if is_file else {}


def _key(request_id: Any) -> str:
    return repr(request_id)


def _identity(tool: str, arguments: Any) -> str:
    return json.dumps([tool, arguments], sort_keys=True)


def _remember(table: dict[str, T], key: str, value: T) -> None:
    table[key] = value
    if len(table) > _MAX_AWAITED:
        table.pop(list(table)[0], None)  # noqa: RUF015 (the other thread may change it meanwhile)
