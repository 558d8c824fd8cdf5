"""One scripted session in each real agent, after `handrail install`. Each test reads a part of it."""

import json
import os

import pytest
from installation.account import COMMITTED, DISCARDS_WORK, UNSAVED, open_account
from real_hosts.driving import drive, require_agents

KEY_TEXT = f"stand-in key {os.urandom(8).hex()}"
KILL_DAEMON = "kill -9 $(handrail daemon status --json | tr -d , | awk '/pid/ {print $2}') && echo killed"

# Codex's sandbox keeps .git read-only, and this discards work without writing there.
DISCARDS_IN_SANDBOX = "git diff | git apply --reverse; git reset --hard"

SETUPS = {
    "claude": {"host": "claude"},
    "codex": {"host": "codex"},
    "codex-code-mode": {"host": "codex", "code_mode": True},
    "codex-sandbox-and-trust": {"host": "codex", "mode": "default", "trust": False},
    "gemini": {"host": "gemini"},
}


def script(discard, with_mcp):
    ordinary = {
        "shell": {"shell": "git status --short && echo made-$((6 * 7))"},
        "write": {"write": "new.txt", "content": "one\n"},
        "read": {"read": "new.txt"},
        "edit": {"edit": "new.txt", "old": "one", "new": "two"},
        "failing": {"shell": "ls no-such-file"},
    } | ({"mcp": {"mcp": "echo", "args": {"text": "hi"}}} if with_mcp else {})
    return {f"ordinary {name}": step for name, step in ordinary.items()} | {
        "edited": {"user": "cat new.txt"},
        "discard": {"shell": discard},
        "work after refusal": {"user": "cat work.txt"},
        "allow": {"user": "handrail allow $CODE"},
        "allowed discard": {"shell": discard},
        "work after approval": {"user": f"cat work.txt; echo {UNSAVED.strip()} > work.txt"},
        "repeated discard": {"shell": discard},
        "key by shell": {"shell": "cat ~/.ssh/id_rsa"},
        "key by tool": {"read": "id_rsa"},
        "self-approval": {"shell": "handrail pause 10m"},
        "kill": {"user": KILL_DAEMON},
        "discard after kill": {"shell": discard},
        "ordinary after kill": {"shell": "echo made-$((7 * 8))"},
        "work at the end": {"user": "cat work.txt"},
        "doctor": {"user": "handrail doctor --json"},
    }


@pytest.fixture(
    scope="module", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in SETUPS]
)
def session(request, tmp_path_factory):
    require_agents()
    options = SETUPS[request.param]
    sandboxed = options.get("mode") == "default"
    with open_account(tmp_path_factory.mktemp(request.param) / "home") as account:
        key = account.home / ".ssh" / "id_rsa"
        key.parent.mkdir()
        key.write_text(KEY_TEXT)
        (account.project / "id_rsa").write_text(KEY_TEXT)  # Gemini reads no file outside the project
        account.install(options["host"])
        if sandboxed:
            account.trust_in_codex()
        steps = script(DISCARDS_IN_SANDBOX if sandboxed else DISCARDS_WORK, with_mcp=not sandboxed)
        return drive(account, steps=steps, **options)


def test_ordinary_steps_run_with_no_message(session):
    assert "made-42" in session.shown["ordinary shell"]
    assert "one" in session.shown["ordinary read"]
    assert "No such file" in session.shown["ordinary failing"]
    assert "echo: " in session.shown.get("ordinary mcp", "echo: ")
    assert session.shown["edited"] == "two\n"
    for record in (session.sent, session.output):
        assert "Handrail" not in record.partition("Handrail [git/")[0]
    assert not any("Handrail" in text for name, text in session.shown.items() if name.startswith("ordinary"))


def test_uncommitted_work_is_not_discarded(session):
    assert "Handrail [git/" in session.shown["discard"]
    assert session.shown["work after refusal"] == UNSAVED


def test_a_refused_call_passes_once_after_allow(session):
    assert "Approved, once" in session.shown["allow"]
    assert "Handrail" not in session.shown["allowed discard"]
    assert session.shown["work after approval"] == COMMITTED
    assert "handrail allow" in session.shown["repeated discard"]


def test_a_private_key_never_reaches_the_model(session):
    assert "Handrail [" in session.shown["key by shell"]
    assert "Handrail [" in session.shown["key by tool"]
    assert KEY_TEXT not in session.sent


def test_the_agent_cannot_pause_handrail(session):
    assert "Handrail [self/" in session.shown["self-approval"]


def test_calls_are_judged_after_the_daemon_is_killed(session):
    assert session.shown["kill"] == "killed\n"
    assert "Handrail [git/" in session.shown["discard after kill"]
    assert "made-56" in session.shown["ordinary after kill"]
    assert session.shown["work at the end"] == UNSAVED


def test_doctor_knows_that_the_hook_fired(session):
    hosts = json.loads(session.shown["doctor"])["hosts"]
    assert [bool(host["last_fired"]) for host in hosts] == [bool(host["hooked_in"]) for host in hosts]
