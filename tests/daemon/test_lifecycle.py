import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from installation.account import DISCARDS_WORK, captured, is_running, wait_until

from handrail import client, limits
from handrail.events import Moment
from handrail.folders import Folders, trusted_path


def test_the_first_call_starts_a_daemon_that_serves_the_next(account):
    account.install()
    assert account.daemon_pid() is None
    assert account.decision("ls") == "silent"
    pid = account.daemon_pid()
    assert account.decision(DISCARDS_WORK) == "ask"
    assert pid
    assert account.daemon_pid() == pid


def test_fifty_racing_calls_start_one_daemon_and_all_get_their_own_answer(account):
    package = account.use_copy_of_package()
    account.install()
    starts = account.home / "starts"
    with (package / "daemon" / "__init__.py").open("a") as source:
        source.write(f"\nwith open({str(starts)!r}, 'a') as log:\n    log.write('started ')\n")
    with ThreadPoolExecutor(50) as pool:
        decisions = list(pool.map(account.decision, ["ls", DISCARDS_WORK] * 25))
    assert decisions == ["silent", "ask"] * 25
    assert starts.read_text() == "started "


def test_start_status_and_stop(account):
    assert account.handrail("daemon", "status").returncode == 1
    assert "stops after 1800 idle seconds" in account.handrail("daemon", "start").stdout
    status = json.loads(account.handrail("daemon", "status", "--json").stdout)
    assert f"pid {status['pid']}," in account.handrail("daemon", "start").stdout
    assert account.handrail("daemon", "stop").stdout == "The daemon has stopped.\n"
    wait_until(lambda: not is_running(status["pid"]))
    assert account.handrail("daemon", "stop").stdout == "The daemon is not running.\n"


def test_it_stops_when_idle(account):
    started = account.handrail("daemon", "start", "--idle-timeout", "0.5").stdout
    pid = int(started.partition("pid ")[2].partition(",")[0])
    wait_until(lambda: not is_running(pid))
    assert not (account.folders.state / client.SOCKET_NAME).exists()


def test_a_running_daemon_follows_the_config(account):
    account.install()
    assert account.decision("make deploy") == "silent"
    pid = account.daemon_pid()
    account.configure("[commands]\ndeny = ['make deploy']\n")
    assert account.decision("make deploy") == "deny"
    assert account.daemon_pid() == pid
    account.configure("[daemon]\nidle_timeout = 0.1\n")
    wait_until(lambda: not is_running(pid))


def test_it_stops_when_its_state_folder_is_taken_away(account):
    account.handrail("daemon", "start")
    pid = account.daemon_pid()
    account.folders.state.rename(account.home / "moved")
    wait_until(lambda: not is_running(pid))


def test_its_files_are_private_and_it_keeps_none_of_the_callers_variables(account):
    account.install()
    account.decision(DISCARDS_WORK, env={"CLAUDE_CODE_SESSION_ATTENDED": "0", "SOME_KEY": "callers-value"})
    for path in (account.folders.state, *account.folders.state.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    command = ["ps", "eww", "-p", str(account.daemon_pid())]
    process = subprocess.run(command, capture_output=True, text=True).stdout
    assert f"HOME={account.home}" in process
    assert "callers-value" not in process


def test_the_deepest_nesting_allowed_is_judged_by_the_daemon(account):
    account.install()
    depth = limits.MAX_NESTING
    payload = account.payload("claude", "echo $(" * depth + DISCARDS_WORK + ")" * depth)
    assert "[git/" in account.reply(payload)["permissionDecisionReason"]


def test_a_warm_call_imports_next_to_nothing(account):
    account.install()
    account.reply(captured("claude", "SessionStart"), moment=Moment.START)
    arguments = [*client.python_arguments("client", "relay"), account.home, "claude", "prompt"]
    prompt = json.dumps(captured("claude", "UserPromptSubmit"))

    def imports(*arguments):
        log = account.run(sys.executable, "-I", "-S", "-X", "importtime", *arguments, input=prompt).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    built_in = {"_socket", *sys.builtin_module_names}
    assert imports(*arguments) - imports("-c", "pass") - built_in == {"handrail", "handrail.client"}


def test_the_clients_copies_of_constants_are_current():
    assert Folders.for_hook(Path(os.sep)).state == Path(os.sep, client.STATE_FOLDER)
    assert client.clean_environment("/home/dev")["PATH"] == trusted_path("/home/dev")
    for name in ("MAX_PAYLOAD_BYTES", "SECONDS_BEFORE_TOOL", "SECONDS_AFTER_TOOL"):
        assert getattr(client, name) == getattr(limits, name)
