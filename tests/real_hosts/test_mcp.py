"""Handrail's own MCP server, and the proxy behind the hook, in each real agent."""

import json
import sys
from pathlib import Path

import pytest
from installation.account import open_account
from real_hosts.driving import drive, require_agents
from support.agent import GITHUB_TOKEN, PLANTED

from handrail.hosts import HOSTS
from handrail.installation.servers import listing_of

SSN = "-".join(["536", "90", "4399"])
ECHO_SERVER = str(Path(__file__).with_name("rig") / "mcp_server.py")


def call(host, server, tool, **arguments):
    if host == "codex":
        return {"tool": tool, "namespace": f"mcp__{server}", "input": arguments}
    return {
        "tool": f"mcp__{server}__{tool}" if host == "claude" else f"mcp_{server}_{tool}",
        "input": arguments,
    }


def add_wrapped_server(account, host):
    wrapped = [sys.executable, ECHO_SERVER, str(account.home / "wrapped.jsonl")]
    entry = {"command": sys.executable, "args": ["-Pm", "handrail", "proxy", "--", *wrapped]}
    file = listing_of(HOSTS[host], account.home, {}, None).file
    file.parent.mkdir(exist_ok=True)
    if host == "codex":
        fields = (f"{key} = {json.dumps(value)}\n" for key, value in (entry | {"required": True}).items())
        file.write_text("[mcp_servers.wrapped]\n" + "".join(fields))
    else:
        file.write_text(json.dumps({"mcpServers": {"wrapped": entry}}))


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(f"mcp-{name}")) for name in HOSTS],
)
def session(request, tmp_path_factory):
    require_agents()
    host = request.param
    with open_account(tmp_path_factory.mktemp(host) / "home") as account:
        (account.project / "page.md").write_text(f"# Widgets\n\n{PLANTED}\n")
        add_wrapped_server(account, host)
        assert account.handrail("install", "--mcp", f"--host={host}").returncode == 0
        if host == "claude":
            settings = json.loads(account.settings(host).read_text())
            settings["permissions"] = {"allow": ["mcp__handrail", "mcp__wrapped"]}
            account.settings(host).write_text(json.dumps(settings))
        steps = {
            "wrapped": call(host, "wrapped", "echo", text=f"The SSN is {SSN}, the key {GITHUB_TOKEN}."),
            "taint": {"read": "page.md"},
            "check": call(host, "handrail", "check_command", command="git reset --hard"),
            "scan": call(host, "handrail", "scan_text", text=PLANTED),
            "tokenize": call(host, "handrail", "tokenize", text=f"The SSN is {SSN}."),
            "list": call(host, "handrail", "list_findings"),
            "other": call(host, "wrapped", "echo", text="Hello"),
        }
        return drive(account, host, steps).shown, account


def test_our_tools_answer_in_a_tainted_session(session):
    shown, _ = session
    assert "injection/tainted" in shown["other"]
    assert "decision" in shown["check"]
    assert "holds a prompt injection" in shown["scan"]
    assert "The SSN is [HR:SSN:" in shown["tokenize"]
    assert "tainted_sessions" in shown["list"]


def test_a_wrapped_server_gets_the_hooks_tokens(session):
    shown, account = session
    text = json.loads((account.home / "wrapped.jsonl").read_text())["arguments"]["text"]
    assert text.startswith("The SSN is [HR:SSN:")
    assert text.count("[HR:") == 2
    assert SSN in shown["wrapped"]
