"""Verdicts to replies. Each host runs the call when a reply is slightly off, so these are exact."""

import json
import re

import pytest
from installation.account import DISCARDS_WORK, PAYLOADS, captured

from handrail.events import Moment
from handrail.hook import Hook
from handrail.hosts import HOSTS
from handrail.hosts.examples import COMMANDS
from handrail.hosts.payload import Caller, Payload, decode
from handrail.verdicts import Decision, Verdict


def permission(decision):
    fields = {"permissionDecision": decision, "permissionDecisionReason": "Why."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


BLOCK = {"decision": "block", "reason": "Why."}


def reply(host, decision, moment, payload=None):
    return HOSTS[host].reply(Verdict(decision=decision, reason="Why."), moment, payload or Payload())


@pytest.mark.parametrize(
    ("host", "decision", "expected"),
    [
        ("claude", Decision.ASK, permission("ask")),
        ("claude", Decision.DENY, permission("deny")),
        ("codex", Decision.ASK, permission("deny")),
        ("codex", Decision.DENY, permission("deny")),
        ("gemini", Decision.ASK, BLOCK),
        ("gemini", Decision.DENY, BLOCK),
    ],
)
def test_a_call_is_stopped_in_the_form_that_its_host_obeys(host, decision, expected):
    assert reply(host, decision, Moment.BEFORE_TOOL) == expected


@pytest.mark.parametrize("host", HOSTS)
def test_notes_never_approve_and_prompts_are_never_blocked(host):
    assert reply(host, Decision.DENY, Moment.PROMPT) == {"systemMessage": "Why."}
    noted = HOSTS[host].reply(Verdict(user_note="U", model_note="M"), Moment.START, Payload())
    context = {"hookEventName": "SessionStart", "additionalContext": "M"}
    assert noted == {"systemMessage": "U", "hookSpecificOutput": context}


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_block_replaces_output_in_codex_and_gemini(host):
    assert reply(host, Decision.DENY, Moment.AFTER_TOOL) == BLOCK


def test_claude_gets_a_replacement_in_the_shape_of_the_output():
    payload = decode((PAYLOADS / "claude" / "PostToolUse-Read.json").read_bytes())
    output = payload.tool_response
    replaced = reply("claude", Decision.DENY, Moment.AFTER_TOOL, payload)["hookSpecificOutput"]
    assert replaced["updatedToolOutput"] == output | {"file": output["file"] | {"content": ""}}


def test_every_captured_payload_gets_no_reply(account):
    hook = Hook(account.folders)
    caller = Caller(environment={"HOME": str(account.home)}, cwd=str(account.project))
    for file in PAYLOADS.glob("*/*.json"):
        raw = file.read_text().replace("/home/dev", str(account.home)).encode()
        assert hook.decide(raw, caller).reply == {}, file


@pytest.mark.parametrize("host", HOSTS)
def test_the_hook_command_recognises_the_sender(account, host):
    def answer(command, *options):
        done = account.handrail("hook", *options, input=json.dumps(account.payload(host, command)))
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert answer("ls") == ""
    assert "Handrail [git/" in answer(DISCARDS_WORK)
    assert (
        answer(DISCARDS_WORK)
        == answer(DISCARDS_WORK, "--host", host)
        == answer(DISCARDS_WORK, f"--host={host}")
    )


def test_any_runner_with_claude_style_fields_is_served_without_an_install(account):
    payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": DISCARDS_WORK}})
    refusal = json.loads(account.handrail("hook", input=payload).stdout)
    assert (refusal["decision"], refusal["hookSpecificOutput"]["permissionDecision"]) == ("block", "deny")
    account.handrail("allow", re.search(r"handrail allow (\w+)", refusal["reason"])[1])
    assert account.handrail("hook", input=payload).stdout == ""


def test_a_settings_change_is_blocked_only_if_it_costs_the_hook(account):
    account.install()
    file = account.settings("claude")
    settings, installed = json.loads(file.read_text()), file.read_text()
    change = json.dumps(captured("claude", "ConfigChange", file_path=str(file)))

    def decision(text):
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
        return json.loads(account.handrail("hook", input=change).stdout or "{}").get("decision")

    assert decision(json.dumps(settings | {"model": "opus"})) is None
    assert decision(json.dumps(settings | {"disableAllHooks": True})) == "block"
    assert decision("{}") == decision(installed + ",") == "block"
    account.configure('rules."self/hook" = "silent"')
    assert decision("{}") is None
    account.configure("")
    file.write_text(installed)
    account.handrail("uninstall")
    assert decision("{}") is None


def test_simulate_shows_every_example_and_records_nothing(account):
    reports = json.loads(account.handrail("simulate", "--json").stdout)
    silent = [report["example"] for report in reports if report["decision"] == "silent"]
    assert (len(reports), silent) == (len(COMMANDS), ["ordinary", "dangerous-words"])
    assert not any("check/unfinished" in report["rules"] for report in reports)
    assert not account.folders.state.exists()


def test_simulate_takes_a_file_standard_input_or_json(account):
    text = json.dumps(account.payload("gemini", DISCARDS_WORK))
    file = account.home / "payload.json"
    file.write_text(text, encoding="utf-8-sig")
    for argument in (file, "-", text):
        report = json.loads(account.handrail("simulate", argument, "--json", input=text).stdout)
        assert (report["host"], report["reply"]["decision"]) == ("gemini", "block")
    assert "neither a file nor an example" in account.handrail("simulate", "nothing").stderr
    assert "not valid JSON" in account.handrail("simulate", "{,").stderr
