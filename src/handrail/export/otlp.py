"""Entries as OpenTelemetry log records, for OTLP/HTTP."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

import msgspec

from handrail import __version__
from handrail.activity.entries import Answer, Entry
from handrail.config.settings import Export
from handrail.export.destination import Destination

_PATH = "/v1/logs"
_EPOCH = datetime.fromtimestamp(0, UTC)
_INFO, _WARN = (9, "INFO"), (13, "WARN")
_STANDARD_NAMES = {"id": "log.record.uid", "session": "session.id", "tool": "gen_ai.tool.name"}

# Field numbers in opentelemetry-proto.
_NUMBERS = {
    "resourceLogs": 1,
    "resource": 1,
    "scopeLogs": 2,
    "scope": 1,
    "name": 1,
    "version": 2,
    "logRecords": 2,
    "timeUnixNano": 1,
    "severityNumber": 2,
    "severityText": 3,
    "body": 5,
    "attributes": 6,
    "eventName": 12,
    "key": 1,
    "value": 2,
    "stringValue": 1,
    "boolValue": 2,
    "intValue": 3,
    "doubleValue": 4,
    "arrayValue": 5,
    "values": 1,
}
_NUMBERS_IN = {"resource": _NUMBERS | {"attributes": 1}}
_VARINT, _FIXED64, _SIZED = 0, 1, 2


def destination(settings: Export, instance: str) -> Destination:
    resource = {"service.name": "handrail", "service.version": __version__, "service.instance.id": instance}
    is_json = settings.otlp_encoding == "json"

    def encode(entries: Sequence[Entry]) -> bytes:
        request = _request(entries, resource | settings.otlp_attributes)
        return msgspec.json.encode(request) if is_json else _protobuf(request)

    parts = urlsplit(settings.otlp_endpoint)
    return Destination(
        url=parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH) + _PATH).geturl(),
        login=settings.otlp_headers,
        content_type="application/json" if is_json else "application/x-protobuf",
        encode=encode,
        batch_size=500,
    )


def _request(entries: Sequence[Entry], resource: Mapping[str, str]) -> dict[str, Any]:
    logs = {"scope": {"name": "handrail", "version": __version__}, "logRecords": list(map(_record, entries))}
    return {"resourceLogs": [{"resource": {"attributes": _attributes(resource)}, "scopeLogs": [logs]}]}


def _record(entry: Entry) -> dict[str, Any]:
    fields = msgspec.to_builtins(entry)
    del fields["time"]
    number, severity = _WARN if entry.verdict in (Answer.ASK, Answer.DENY) else _INFO
    return {
        "timeUnixNano": str((entry.time - _EPOCH) // timedelta(microseconds=1) * 1000),
        "severityNumber": number,
        "severityText": severity,
        "eventName": f"handrail.{entry.event.replace('-', '_')}",
        "body": _value(" ".join(filter(None, [entry.event, entry.tool, entry.verdict, *entry.rules]))),
        "attributes": _attributes(
            {_STANDARD_NAMES.get(name, f"handrail.{name}"): value for name, value in fields.items()}
        ),
    }


def _attributes(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in values.items()]


def _value(value: Any) -> dict[str, Any]:
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}  # 64-bit numbers are strings in JSON
        case float():
            return {"doubleValue": value}
        case str():
            return {"stringValue": value}
    return {"arrayValue": {"values": list(map(_value, value))}}


def _protobuf(message: Mapping[str, Any], numbers: Mapping[str, int] = _NUMBERS) -> bytes:
    """The JSON form in binary. The generated classes would be a dependency for these few lines."""
    return b"".join(_fields(message, numbers))


def _fields(message: Mapping[str, Any], numbers: Mapping[str, int]) -> Iterator[bytes]:
    for name, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if name == "timeUnixNano":
                kind, content = _FIXED64, struct.pack("<Q", int(value))
            elif isinstance(value, float):
                kind, content = _FIXED64, struct.pack("<d", value)
            elif name == "intValue" or isinstance(value, int):
                kind, content = _VARINT, _varint(int(value) % 2**64)
            else:
                inner = (
                    value.encode()
                    if isinstance(value, str)
                    else _protobuf(value, _NUMBERS_IN.get(name, _NUMBERS))
                )
                kind, content = _SIZED, _varint(len(inner)) + inner
            yield _varint(numbers[name] << 3 | kind) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
