"""The launcher's own way to the daemon, under each shell that may be /bin/sh."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from select import select

import pytest
from daemon.guarded import (
    ALL_RIGHT,
    SECRET,
    at_once,
    call,
    frozen,
    outcome_of,
    outcomes,
    output_payload,
    processes_naming,
    slots,
    warm,
)
from installation.account import DISCARDS_WORK, open_account, wait_until

from handrail import client
from handrail.daemon import exports
from handrail.daemon.slots import MAX_RELAYED_BYTES, Slots
from handrail.events import Moment
from handrail.hosts import HOSTS

SHELLS = [name for name in ("dash", "bash", "busybox") if shutil.which(name)]
ON_CLAUDE = {case: outcome for case, outcome in ALL_RIGHT.items() if case[0] == "claude"}


def use_shell(account, name):
    account.shell = [account.home / "sh"]
    account.shell[0].symlink_to(shutil.which(name))
    return account


def replace_in_launcher(account, old, new):
    script = account.folders.launcher.read_text()
    assert old in script
    account.folders.launcher.write_text(script.replace(old, new))


def forbid_python(account):
    replace_in_launcher(account, sys.executable, "/no/python")


@pytest.fixture(params=SHELLS)
def relayed(request, account):
    account.install()
    return use_shell(account, request.param)


@contextmanager
def taking_one_call(account, answer):
    """Stands in for the daemon. Gives the future result of `answer(slot)`."""

    def serve():
        while ready := select(pool.waiting, [], [], 20)[0]:
            for slot in pool.completed(ready):
                try:
                    return answer(slot)
                finally:
                    slot.close()
        raise TimeoutError

    pool = Slots(slots(account))
    pool.sweep()
    try:
        with ThreadPoolExecutor() as threads:
            yield threads.submit(serve)
    finally:
        pool.close()


def test_a_running_daemon_is_reached_without_python_on_every_host(account):
    account.install(*HOSTS)
    warm(account)
    forbid_python(account)
    for _ in range(5):  # more calls than there are slots
        assert outcomes(account) == ALL_RIGHT


def test_a_long_reply_arrives_whole(relayed):
    warm(relayed)
    forbid_python(relayed)
    text = "naïve \x7f \\ %s 'x' ✓\n" * 4000
    reply = relayed.reply(output_payload(relayed, "claude", f"{text}{SECRET}"), moment=Moment.AFTER_TOOL)
    assert reply["updatedToolOutput"]["stdout"].startswith(f"{text}[HR:")


def test_the_daemon_gets_the_callers_bytes(relayed):
    chance = random.Random(1)
    awkward = b"'\"\\$`\n\n \t!*\x01\x7f\x81\x1b\xff\xc3\xa4aE0"
    values = [bytes(range(1, 256)), b"", *(bytes(chance.choices(awkward, k=9)) for _ in range(200))]
    variables = {b"V%d" % number: value for number, value in enumerate(values)}
    variables[b"LONG"] = b"export A='b'\n" * 8000
    folder = relayed.home / "a folder\n"
    folder.mkdir()
    (relayed.home / "link").symlink_to(folder)

    def answer(slot):
        received = slot.call()
        slot.send(b"{}\n")
        return received

    for locale in (b"C", b"C.UTF-8"):
        with taking_one_call(relayed, answer) as received:
            environment = variables | {b"LANG": locale, b"PWD": bytes(relayed.home / "link")}
            options = {"env": environment, "cwd": relayed.home / "link", "capture_output": True}
            done = subprocess.run(relayed.entry("claude"), input=values[0] * 500, **options)
        assert (done.stdout, done.stderr) == (b"{}\n", b"")
        package, (*fields, seen, payload) = received.result()
        assert (package, *fields) == (
            client.PACKAGE,
            "claude",
            "before-tool",
            False,
            os.getpid(),
            bytes(folder),
        )
        assert payload == values[0] * 500
        assert seen.items() >= variables.items()


def test_a_listing_in_another_form_is_not_guessed_at():
    for listing in (b"export A=b\n", b"export A='b'", b"export A='b\n", b"typeset -x A='b'\n"):
        assert exports.parse(listing) is None


@pytest.mark.parametrize(
    "reply",
    ["", "{pid}", "{pid} 0", "0\n", "1 0\n", "{pid} 2\n", "{pid} 2\n{{", "{pid} 20\n{{}}\n", "1 2\n{{}}\n"],
)
def test_a_reply_that_is_cut_short_or_another_calls_is_not_passed_on(account, reply):
    account.install()
    replace_in_launcher(account, sys.executable, "cat; : ")  # shows what the client would get

    def answer(slot):
        pid = slot._received.split(b"\0")[2].decode()
        (slots(account) / f"{slot.name}.reply").write_text(reply.format(pid=pid))

    for shell in SHELLS:
        use_shell(account, shell)
        with taking_one_call(account, answer) as answered:
            assert account.fire("the 'payload' \\n %s").stdout == "the 'payload' \\n %s"
        answered.result()
        account.shell[0].unlink()


def test_what_the_relay_cannot_do_is_left_to_the_client(relayed):
    pid = warm(relayed)
    large = relayed.payload("claude", f"{DISCARDS_WORK} # {'a' * MAX_RELAYED_BYTES}")
    assert outcome_of(relayed.fire(large)) == "stopped"
    original = relayed.folders.launcher.read_text()
    for old, new in (
        ("/tr ", "/no-tr "),
        ("/head ", "/no-head "),
        ("/sleep ", "/no-sleep "),
        ("' 1 ", "' 99 "),
    ):
        replace_in_launcher(relayed, old, new)
        assert outcomes(relayed, ON_CLAUDE) == ON_CLAUDE
        relayed.folders.launcher.write_text(original)
    for slot in slots(relayed).glob("*.call"):
        slot.with_suffix(".call.claim").touch()
    assert outcomes(relayed, ON_CLAUDE) == ON_CLAUDE
    assert relayed.daemon_pid() == pid


def test_slots_of_killed_callers_are_renewed(account):
    account.install()
    warm(account)
    taken = list(slots(account).glob("*.call"))
    for slot in taken:
        slot.with_suffix(".call.claim").touch()
        slot.write_text("1\0half a call")
    wait_until(lambda: not any(slot.exists() for slot in taken) and any(slots(account).glob("*.call")))
    forbid_python(account)
    assert outcomes(account, ON_CLAUDE) == ON_CLAUDE


def test_with_a_frozen_daemon_no_shell_waits_forever_leaves_secrets_or_holds_the_hosts_pipes(tmp_path):
    def freeze(shell):
        account = accounts[shell]
        payload = json.dumps(account.payload("claude", f"echo {SECRET} {'a' * 200_000}"))  # fills the FIFO
        pipe = subprocess.PIPE
        with subprocess.Popen(account.entry("claude"), stdin=pipe, stdout=pipe, stderr=pipe) as killed:
            killed.stdin.write(payload.encode())
            killed.stdin.close()
            wait_until(lambda: any(slots(account).glob("*.claim")))
            killed.send_signal(signal.SIGKILL)
            assert select([killed.stdout], [], [], 3)[0]
            assert (killed.stdout.read(), killed.stderr.read()) == (b"", b"")
        files = [file for file in account.home.rglob("*") if file.is_file() and not file.is_symlink()]
        assert not any(SECRET.encode() in file.read_bytes() for file in files)
        assert "did not answer in time" in account.reply(payload)["permissionDecisionReason"]
        wait_until(lambda: not processes_naming(account.folders.launcher))
        return call(account, "claude", "ordinary")

    with ExitStack() as stack:
        accounts = {shell: stack.enter_context(open_account(tmp_path / shell)) for shell in SHELLS}
        for shell, account in accounts.items():
            account.install()
            stack.enter_context(frozen(use_shell(account, shell)))
        assert at_once(freeze, SHELLS) == dict.fromkeys(SHELLS, "silent")


def test_a_call_leaves_no_process_behind(relayed):
    warm(relayed)
    for command in ("ls", DISCARDS_WORK):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
        with subprocess.Popen(relayed.entry("claude"), env=relayed.environment, **options) as hook:
            hook.communicate(json.dumps(relayed.payload("claude", command)).encode())
        with pytest.raises(ProcessLookupError):
            os.killpg(hook.pid, 0)
