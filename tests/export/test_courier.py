"""The courier in a thread of the test, with short pauses."""

import json
import shutil
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate

import pytest
from export.receiver import Receiver, attributes
from installation.account import wait_until
from support.recorded import line

from handrail.config.settings import Export
from handrail.export import courier, posting, targets, veriswarm
from handrail.export.destination import ExportError
from handrail.export.outbox import Outbox
from handrail.export.standing import standings


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(courier, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(courier, "FIRST_PAUSE_SECONDS", 0.01)


def set_up(bench, receiver, name="otlp", more="flush_seconds = 0.01"):
    bench.configure(f"[export]\n{more}\n" + f"otlp_endpoint = '{receiver.url}'" * (name == "otlp"))
    if name == "veriswarm":
        (bench.folders.home / ".veriswarm").mkdir(exist_ok=True)
        (bench.folders.home / ".veriswarm/env").write_text(
            f"VERISWARM_API_URL={receiver.url}\nVERISWARM_API_KEY=k"
        )
    return Outbox(bench.folders, name)


def put(outbox, count=1, **fields):
    lines = [line(**fields) for _ in range(count)]
    for each in lines:
        outbox.put(each, 5e6)
    return [json.loads(each)["id"] for each in lines]


@contextmanager
def running(bench, name="otlp"):
    own = courier.Courier(bench.folders, name)
    (own.outbox.folder / "dismissed").unlink(missing_ok=True)
    thread = threading.Thread(target=own.run)
    thread.start()
    try:
        yield
    finally:
        own.outbox.dismiss_courier()
        thread.join()


def deliver(bench, outbox):
    with running(bench, outbox.folder.name):
        wait_until(outbox.is_empty, 120)


def first_failure(bench, outbox):
    put(outbox)
    with running(bench):
        wait_until(lambda: outbox.progress().error)
    assert outbox.waiting() == 1
    return standings(bench.folders)[0].problems[0]


@pytest.mark.parametrize("name", ["otlp", "veriswarm"])
def test_none_of_ten_thousand_is_lost_through_timeouts_errors_and_restarts(
    bench, receiver, name, monkeypatch
):
    monkeypatch.setattr(posting, "TIMEOUT_SECONDS", 0.5)
    outbox = set_up(bench, receiver, name)
    receiver.script += [200, "hang", 429, 200, 500, "drop", 200, 503, 400, 200]
    sent = put(outbox, 3000)
    with running(bench, name):
        sent += put(outbox, 3000)
        wait_until(lambda: not receiver.script, 60)
        receiver.stop()
        sent += put(outbox, 3000)
        wait_until(lambda: "cannot be reached" in outbox.progress().error, 60)
    receiver.start()
    with running(bench, name):
        sent += put(outbox, 1000)
        wait_until(outbox.is_empty, 120)
    assert list(dict.fromkeys(receiver.ids())) == sent
    assert len(receiver.ids()) <= 11_000  # only a batch whose answer was lost comes again
    assert name == "otlp" or max(len(request.ids()) for request in receiver.requests) == 50
    assert standings(bench.folders)[0].problems == []


@pytest.mark.parametrize("encoding", ["json", "protobuf"])
def test_a_log_record(bench, receiver, encoding):
    more = f"otlp_encoding = '{encoding}'\notlp_headers.Authorization = 'Bearer t'"
    more += "\notlp_attributes.team = 'größe'"
    outbox = set_up(bench, receiver, more=more)
    fields = {"session": "s", "rules": ["git/clean", "git/force-push"], "latency_ms": 1.5, "approved": True}
    (sent,) = put(outbox, time="2026-03-01T12:00:00.000123Z", verdict="ask", input_bytes=70_000, **fields)
    deliver(bench, outbox)
    (request,) = receiver.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/logs", "Bearer t")
    assert request.headers["Content-Type"].endswith(encoding)
    (logs,) = request.otlp().resource_logs
    assert attributes(logs.resource).items() >= {"service.name": "handrail", "team": "größe"}.items()
    assert logs.scope_logs[0].scope.name == "handrail"
    (record,) = logs.scope_logs[0].log_records
    assert (record.time_unix_nano, record.event_name) == (1_772_366_400_000_123_000, "handrail.before_tool")
    assert (record.severity_number, record.severity_text) == (13, "WARN")
    assert record.body.string_value == "before-tool Bash ask git/clean git/force-push"
    own = {"v": 1, "host": "claude", "event": "before-tool", "input_bytes": 70_000, "output_bytes": 0}
    own |= {"verdict": "ask", "rules": fields["rules"], "latency_ms": 1.5, "approved": True}
    standard = {"log.record.uid": sent, "session.id": "s", "gen_ai.tool.name": "Bash"}
    assert attributes(record) == standard | {f"handrail.{name}": value for name, value in own.items()}


def test_fewer_than_fifty_wait_until_a_start_or_their_time(bench, receiver):
    outbox = set_up(bench, receiver, more="flush_seconds = 3600")
    put(outbox, 49)
    with running(bench):
        time.sleep(0.3)
        assert receiver.requests == []
        for act in (
            lambda: put(outbox),
            lambda: put(outbox, 2) and outbox.hurry(),
            lambda: put(outbox, 3) and set_up(bench, receiver),
        ):
            act()
            wait_until(outbox.is_empty)
    assert [len(request.ids()) for request in receiver.requests] == [50, 2, 3]


@pytest.mark.parametrize("header", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_is_kept_to_even_by_the_next_courier(bench, receiver, header):
    outbox = set_up(bench, receiver)
    receiver.usual = lambda request: (429, {"Retry-After": header()})
    assert "answers 429" in first_failure(bench, outbox)
    receiver.usual = lambda request: 200
    outbox.hurry()
    deliver(bench, outbox)
    first, second = receiver.requests[-2:]
    assert second.time - first.time >= 1
    assert first.ids() == second.ids()


def test_pauses_grow(bench, receiver):
    outbox = set_up(bench, receiver)
    receiver.script += [500] * 7
    put(outbox)
    deliver(bench, outbox)
    assert receiver.requests[-1].time - receiver.requests[-2].time >= 0.01 * 2**6 / 2


def test_batches_that_are_too_large_or_partly_known_are_split(bench, receiver):
    outbox = set_up(bench, receiver, "veriswarm")
    sent = put(outbox, 40)
    receiver.usual = lambda request: (
        413 if len(request.ids()) > 10 else 409 if sent[3] in request.ids() else 200
    )
    deliver(bench, outbox)
    assert receiver.ids() == sent[:3] + sent[4:]


def test_a_redirect_is_not_followed(bench, receiver):
    elsewhere = Receiver()
    receiver.usual = lambda request: (307, {"Location": f"{elsewhere.url}/v1/logs"})
    problem = first_failure(bench, set_up(bench, receiver))
    elsewhere.stop()
    assert "is stuck since" in problem
    assert ("redirects are not followed" in problem, elsewhere.requests) == (True, [])


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_certificate_must_be_trusted(bench, receiver):
    key, certificate = bench.folder / "key.pem", bench.folder / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    receiver.stop()
    receiver.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    receiver.tls.load_cert_chain(certificate, key)
    receiver.start()
    assert "certificate is not trusted" in first_failure(bench, set_up(bench, receiver))
    deliver(bench, set_up(bench, receiver, more=f"ca_file = '{certificate}'"))
    assert len(receiver.ids()) == 1


def test_a_full_outbox_drops_its_oldest_entries_and_says_so(bench, receiver):
    outbox, lines = set_up(bench, receiver), [line() for _ in range(500)]
    for each in lines:
        outbox.put(each, 20_000)
    assert "dropped its oldest entries" in standings(bench.folders)[0].problems[0]
    deliver(bench, outbox)
    kept = receiver.ids()
    assert 80 < len(kept) < 130
    assert kept == [json.loads(each)["id"] for each in lines[-len(kept) :]]


# From here on, nothing is sent.


@pytest.mark.parametrize(
    ("endpoint", "headers", "is_refused"),
    [
        ("http://collector.test:1", {"token": "t"}, True),
        ("http://user:word@collector.test:1", {}, True),
        ("http://collector.test:1?key=t", {}, True),
        ("http://127.0.0.1.test:1", {"token": "t"}, True),
        ("http://collector.test:1", {}, False),
        ("https://collector.test:1/otlp/v1/logs/", {"token": "t"}, False),
        ("http://[::1]:1", {"token": "t"}, False),
    ],
)
def test_credentials_never_travel_in_clear_text(tmp_path, endpoint, headers, is_refused):
    settings = Export(otlp_endpoint=endpoint, otlp_headers=headers)
    if is_refused:
        with pytest.raises(ExportError, match="clear text"):
            targets.destination("otlp", settings, tmp_path)
    else:
        assert targets.destination("otlp", settings, tmp_path).url.split("/v1/")[1:] == ["logs"]


@pytest.mark.parametrize(
    "text",
    [
        "VERISWARM_API_KEY=a#1=",
        "\ufeffVERISWARM_API_KEY=a#1=\r\n\r\nGUARD_AGENT_ID=\r\n",
        '# VERISWARM_AGENT_KEY=old\n  export VERISWARM_API_KEY = "a#1="  # mine\n',
        "VERISWARM_API_KEY=old\nVERISWARM_API_KEY='a#1='\nVERISWARM_AGENT_KEY= # none",
    ],
)
def test_the_credentials_file_as_people_save_it(tmp_path, text):
    (tmp_path / "env").write_text(text)
    assert veriswarm.destination(veriswarm.read_credentials(tmp_path / "env")).login == {"x-api-key": "a#1="}
