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


@pytest.mark.parametrize(
    "miscopy",
    [
        lambda text: text.strip("[]"),
        lambda text: text.replace("[", "\\[").replace("]", "\\]"),
        lambda text: text[:-4] + "]",
        lambda text: text.lower(),
        lambda text: text.replace(":", "%3A"),
        lambda text: text.rpartition(":")[0] + "]",
    ],
)
def test_a_miscopied_placeholder_cannot_replace_the_value(agent, miscopy):
    agent.world.write("settings.yaml", SETTINGS)
    shown = re.sub(PLACEHOLDER, lambda match: miscopy(match[0]), agent.reads("settings.yaml"))
    assert "secrets/placeholder" in agent.objection("Write", file_path="settings.yaml", content=shown)


def test_an_edit_that_would_fail_gets_no_value_to_echo(agent):
    agent.world.write("settings.yaml", SETTINGS)
    line = agent.reads("settings.yaml").splitlines()[1]
    patch = f"*** Begin Patch\n*** Update File: settings.yaml\n@@\n {line}\n-port: 1\n+port: 2\n*** End Patch"
    assert "secrets/placeholder" in agent.objection("apply_patch", command=patch)
    edit = {"file_path": "settings.yaml", "old_string": f"{line}\nport: 1", "new_string": line}
    assert "secrets/placeholder" in agent.objection("Edit", **edit)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_value_takes_the_line_ends_of_the_text_around_it(agent, line_end):
    text = f"start\n{private_key()}\nend\n"
    (agent.world.project / "key.txt").write_bytes(text.replace("\n", "\r\n").encode())
    shown = agent.sees(text.replace("\n", "\r\n")).replace("\r\n", line_end)
    agent.restart_daemon()
    reply = agent.before("Write", file_path="key.txt", content=shown)
    assert reply["updatedInput"]["content"] == text.replace("\n", line_end)


def test_a_plan_may_name_a_placeholder(agent):
    assert agent.before("TodoWrite", todos=[{"content": f"Move {agent.sees(GITHUB_TOKEN)} to .env"}]) == {}


def test_a_structured_result_is_masked_and_otherwise_whole(own_world):
    password = random_text("field", 20)
    result = {
        "id": 4711,
        "password": password,
        GITHUB_TOKEN: True,
        "page": {"type": "pdf", "text": GITHUB_TOKEN},
    }
    response = {"content": [{"type": "text", "text": "ok"}], "structuredContent": result}
    shown = Agent(own_world, "codex").after("mcp__vault__get", response)["reason"]
    assert '"id": 4711' in shown
    assert password not in shown
    assert GITHUB_TOKEN not in shown


def test_a_secret_is_masked_again_where_nothing_marks_it(agent):
    password = random_text("repeated", 20)
    assert password not in agent.sees(f"password: {password}\nconnecting as admin with {password}")
    agent.sees(private_key())
    middle = private_key().splitlines()[1]
    assert middle not in agent.sees(middle)


def test_a_later_failure_does_not_undo_the_restoring(agent, monkeypatch):
    agent.world.write("settings.yaml", SETTINGS)
    shown = agent.reads("settings.yaml")
    monkeypatch.setattr("handrail.content.taint.judge", lambda _: 1 / 0)
    reply = agent.before("Write", file_path="settings.yaml", content=shown)
    assert reply["permissionDecision"] == "ask"
    assert reply["updatedInput"]["content"] == SETTINGS
