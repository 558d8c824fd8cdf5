"""Payloads to events. Those in payloads/ were captured from the real hosts."""

import json
import subprocess
import sys

import pytest
from installation.account import PAYLOADS, captured

from handrail.events import (
    AgentCall,
    EditCall,
    Moment,
    OtherCall,
    PatchCall,
    ReadCall,
    SearchCall,
    ShellCall,
    WebCall,
    WriteCall,
)
from handrail.hosts import HOSTS, recognise
from handrail.hosts.payload import Caller, decode, salvage
from handrail.hosts.tools import tool_call
from handrail.limits import UncheckedError

CAPTURED = sorted(PAYLOADS.glob("*/*.json"))
MOMENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "BeforeAgent": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "BeforeTool": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "AfterTool": Moment.AFTER_TOOL,
    "PostToolUseFailure": Moment.FAILED_TOOL,
    "ConfigChange": Moment.CONFIG_CHANGE,
}


def as_payload(fields):
    return decode(json.dumps(fields).encode())


def event_for(host, fields, home, pid=0, **environment):
    return HOSTS[host].event(as_payload(fields), Caller(environment=environment, cwd="/", pid=pid), home)


@pytest.mark.parametrize("file", CAPTURED, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_each_captured_payload_shows_its_sender_and_moment(file, tmp_path):
    fields = json.loads(file.read_text())
    assert recognise(as_payload(fields)).name == file.parent.name
    event = event_for(file.parent.name, fields, tmp_path)
    failed = file.parent.name == "gemini" and "error" in fields.get("tool_response", {})
    expected = Moment.FAILED_TOOL if failed else MOMENTS.get(fields["hook_event_name"], Moment.OTHER)
    assert (event.moment, event.session) == (expected, fields["session_id"])


@pytest.mark.parametrize(
    ("tool", "arguments", "call"),
    [
        ("Bash", {"command": "ls"}, ShellCall("ls")),
        ("Monitor", {"command": "tail -f log"}, ShellCall("tail -f log")),
        ("run_shell_command", {"command": "ls", "dir_path": "sub"}, ShellCall("ls", "sub")),
        ("shell", {"command": ["sh", "-c", "ls -l"], "workdir": "/a"}, ShellCall("sh -c 'ls -l'", "/a")),
        ("Read", {"file_path": "/a"}, ReadCall(("/a",))),
        ("read_many_files", {"include": ["a", "*.md"]}, ReadCall(("a", "*.md"))),
        ("write_file", {"file_path": "a", "content": "x"}, WriteCall("a", "x")),
        ("replace", {"file_path": "a", "old_string": "x", "new_string": "y"}, EditCall("a", (("x", "y"),))),
        (
            "MultiEdit",
            {"file_path": "a", "edits": [{"old_string": "x"}] * 2},
            EditCall("a", (("x", ""),) * 2),
        ),
        ("NotebookEdit", {"notebook_path": "a", "new_source": "y"}, EditCall("a", (("", "y"),))),
        ("apply_patch", {"command": "*** Begin Patch"}, PatchCall("*** Begin Patch")),
        ("Glob", {"pattern": "*.py"}, SearchCall(".", glob="*.py")),
        ("Grep", {"pattern": "x", "path": "a"}, SearchCall("a", "x")),
        ("Grep", {"pattern": "x", "output_mode": "content"}, SearchCall(".", "x", shows_lines=True)),
        ("grep_search", {"pattern": "x", "include_pattern": "*.c"}, SearchCall(".", "x", "*.c", True)),
        ("WebFetch", {"url": "https://a.test", "prompt": "p"}, WebCall(("https://a.test",))),
        ("web_fetch", {"prompt": "Get https://a.test"}, WebCall(("https://a.test",), "Get https://a.test")),
        ("WebSearch", {"query": "q"}, WebCall(query="q")),
        ("spawn_agent", {"message": "m"}, AgentCall("m")),
        ("mcp__my_db__run__sql", {"q": 1}, OtherCall("run__sql", {"q": 1}, "my_db")),
        ("NextYearsTool", {"command": "ls"}, OtherCall("NextYearsTool", {"command": "ls"})),
        ("TodoWrite", {"todos": []}, None),
    ],
)
def test_tools_become_typed_calls(tool, arguments, call):
    assert tool_call(as_payload({"tool_name": tool, "tool_input": arguments})) == call


def test_gemini_names_an_mcp_tool_in_its_context():
    payload = as_payload(captured("gemini", "BeforeTool-mcp_rig_echo"))
    assert tool_call(payload) == OtherCall("echo", {"text": "hi"}, "rig")


@pytest.mark.parametrize("arguments", [None, "ls", {}, {"command": 5}, {"command": ["ls", None]}])
def test_a_shell_call_without_a_command_is_unchecked(arguments):
    with pytest.raises(UncheckedError):
        tool_call(as_payload({"tool_name": "Bash", "tool_input": arguments}))


@pytest.mark.parametrize(
    ("escaped", "text"),
    [(r"a\ud83d", "a\ufffd"), (r"\ude00\ud83d\ude00", "\ufffd\U0001f600"), (r"\\ud83d", r"\ud83d")],
)
def test_half_an_emoji_does_not_break_a_payload(escaped, text):
    assert decode(f'{{"prompt": "{escaped}"}}'.encode()).prompt == text


def test_a_cut_off_payload_still_shows_who_sent_it():
    payload = salvage(json.dumps(captured("codex", "PreToolUse-Bash")).encode()[:-60])
    assert (recognise(payload).name, payload.hook_event_name) == ("codex", "PreToolUse")


def test_another_runner_is_not_taken_for_a_known_host():
    assert recognise(as_payload({"hook_event_name": "PreToolUse", "timestamp": 1})).name == "other"


@pytest.mark.parametrize(
    ("attended", "mode", "can_ask"),
    [
        ("1", "default", True),
        ("1", "bypassPermissions", True),
        ("1", "dontAsk", False),
        ("0", "default", False),
        (None, "default", True),
        (None, "bypassPermissions", False),
    ],
)
def test_claude_asks_only_where_a_person_would_see_it(attended, mode, can_ask, tmp_path):
    environment = {"CLAUDE_CODE_SESSION_ATTENDED": attended} if attended else {}
    fields = captured("claude", "PreToolUse-Bash", permission_mode=mode)
    assert event_for("claude", fields, tmp_path, **environment).can_ask is can_ask


def test_codex_cannot_ask_and_may_hide_the_folder_and_typed_input(tmp_path):
    fields = captured("codex", "PreToolUse-Bash")
    event = event_for("codex", fields, tmp_path, CLAUDE_CODE_SESSION_ATTENDED="1")
    assert (event.can_ask, event.cwd_is_certain, event.typed_input_is_checked) == (False, False, False)


def test_the_folder_that_codex_runs_a_call_in_is_not_where_it_started(tmp_path):
    live = captured("codex", "PreToolUse-Bash-workdir", transcript_path=__file__)
    event = HOSTS["codex"].event(as_payload(live), Caller(environment={}, cwd="/home/dev/project"), tmp_path)
    assert (event.cwd, event.start_folder) == ("/home/dev/project/sub", "/home/dev/project")
    patch = event_for("codex", captured("codex", "PreToolUse-apply_patch-heredoc", cwd="/etc"), tmp_path)
    assert (patch.cwd, patch.start_folder) == ("/etc", "/home/dev/project")


def test_the_user_grants_folders_and_a_cloned_project_does_not(account):
    def grant(file, folder):
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps({"permissions": {"additionalDirectories": [folder]}}))

    def granted():
        fields = captured("claude", "PreToolUse-Bash", cwd=str(account.project))
        return event_for("claude", fields, account.home).granted_folders

    grant(account.settings("claude"), "~/notes")
    grant(account.project / ".claude" / "settings.json", "/")
    local_file = account.project / ".claude" / "settings.local.json"
    grant(local_file, "../library")
    assert granted() == (f"{account.home}/notes", f"{account.home}/library")
    account.git("add", "--force", local_file)
    grant(local_file, "/")
    assert granted() == (f"{account.home}/notes",)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not show a process's arguments cheaply")
def test_folders_on_the_agents_command_line_are_granted(tmp_path):
    arguments = ["claude", "-c", "echo; read _", "--add-dir", "/a", "../b", "--model", "m", "--add-dir=/c"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(arguments, executable="/bin/sh", **pipes) as agent:
        agent.stdout.readline()
        event = event_for("claude", captured("claude", "PreToolUse-Bash"), tmp_path, pid=agent.pid)
    assert event.granted_folders == ("/a", "/home/dev/b", "/c")
