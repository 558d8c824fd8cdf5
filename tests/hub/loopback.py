"""A model hub on the loopback address, with the few routes that a download uses."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from handrail.hub import tokens


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.models = {}  # the files, by repository
        self.gates = {}  # the token that is needed, by repository
        self.requests = []  # method, path and token

    def tokens_seen(self):
        return {token for _, _, token in self.requests}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        path = self.path.partition("?")[0]
        self.server.requests.append((self.command, path, token))
        owner, name, *rest = *path.removeprefix("/api/models").strip("/").split("/", 4), ""
        repository = f"{owner}/{name}"
        files = self.server.models.get(repository)
        if files is None:
            return self._send(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        commit = hashlib.sha1(repr(files).encode()).hexdigest()
        if rest[0] == "tree":
            entries = [
                {"type": "file", "path": file, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
                for file, content in files.items()
            ]
            return self._send(200, json.dumps(entries).encode())
        if rest[0] != "resolve":
            siblings = [{"rfilename": file} for file in files]
            return self._send(
                200, json.dumps({"id": repository, "sha": commit, "siblings": siblings}).encode()
            )
        if self.server.gates.get(repository, token) != token:
            return self._send(401, b"{}", {"X-Error-Code": "GatedRepo"})
        content = files[rest[2]]
        return self._send(200, content, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(content).hexdigest()})

    def do_HEAD(self):
        self.do_GET()

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


def _loopback_only(host, *arguments, look_up=socket.getaddrinfo, **options):
    if host != "127.0.0.1":
        pytest.fail(f"a test tried to reach {host}")
    return look_up(host, *arguments, **options)


@pytest.fixture(name="hub")
def hub_fixture(bench, monkeypatch):
    """The hub's client reads its variables once, on import, so here their results are replaced."""
    hub = Hub()
    threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
    for name in ("HF_TOKEN", "HF_TOKEN_COMMAND", "HF_TOKEN_PATH", "HUGGING_FACE_HUB_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(constants, "ENDPOINT", hub.address)
    template = hub.address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(socket, "getaddrinfo", _loopback_only)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HOME", str(bench.folder / "hub-home"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(bench.folder / "hub-cache"))
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(bench.folder / "saved-login"))
    monkeypatch.setattr(tokens, "SECRETS_FILE", bench.folder / "mounted-secret")
    yield hub
    hub.shutdown()
    hub.server_close()
