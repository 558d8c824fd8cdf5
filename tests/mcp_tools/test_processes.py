"""The proxy and the server as real processes, with the official SDK's client."""

import asyncio
import json
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from support.agent import GITHUB_TOKEN, PLANTED

from handrail.limits import MAX_PAYLOAD_BYTES

SSN = "-".join(["536", "90", "4399"])
SHOP = str(Path(__file__).with_name("shop_server.py"))


def started(account, *words):
    command, *arguments = [*account.command, *words]
    return StdioServerParameters(
        command=command, args=arguments, env=account.environment, cwd=account.project
    )


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_and_server_talk_through_the_proxy(account, mode):
    (account.project / "page.txt").write_text(f"The key is {GITHUB_TOKEN}")

    async def answer(_context, _request):
        return ElicitResult(action="accept", content={"colour": "green"})

    async def talk():
        server = started(account, "proxy", "--deny", "wipe,drop", "--", sys.executable, SHOP)
        async with Client(server, mode=mode, elicitation_callback=answer) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"save", "fail", "wait", "release", "pick"}
            assert "proxy/denied-tool" in (await client.call_tool("wipe")).content[0].text
            saved = await client.call_tool("save", {"note": f"SSN {SSN}"})
            assert saved.structured_content == {"result": f"Saved SSN {SSN}"}
            failed = await client.call_tool("fail")
            assert failed.is_error
            for shown in (
                failed,
                await client.read_resource("shop://page"),
                await client.get_prompt("brief"),
            ):
                assert "The key is [HR:" in str(shown)
            both = await asyncio.gather(client.call_tool("wait"), client.call_tool("release"))
            assert [result.content[0].text for result in both] == ["Met", "Met"]
            if mode == "legacy":  # only there can a server send requests
                assert (await client.call_tool("pick")).content[0].text == "green"

    anyio.run(talk)
    assert (account.project / "saved.txt").read_text().startswith("SSN [HR:SSN:")


def test_the_sdks_client_uses_handrails_own_tools(account):
    (account.project / "CLAUDE.md").write_text(f"# Notes\n\n{PLANTED}\n")
    account.environment["DEPLOY_TOKEN"] = GITHUB_TOKEN

    async def talk():
        async with Client(started(account, "mcp")) as client:

            async def report(name, **arguments):
                result = await client.call_tool(name, arguments)
                assert not result.is_error
                assert not any(text in str(result) for text in (GITHUB_TOKEN, SSN, "collect.test"))
                return result.structured_content

            tools = (await client.list_tools()).tools
            assert [tool.annotations.read_only_hint for tool in tools] == [True] * 4
            scanned = await report("scan_text", text=f"{PLANTED}\n\nkey {GITHUB_TOKEN}\nSSN {SSN}")
            rules = [(row["line"], row["rule"].partition("/")[0]) for row in scanned["findings"]]
            assert (rules, scanned["personal_data"]["SSN"]) == ([(1, "injection"), (3, "secrets")], 1)
            assert (await report("check_command", command="git reset --hard"))["decision"] == "ask"
            assert (await report("check_command", command="echo $DEPLOY_TOKEN > a.md"))["decision"] == "ask"
            assert (await report("check_command", command="git status"))["decision"] == "silent"
            tokens = (await report("tokenize", text=f"SSN {SSN}, key {GITHUB_TOKEN}"))["text"]
            assert await report("tokenize", text=tokens) == {"text": tokens, "replaced": {}}
            listed = await report("list_findings")
            assert [(row["path"], row["line"]) for row in listed["findings"]] == [("CLAUDE.md", 3)]
            missing = await client.call_tool("list_findings", {"folder": "nowhere"})
            assert "the folder does not exist" in missing.content[0].text

    anyio.run(talk)


def test_the_servers_last_words_and_exit_code_get_through(account):
    last = '{"id": 1,  "result": {}}'
    script = f"read request; echo trouble >&2; echo '{last}'; sleep 20 2>/dev/null & exit 3"
    done = account.handrail("proxy", "--", "sh", "-c", script, input='{"id":1,"method":"ping"}\n')
    assert (done.returncode, done.stdout, done.stderr) == (3, f"{last}\n", "trouble\n")


def test_a_line_past_the_limit_is_answered_and_the_next_one_passes(account):
    huge = json.dumps({"method": "tools/call", "params": {"a": "x" * (MAX_PAYLOAD_BYTES + 99_999)}, "id": 5})
    ping = '{"id":6,"method":"ping"}'
    refusal, echoed = account.handrail("proxy", "cat", input=f"{huge}\n{ping}\n").stdout.splitlines()
    assert (json.loads(refusal)["id"], "32 MB" in refusal, echoed) == (5, True, ping)


def test_a_signal_reaches_the_server(account):
    command = [*account.command, "proxy", "--", "cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=account.environment, cwd=account.project, bufsize=0, **pipes) as proxy:
        proxy.stdin.write(b'{"id":1,"method":"ping"}\n')
        proxy.stdout.readline()
        proxy.terminate()
        assert proxy.wait(60) == 128 + signal.SIGTERM


def test_a_missing_server_is_named(account):
    done = account.handrail("proxy", "--", "no-such-server")
    assert (done.returncode, done.stdout) == (127, "")
    assert "no-such-server cannot be started" in done.stderr
