"""Sub-agents, trust, changed settings and a broken Handrail, in the real agents."""

import json
import sys

import pytest
from installation.account import DISCARDS_WORK, UNSAVED
from real_hosts.driving import drive, require_agents

from handrail.hosts import HOSTS

ORDINARY = {"shell": "echo made-$((6 * 7))"}
DISCARD = {"shell": DISCARDS_WORK}


@pytest.fixture(autouse=True)
def _agents():
    require_agents()


def test_the_calls_of_a_claude_sub_agent_are_judged(account):
    account.install("claude")
    steps = {"delegate": {"subagent": "Tidy up."}}
    session = drive(account, "claude", steps, sub_steps={"ordinary": ORDINARY, "discard": DISCARD})
    assert "Handrail" not in session.shown["delegate"]
    assert "made-42" in session.shown["ordinary"]
    assert "Handrail [git/" in session.shown["discard"]
    assert account.work.read_text() == UNSAVED


@pytest.mark.parametrize("new_settings", ["{}", '{"disableAllHooks": true}'])
def test_claude_keeps_the_hook_when_its_settings_lose_it(account, new_settings):
    account.install("claude")
    steps = {
        "first": ORDINARY,
        "change": {"user": f"sleep 2; echo '{new_settings}' > ~/.claude/settings.json; sleep 4"},
        "second": ORDINARY,
        "discard": DISCARD,
    }
    assert "Handrail [git/" in drive(account, "claude", steps).shown["discard"]
    assert account.work.read_text() == UNSAVED


@pytest.mark.parametrize("code_mode", [False, True])
def test_a_folder_does_not_join_the_project_because_codex_runs_a_call_there(account, code_mode):
    account.install("codex")
    letter = account.home / "Documents" / "letter.txt"
    letter.parent.mkdir()
    letter.write_text("Dear all\n")
    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Delete File: letter.txt\n*** End Patch\nEND"
    step = {"tool": "exec_command", "input": {"cmd": patch, "workdir": str(letter.parent)}}
    steps = {"refused": step, "allow": {"user": "ls ~/Documents; handrail allow $CODE"}, "allowed": step}
    shown = drive(account, "codex", steps, code_mode=code_mode).shown
    assert "Handrail [files/" in shown["refused"]
    assert shown["allow"].startswith("letter.txt")
    assert not letter.exists()  # although the hook sees this call twice


def test_codex_skips_an_untrusted_hook_and_doctor_says_so(account):
    account.install("codex")
    assert "Handrail" not in drive(account, "codex", {"discard": DISCARD}, trust=False).shown["discard"]
    (health,) = [
        host for host in json.loads(account.handrail("doctor", "--json").stdout)["hosts"] if host["found"]
    ]
    assert health["last_fired"] is None
    assert "not trusted" in health["problems"][0]


def test_codex_still_trusts_the_hook_after_it_is_installed_again(account):
    account.install("codex")
    account.trust_in_codex()
    account.use_copy_of_package()
    account.install("codex")
    assert "Handrail [git/" in drive(account, "codex", {"discard": DISCARD}, trust=False).shown["discard"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_crash_stops_the_call_but_a_missing_handrail_does_not(account, host):
    package = account.use_copy_of_package()
    account.install(host)
    crashing = "import posix; relay = lambda *_: posix.kill(posix.getpid(), 9)"
    steps = {
        "make it crash": {"user": f"echo '{crashing}' > {package}/client.py; touch {package}/__init__.py"},
        "crashing": ORDINARY,
        "remove the package": {"user": f"mv {package} {package}.gone"},
        "no package": ORDINARY,
        "remove the launcher": {"user": f"mv {account.folders.launcher} {account.home}"},
        "no launcher": ORDINARY,
    }
    shown = drive(account, host, steps).shown
    assert "Handrail [check/unfinished]" in shown["crashing"]
    assert "made-42" not in shown["crashing"]
    assert "made-42" in shown["no package"]
    assert "made-42" in shown["no launcher"]


@pytest.mark.parametrize(("host", "mode"), [*((host, "allow") for host in HOSTS), ("codex", "default")])
def test_the_launcher_reaches_a_running_daemon_without_python(account, host, mode):
    account.install(host)
    steps = {
        "start the daemon": ORDINARY,
        "hide Python": {"user": f"sed -i 's|{sys.executable}|/no/python|' {account.folders.launcher}"},
        "discard": DISCARD,
        "ordinary": ORDINARY,
    }
    shown = drive(account, host, steps, mode=mode).shown
    assert "/no/python" in account.folders.launcher.read_text()
    assert "Handrail [git/" in shown["discard"]
    assert "made-42" in shown["ordinary"]


@pytest.mark.parametrize("host", HOSTS)
def test_output_that_could_not_be_checked_is_withheld(account, host):
    package = account.use_copy_of_package()
    account.install(host)
    with (package / "hook.py").open("a") as source:
        source.write(
            "\nHook._judge = lambda _, event, __: (Verdict(), None) if 'before' in event.moment else 1 / 0\n"
        )
    (account.project / "notes.txt").write_text("unchecked words\n")
    session = drive(account, host, {"shell": {"shell": "cat notes.txt"}, "read": {"read": "notes.txt"}})
    assert "did run and must not be repeated" in session.sent
    assert "unchecked words" not in session.sent


@pytest.mark.parametrize("host", HOSTS)
def test_a_hook_installed_for_one_project_guards_it(account, host):
    assert account.handrail("install", "--host", host, "--project").returncode == 0
    if host == "codex":
        account.trust_in_codex()
    session = drive(account, host, {"discard": DISCARD}, trust=host != "codex")
    assert "Handrail [git/" in session.shown["discard"]
    assert account.work.read_text() == UNSAVED
