"""A loopback server that takes both kinds of export, and misbehaves on request."""

import json
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest


def plain(value):
    kind = value.WhichOneof("value")
    return (
        [plain(each) for each in value.array_value.values] if kind == "array_value" else getattr(value, kind)
    )


def attributes(message):
    return {pair.key: plain(pair.value) for pair in message.attributes}


class Request:
    def __init__(self, handler):
        self.time = time.time()
        self.path, self.headers = handler.path, handler.headers
        self.body = handler.rfile.read(int(self.headers["Content-Length"]))

    def otlp(self):
        if self.headers["Content-Type"] == "application/x-protobuf":
            return ExportLogsServiceRequest.FromString(self.body)
        return json_format.Parse(self.body, ExportLogsServiceRequest())

    def ids(self):
        if self.path.endswith("/v1/events/batch"):
            return [event["event_id"] for event in json.loads(self.body)]
        records = self.otlp().resource_logs[0].scope_logs[0].log_records
        return [attributes(record)["log.record.uid"] for record in records]


class Receiver:
    """Each step of `script` answers one request: a status, (status, headers), "hang" or "drop"."""

    def __init__(self):
        self.script = deque()
        self.usual = lambda request: 200
        self.requests, self.accepted = [], []
        self.port, self.tls = 0, None
        self.start()

    @property
    def url(self):
        return f"http{'s' * bool(self.tls)}://127.0.0.1:{self.port}"

    def ids(self):
        return [each for request in self.accepted for each in request.ids()]

    def start(self):
        receiver, self._stopped = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                receiver._answer(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, handler):
        request = Request(handler)
        self.requests.append(request)
        step = self.script.popleft() if self.script else self.usual(request)
        if step == "hang":
            self._stopped.wait()
        if step in ("hang", "drop"):
            return
        status, headers = step if isinstance(step, tuple) else (step, {})
        if status == 200:
            self.accepted.append(request)
        handler.send_response(status)
        for name, value in (headers | {"Content-Length": "0"}).items():
            handler.send_header(name, value)
        handler.end_headers()


@pytest.fixture(name="receiver")
def receiver_fixture():
    receiver = Receiver()
    yield receiver
    receiver.stop()
