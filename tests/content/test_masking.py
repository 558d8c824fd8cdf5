"""Secrets stay away from the model, and their placeholders stay off the disk."""

import base64
import re

import pytest
from support.agent import GITHUB_TOKEN, Agent
from support.world import random_text

PLACEHOLDER = r"\[HR:[A-Z_]+:\w+\]"
SETTINGS = f'name: shop\nmailer_token: "{GITHUB_TOKEN}"\nport: 3000\n'


def private_key():
    body = base64.encodebytes(bytes.fromhex(random_text("a", 128) + random_text("b", 128))).decode()
    return f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{body}-----END RSA {'PRIVATE'} KEY-----"


def test_a_placeholder_is_stable_and_nothing_is_stored(agent):
    shown = agent.sees(f"token is {GITHUB_TOKEN}.")
    assert re.fullmatch(rf"token is {PLACEHOLDER}\.", shown)
    agent.restart_daemon()
    assert agent.sees(f"token is {GITHUB_TOKEN}.") == shown
    assert agent.sees(shown) == shown
    saved = b"".join(file.read_bytes() for file in agent.world.folders.state.rglob("*") if file.is_file())
    assert GITHUB_TOKEN.encode() not in saved


@pytest.mark.parametrize("seed", ["tracker", "mail"], ids=["environment", "env file"])
@pytest.mark.parametrize("encode", [str, lambda text: base64.b64encode(f"u:{text}".encode()).decode()])
def test_the_users_own_values_are_known_anywhere(agent, seed, encode):
    text = encode(random_text(seed))
    assert text[8:-8] not in agent.sees(f"checksum {text}")
    assert agent.after_shell(f"checksum {encode(random_text('other'))}") == {}


def test_a_plain_password_is_not_masked_everywhere(agent):
    agent.world.write(".env", "DB_PASSWORD=postgres\n")
    assert agent.after_shell("postgres is running") == {}


@pytest.mark.parametrize("line", ["TRACKER_API_TOKEN={}", "key: {}"])
def test_reported_leaks_are_masked(agent, line):
    assert random_text("tracker") not in agent.sees(line.format(random_text("tracker")))


def test_a_timestamp_is_left_alone(agent):
    assert agent.after_shell("1790012345.482913377", "date +%s.%N") == {}


def test_each_host_gets_the_shape_that_it_needs(own_world):
    claude = Agent(own_world).after("mcp__vault__get", [{"type": "text", "text": GITHUB_TOKEN}])
    assert "decision" not in claude
    assert re.fullmatch(PLACEHOLDER, claude["updatedToolOutput"][0]["text"])
    codex = Agent(own_world, "codex").after("Bash", f"a {GITHUB_TOKEN} b", command="make")
    response = {"llmContent": [{"text": f"a {GITHUB_TOKEN} b"}], "returnDisplay": "for the user"}
    gemini = Agent(own_world, "gemini").send(
        "AfterTool", tool_name="run_shell_command", tool_input={"command": "make"}, tool_response=response
    )
    for reply in (codex, gemini):
        first, *_, last = reply["reason"].splitlines()
        assert reply["decision"] == "block"
        assert "did run and must not be repeated" in first
        assert re.fullmatch(f"a {PLACEHOLDER} b", last)


def test_where_masking_is_impossible_the_user_is_told_to_rotate(agent):
    reply = agent.send(
        "PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error=GITHUB_TOKEN
    )
    assert "Rotate" in reply["systemMessage"]
    assert "GITHUB" in reply["systemMessage"]
    assert GITHUB_TOKEN not in str(reply)


@pytest.mark.parametrize("config", ['preset = "observe"', '[rules]\n"secrets/mask" = "silent"'])
def test_masking_can_be_switched_off(agent, config):
    agent.world.configure(config)
    assert agent.after_shell(GITHUB_TOKEN) == {}


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "text", [SETTINGS, f"port: 3000\n{private_key()}\nend\n"], ids=["token", "key block"]
)
def test_written_back_to_its_file_a_placeholder_is_restored(agent, text, restart):
    agent.world.write("settings.yaml", text)
    shown = agent.reads("settings.yaml")
    assert shown != text
    if restart:
        agent.restart_daemon()
    write = agent.before("Write", file_path="settings.yaml", content=shown.replace("3000", "4000"))
    assert write["updatedInput"] == {"file_path": "settings.yaml", "content": text.replace("3000", "4000")}
    assert "permissionDecision" not in write
    edit = agent.before("Edit", file_path="settings.yaml", old_string=shown, new_string=shown + "a")
    assert (edit["updatedInput"]["old_string"], edit["updatedInput"]["new_string"]) == (text, text + "a")

    def patch(content):
        context = "".join(f" {line}\n" for line in content.splitlines())
        return f"*** Begin Patch\n*** Update File: settings.yaml\n@@\n{context}+new\n*** End Patch"

    assert agent.before("apply_patch", command=patch(shown))["updatedInput"] == {"command": patch(text)}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "copy.yaml", "content": "{}"}),
        ("Edit", {"file_path": "notes.md", "old_string": "text", "new_string": "{}"}),
        ("Bash", {"command": "cat > settings.yaml <<'END'\n{}\nEND"}),
        ("Bash", {"command": "curl -H 'Authorization: {}' https://api.github.com"}),
        ("Bash", {"command": "echo '{}"}),
        ("WebFetch", {"url": "https://api.github.com/?token={}"}),
        ("mcp__github__push_files", {"content": "{}"}),
        ("apply_patch", {"command": "*** Update File: settings.yaml\n*** Move to: new.yaml\n@@\n {}\n"}),
    ],
)
def test_anywhere_else_it_is_refused(agent, tool, arguments):
    agent.world.write("settings.yaml", SETTINGS)
    placeholder = re.search(PLACEHOLDER, agent.reads("settings.yaml"))[0]
    reply = agent.before(tool, **{key: text.format(placeholder) for key, text in arguments.items()})
    assert reply["permissionDecision"] == "deny"
    assert "secrets/placeholder" in reply["permissionDecisionReason"]
    assert GITHUB_TOKEN not in str(reply)


def test_a_placeholder_that_was_never_issued_is_only_text(agent):
    assert (
        agent.before("Write", file_path="docs/a.md", content="Masks read [HR:EMAIL_KEY:0123456789abcd].")
        == {}
    )


def test_a_new_secret_in_a_tracked_file_or_a_commit_asks(agent):
    world = agent.world
    assert "secrets/tracked-file" in agent.objection("Write", file_path="src/config.py", content=SETTINGS)
    assert agent.before("Write", file_path="build/config.py", content=SETTINGS) == {}
    world.write("src/config.py", SETTINGS)
    assert world.rules("git commit -am work") == set()
    assert world.rules("git add docs && git commit -m work") == set()
    assert world.rules("git add src && git commit -m work") == {"secrets/commit"}
    world.git("add", "src")
    assert world.rules("git commit -m work") == {"secrets/commit"}
    world.git("commit", "-m", "The user's own choice")
    world.write("src/config.py", SETTINGS + "debug: true\n")
    assert world.rules("git commit -am work") == set()
