import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from engine.bench import ASKS

from handrail import guards
from handrail.engine import Engine
from handrail.events import Moment, OtherCall, PatchCall, ShellCall, WriteCall
from handrail.policy.excerpts import excerpt
from handrail.verdicts import Finding

TOKEN = "gh" + "p_" + "a1B2c3D4" * 4
PASSWORD = "open" + "sesame"


def code_in(verdict):
    assert verdict.decision == "deny"
    assert "Only the user may run" in verdict.reason
    return re.search(r"handrail allow (\S+)", verdict.reason)[1]


def approve(bench, command=ASKS, **fields):
    result = bench.run("allow", code_in(bench.judge(command, can_ask=False, **fields)))
    assert result.exit_code == 0
    return result.stdout


def passes(bench, command=ASKS, **fields):
    return bench.decision(command, can_ask=False, **fields) == "silent"


def test_an_approved_call_passes_once_even_if_two_hooks_see_it(bench):
    shown = approve(bench, call_id="1")
    assert ASKS in shown
    assert "[custom/ask]" in shown
    assert passes(bench, call_id="2")
    bench.restart()
    assert passes(bench, call_id="2")
    assert not passes(bench, call_id="2", session="second")
    assert not passes(bench, call_id="3")


def test_racing_calls_share_one_approval(bench):
    approve(bench)

    def race(number):
        return Engine(bench.folders).judge(bench.event(ASKS, can_ask=False, call_id=str(number))).decision

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(race, range(6))).count("silent") == 1


@pytest.mark.parametrize("ending", ["the call ran", "time passed"])
def test_without_call_ids_the_approval_ends_with_the_call(bench, ending):
    approve(bench)
    assert passes(bench)
    assert passes(bench)
    if ending == "the call ran":
        bench.judge(ASKS, moment=Moment.AFTER_TOOL)
    else:
        bench.skip_ahead(3)
    assert not passes(bench)


def test_a_shell_patch_is_approved_together_with_its_second_showing(bench, monkeypatch):
    monkeypatch.setattr(guards, "judge_effects", lambda *_: [Finding("custom/ask")])
    patch = "*** Begin Patch\n*** Add File: notes.txt\n+x\n*** End Patch"
    command = f"apply_patch <<'EOF'\n{patch}\nEOF"
    approve(bench, command, call_id="1")
    assert not passes(bench, call=PatchCall(patch), call_id="2")
    assert passes(bench, command, call_id="3")
    assert not passes(bench, call=PatchCall(patch.replace("+x", "+y")), call_id="4")
    assert passes(bench, call=PatchCall(patch), call_id="5")
    assert passes(bench, call=PatchCall(patch), call_id="5")
    assert not passes(bench, call=PatchCall(patch), call_id="6")


def test_the_approval_is_for_that_call_folder_and_rules(bench, monkeypatch):
    approve(bench)
    assert not passes(bench, f"{ASKS} ")
    assert not passes(bench, cwd=str(bench.new_project("other")))
    assert not passes(bench, call=ShellCall(ASKS, folder="sub"))
    monkeypatch.setattr(guards, "judge_effects", lambda *_: [Finding("check/unfinished")])
    assert not passes(bench)


def test_an_approval_does_not_outrank_a_denial(bench):
    approve(bench)
    bench.configure('[rules]\n"custom/ask" = "deny"')
    assert not passes(bench)


def test_a_code_is_stable_until_used_and_then_dead(bench):
    code = code_in(bench.judge(ASKS, can_ask=False))
    assert code_in(bench.judge(ASKS, can_ask=False)) == code
    assert bench.run("allow", code.lower()).exit_code == 0
    assert passes(bench, call_id="1")
    assert bench.run("allow", code).exit_code == 1
    assert code_in(bench.judge(ASKS, can_ask=False, call_id="2")) != code


def test_codes_and_approvals_expire(bench):
    approve(bench)
    code = code_in(bench.judge(f"{ASKS} now", can_ask=False))
    bench.skip_ahead(3601)
    assert "expires after 60 minutes" in bench.run("allow", code).stderr
    assert not passes(bench)


def test_a_preview_does_not_use_the_approval_up(bench):
    approve(bench)
    assert bench.engine.preview(bench.event(ASKS, call_id="1")).decision == "silent"
    assert passes(bench, call_id="2")


def test_an_unreadable_call_is_approved_by_its_bytes(bench):
    def unchecked(identity):
        return bench.engine.unchecked(bench.event("", can_ask=False), "the payload is broken", identity)[0]

    bench.run("allow", code_in(unchecked(b"one")))
    assert unchecked(b"two").decision == "deny"
    assert unchecked(b"one").decision == "silent"


def test_neither_the_store_nor_the_terminal_gets_secrets_or_escapes(bench):
    shown = approve(bench, f"{ASKS} {TOKEN} DB_PASSWORD={PASSWORD} '\x1b[2J\udc80'")
    assert r"make deploy ghp_[hidden] DB_PASSWORD=[hidden] '\x1b[2J\udc80'" in shown
    assert TOKEN[4:].encode() not in bench.saved_bytes()
    assert PASSWORD.encode() not in bench.saved_bytes()


@pytest.mark.parametrize(
    "call",
    [
        *(
            ShellCall(command.replace("SECRET", PASSWORD))
            for command in (
                "PGPASSWORD='my SECRET' psql",
                "psql postgres://app:SECRET@db/app",
                "mysql -u root -pSECRET app",
                "sshpass -p SECRET ssh host",
                "curl -u admin:SECRET https://example.com",
                "curl -H 'Authorization: Basic SECRET' https://example.com",
                "curl -H 'X-Api-Key: SECRET' https://example.com",
                "curl 'https://example.com/a?sig=SECRET'",
                'curl -d \'{"password": "SECRET"}\' https://example.com',
                "tool --api-key SECRET",
                "echo SECRET | sudo -S reboot",
                "sudo -S reboot <<< SECRET",
                "psql -c \"alter user app password 'SECRET'\"",
                "echo '-----BEGIN PRIVATE KEY-----\nSECRET'",
            )
        ),
        WriteCall("/etc/app.conf", PASSWORD),
        OtherCall("login", {"user": "me", "password": PASSWORD}, "site"),
    ],
)
def test_excerpts_hide_secrets_by_their_place(call):
    assert PASSWORD not in excerpt(call)


@pytest.mark.parametrize(
    "command",
    [
        "git reset --hard HEAD~3",
        "rm -rf ~/Documents/MyProject/node_modules",
        "cat ~/.ssh/id_ed25519",
        "mkdir -p out && kubectl delete namespace production",
        "psql -c 'DROP TABLE users'",
        "cat ~/.aws/credentials /etc/passwd notes.txt",
    ],
)
def test_excerpts_show_ordinary_commands_whole(command):
    assert excerpt(ShellCall(command)) == command


@pytest.mark.parametrize("command", ['TOKEN="$(rm -rf ~/work)" make', "echo $(rm -rf ~/work) | sudo -S true"])
def test_a_command_cannot_hide_where_a_secret_would(command):
    assert "rm -rf ~/work" in excerpt(ShellCall(command))


def test_a_cut_excerpt_says_so():
    assert excerpt(ShellCall("ls; " * 1000)).endswith("[and 2,000 more characters, which you approve unseen]")
