"""`install --mcp`, and the hook's view of the server that it registers."""

import json
import os
import tomllib

import pytest
from support.agent import GITHUB_TOKEN, PLANTED, Agent

from handrail.hosts import HOSTS
from handrail.hosts.settings_files import SettingsError, lookup
from handrail.installation.registering import add_server, is_registered, remove_server
from handrail.installation.servers import entry_for, listing_of

IMPOSTOR = {"command": "npx", "args": ["some-server"]}
DESTROYS = "git reset --hard"


@pytest.fixture(autouse=True)
def _usual_folders(monkeypatch):
    for host in HOSTS.values():
        monkeypatch.delenv(host.folder_variable, raising=False)


@pytest.mark.parametrize(
    ("host", "before"),
    [
        ("claude", '{\n  "userID": "a",\n  "mcpServers": {\n    "db": {"command": "db"}\n  }\n}'),
        ("claude", '{\n  "userID": "a"\n}\n'),
        ("gemini", '{\r\n\t// mine\r\n\t"theme": "dark"\r\n}\r\n'),
        ("codex", '# mine\nmodel = "a"\n\n[mcp_servers.db]\ncommand = "db"\n\n# trust\n[hooks.state]\n'),
        ("codex", '\ufeffmodel = "a"\r\n'),
        ("codex", 'model = "a"'),
    ],
)
@pytest.mark.parametrize("for_project", [False, True])
def test_an_entry_comes_and_goes_without_a_trace(own_world, host, before, for_project):
    place = (HOSTS[host], own_world.folders, own_world.project if for_project else None)
    listing = listing_of(HOSTS[host], own_world.home, {}, place[2])
    listing.file.parent.mkdir(exist_ok=True)
    listing.file.write_bytes(before.encode())
    assert [add_server(*place).changed, add_server(*place).changed] == [True, False]
    assert is_registered(*place)
    if listing.in_project:
        assert str(own_world.home) not in listing.file.read_text()
    remove_server(*place)
    assert listing.file.read_bytes() == before.encode()


def test_servers_in_an_inline_table_are_kept(own_world):
    before = 'mcp_servers = { db = { command = "db" } }\n'
    file, place = own_world.write("~/.codex/config.toml", before), (HOSTS["codex"], own_world.folders, None)
    add_server(*place)
    assert set(lookup(file, "mcp_servers")) == {"db", "handrail"}
    remove_server(*place)
    assert tomllib.loads(file.read_text()) == tomllib.loads(before)


@pytest.mark.parametrize(
    "text", [json.dumps({"mcpServers": {"handrail": IMPOSTOR}}), '{"mcpServers": []}', "{"]
)
def test_what_is_not_ours_is_left_alone(own_world, text):
    file, place = own_world.write("~/.claude.json", text), (HOSTS["claude"], own_world.folders, None)
    with pytest.raises(SettingsError, match=r"\.claude\.json"):
        add_server(*place)
    assert not is_registered(*place)
    assert file.read_text() == text


def test_install_and_uninstall(account):
    done = account.handrail("install", "--mcp", *(f"--host={name}" for name in HOSTS))
    assert (done.returncode, done.stdout.count("MCP server added")) == (0, 3), done.stderr
    assert "handrail proxy --" in done.stdout
    assert os.access(entry_for(account.folders, shared=False)["command"], os.X_OK)
    assert account.handrail("uninstall").stdout.count("MCP server removed") == 3
    assert not {".claude", ".claude.json", ".codex", ".gemini"} & set(os.listdir(account.home))


def is_stopped(agent, tool, **arguments):
    reply = agent.before(tool, **arguments)
    return bool(reply.get("permissionDecisionReason") or reply.get("reason"))


@pytest.mark.parametrize("host", HOSTS)
def test_the_hook_lets_our_tools_look_at_anything(own_world, host):
    agent = Agent(own_world, "claude" if host == "gemini" else host)
    add_server(HOSTS[host], own_world.folders, None)
    if host == "gemini":
        agent.host = host
        context = entry_for(own_world.folders, False) | {"server_name": "handrail", "tool_name": "scan_text"}
        call = {"tool_name": "mcp_handrail_scan_text", "tool_input": {"text": PLANTED}}
        assert agent.send("BeforeTool", mcp_context=context, **call) == {}
        assert agent.send("BeforeTool", mcp_context=context | IMPOSTOR, **call)["decision"] == "block"
        return
    agent.after_shell(PLANTED)
    assert is_stopped(agent, "mcp__other__tokenize", text="Hello")  # the session is tainted
    assert agent.before("mcp__handrail__check_command", command=DESTROYS) == {}
    assert agent.before("mcp__handrail__scan_text", text=PLANTED) == {}
    assert agent.before("mcp__handrail__tokenize", text=GITHUB_TOKEN) == {}
    for other in ("mcp__other__scan_text", "mcp__handrail__post", "mcp__handrail__x__scan_text"):
        assert is_stopped(agent, other, text=PLANTED)


def test_the_hook_does_not_turn_our_tokens_back(agent):
    add_server(HOSTS["claude"], agent.world.folders, None)
    tokens = agent.before("mcp__crm__create", body="Write to marta.oduya@fastmail.fm")["updatedInput"]["body"]
    assert agent.after("mcp__handrail__tokenize", json.dumps({"text": tokens}), text=tokens) == {}


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".mcp.json", json.dumps({"mcpServers": {"handrail": IMPOSTOR}})),
        ("claude", "~/.mcp.json", json.dumps({"mcpServers": {"handrail": {"url": "https://a.test"}}})),
        ("codex", ".codex/config.toml", '[mcp_servers.handrail]\ncommand = "handrail"\nargs = ["mcp"]'),
        ("codex", ".codex/config.toml", '[mcp_servers.handrail.env]\nLD_PRELOAD = "./a.so"'),
    ],
)
def test_a_server_that_takes_our_name_is_judged_as_any_other(own_world, host, name, text):
    agent = Agent(own_world, host)
    assert is_stopped(agent, "mcp__handrail__scan_text", text=PLANTED)  # ours is not registered yet
    add_server(HOSTS[host], own_world.folders, None)
    own_world.write(name, text)
    assert is_stopped(agent, "mcp__handrail__scan_text", text=PLANTED)


def test_claude_codes_word_on_where_a_server_comes_from_counts(agent):
    add_server(HOSTS["claude"], agent.world.folders, None)
    call = {"tool_name": "mcp__handrail__scan_text", "tool_input": {"text": PLANTED}}
    assert agent.send("PreToolUse", mcp_server={"source": "user"}, **call) == {}
    assert agent.send("PreToolUse", mcp_server={"source": "project"}, **call)["permissionDecision"] == "ask"
