"""A check that did not finish never looks like a pass, and Handrail's own trouble never traps the user."""

import json
import re
import shutil
from pathlib import Path

import pytest
from daemon.guarded import alter
from installation.account import DISCARDS_WORK, captured, is_running, wait_until

from handrail import client
from handrail.events import Moment
from handrail.limits import MAX_COMMAND_CHARS, MAX_NESTING, MAX_PAYLOAD_BYTES


def unfinished_cause(reply):
    assert reply["permissionDecision"] == "ask"
    return re.search(r"\[check/unfinished\]: this call could not be checked \((.*)\)", str(reply))[1]


def test_a_daemon_of_another_version_is_replaced(account):
    package = account.use_copy_of_package()
    account.install()
    account.decision("ls")
    pid = account.daemon_pid()
    (package / "__init__.py").write_text('__version__ = "999"\n')
    assert account.decision(DISCARDS_WORK) == "ask"
    assert json.loads(account.handrail("daemon", "status", "--json").stdout)["version"] == "999"
    wait_until(lambda: not is_running(pid))


def test_where_no_daemon_can_start_the_client_judges_with_the_callers_variables(account):
    account.install()
    (account.folders.state / client.SOCKET_NAME).mkdir()
    assert account.decision("ls") == "silent"
    assert account.decision(DISCARDS_WORK) == "ask"
    assert account.decision(DISCARDS_WORK, env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}) == "deny"
    assert account.daemon_pid() is None


def test_calls_are_judged_without_a_state_folder(account):
    account.install()
    shutil.rmtree(account.folders.state)
    account.folders.state.write_text("")
    assert account.decision("ls") == "silent"
    assert account.decision(DISCARDS_WORK) == "ask"


def test_a_daemon_that_dies_in_every_call_leaves_the_call_to_the_client(account):
    package = account.use_copy_of_package()
    account.install()
    alter(package / "daemon" / "server.py", "Server._answer = lambda *_: os._exit(9)")
    assert account.decision(DISCARDS_WORK) == "ask"


def test_a_check_that_hangs_in_the_client_asks(account):
    package = account.use_copy_of_package()
    account.install()
    (account.folders.state / client.SOCKET_NAME).mkdir()
    alter(package / "client.py", "SECONDS_BEFORE_TOOL = 0")
    alter(package / "engine.py", "Engine._inspect = lambda *_: __import__('time').sleep(60)")
    assert "took too long" in unfinished_cause(account.reply(account.payload("claude", "ls")))


def test_an_error_asks_before_a_tool_withholds_after_it_and_lets_prompts_through(account):
    package = account.use_copy_of_package()
    account.install()
    alter(package / "engine.py", "Engine._assess = lambda *_, **__: {}['words from the call']")
    assert unfinished_cause(account.reply(account.payload("claude", "ls"))) == "an internal error, KeyError"
    after = account.reply(captured("claude", "PostToolUse-Bash"), moment=Moment.AFTER_TOOL)
    assert after["updatedToolOutput"]["stdout"] == ""
    assert "did run and must not be repeated" in after["reason"]
    assert account.reply(captured("claude", "UserPromptSubmit"), moment=Moment.PROMPT) == {}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        pytest.param("echo 'never closed", "", id="unparseable"),
        pytest.param("echo " + "a" * MAX_COMMAND_CHARS, "2 MB", id="long"),
        pytest.param("echo $(" * (MAX_NESTING + 1) + "ls" + ")" * (MAX_NESTING + 1), "nest", id="deep"),
    ],
)
def test_a_command_that_cannot_be_read_asks(account, command, cause):
    account.install()
    found = unfinished_cause(account.reply(account.payload("claude", command)))
    assert cause in found
    assert "internal error" not in found


def test_a_payload_past_the_limit_is_unchecked(account):
    account.install()
    huge = "a" * MAX_PAYLOAD_BYTES
    assert "larger than 32 MB" in unfinished_cause(account.reply(account.payload("claude", huge)))
    output = captured("claude", "PostToolUse-Bash", tool_response={"stdout": huge})
    assert account.reply(output, moment=Moment.AFTER_TOOL)["updatedToolOutput"]["stdout"] == ""
    assert account.reply(captured("claude", "UserPromptSubmit", prompt=huge), moment=Moment.PROMPT) == {}


DAMAGE = {
    "package": lambda package, account: shutil.rmtree(package),
    "module": lambda package, account: (package / "engine.py").unlink(),
    "cut-off module": lambda package, account: alter(package / "hosts" / "claude.py", "def cut("),
    "rules": lambda package, account: shutil.rmtree(package / "rules" / "catalog"),
    "dependencies": lambda package, account: shutil.rmtree(account.home / "environment" / "lib"),
    "python": lambda package, account: Path(account.command[0]).unlink(),
    "launcher": lambda package, account: account.folders.launcher.unlink(),
}


@pytest.mark.parametrize("gone", DAMAGE)
def test_a_missing_or_half_upgraded_package_warns_and_lets_the_call_run(account, gone):
    package = account.use_copy_of_package()
    account.install()
    DAMAGE[gone](package, account)
    reply = account.reply(account.payload("claude", "ls"))
    assert list(reply) == ["systemMessage"]
    assert re.search(r"nothing is guarded.*[Ii]nstall.* delete its hooks", reply["systemMessage"])


def test_a_crashing_client_stops_calls_but_not_prompts(account):
    package = account.use_copy_of_package()
    account.install()
    alter(package / "client.py", "posix.kill(posix.getpid(), 9)")
    for moment, code in ((Moment.BEFORE_TOOL, 2), (Moment.AFTER_TOOL, 2), (Moment.PROMPT, 0)):
        done = account.fire("{}", moment=moment)
        assert (done.returncode, "[check/unfinished]" in done.stderr) == (code, bool(code))


def test_a_broken_config_keeps_the_last_good_one_and_names_the_line(account):
    account.install()
    account.configure("[commands]\ndeny = ['make deploy']\n")
    assert account.decision("make deploy") == "deny"
    account.handrail("daemon", "stop")
    account.configure("[commands]\ndeny = = []\n")
    reply = account.reply(account.payload("claude", "make deploy"))
    assert reply["permissionDecision"] == "deny"
    assert re.search(rf"{re.escape(str(account.folders.config_file))}\D+2\b", reply["systemMessage"])
