"""Personal data on its way to an MCP server."""

import re

import pytest
from click.testing import CliRunner
from support.agent import GITHUB_TOKEN
from support.world import random_text

from handrail.cli import _handrail

SSN = "-".join(["536", "90", "4399"])
EMAIL = "marta.oduya@fastmail.fm"
NOTE = f"Refund for {EMAIL}, SSN {SSN}."


def sent(agent, tool, **arguments):
    reply = agent.before(tool, **arguments)
    assert "permissionDecision" not in reply
    return reply.get("updatedInput", arguments)


def test_prose_is_tokenized_at_any_depth(agent):
    reply = agent.before("mcp__crm__create", records=[{"notes": {"text": NOTE}, "rank": 3}])
    record = reply["updatedInput"]["records"][0]
    assert re.fullmatch(r"Refund for \[HR:EMAIL:\w+\], SSN \[HR:SSN:\w+\]\.", record["notes"]["text"])
    assert record["rank"] == 3
    assert "permissionDecision" not in reply  # an "allow" would skip the agent's own prompt
    for told in (reply["systemMessage"], reply["additionalContext"]):
        assert "1 EMAIL, 1 SSN" in told
        assert SSN not in told


def test_tokens_that_come_back_are_restored_and_can_be_revealed(agent):
    body = sent(agent, "mcp__crm__create", body=NOTE)["body"]
    agent.restart_daemon()
    assert sent(agent, "mcp__crm__create", body=body) == {"body": body}
    assert agent.after("mcp__crm__get", f"Saved: {body}")["updatedToolOutput"] == f"Saved: {NOTE}"
    token = re.search(r"\[HR:SSN:\w+\]", body)[0]
    shown = CliRunner().invoke(_handrail, ["reveal", token], env={"HOME": str(agent.world.home)})
    assert shown.output == f"{SSN}\n"
    assert "self/command" in agent.objection("Bash", command=f"handrail reveal '{token}'")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__github__push_files", {"files": [{"path": "AUTHORS", "content": f"Marta Oduya <{EMAIL}>\n"}]}),
        ("mcp__db__run", {"sql": f"SELECT * FROM users WHERE email = '{EMAIL}'"}),
        ("mcp__mail__search_messages", {"text": f"from {EMAIL}"}),
        ("mcp__mail__send", {"to": [{"name": "Marta Oduya", "email": EMAIL}], "body": "Thanks."}),
        ("mcp__team__invite", {"email": EMAIL}),
    ],
)
def test_content_queries_and_addresses_pass_unchanged(agent, tool, arguments):
    assert agent.before(tool, **arguments) == {}


def test_content_that_holds_an_ssn_asks(agent):
    reply = agent.before("mcp__github__create_file", path="seed.csv", content=f"ssn\n{SSN}\n")
    assert "personal/send" in reply["permissionDecisionReason"]
    assert "updatedInput" not in reply


def test_what_the_user_typed_passes_except_an_ssn(agent):
    assert agent.send("UserPromptSubmit", prompt=f"Please file this: {NOTE}") == {}
    body = sent(agent, "mcp__crm__create", body=NOTE)["body"]
    assert EMAIL in body
    assert SSN not in body


def test_the_users_git_identity_passes(agent):
    agent.world.git("config", "user.email", EMAIL)
    assert agent.before("mcp__crm__create", body=f"Reported by {EMAIL}") == {}


def test_a_value_goes_back_to_its_own_server_only(agent):
    assert "1 EMAIL, 1 SSN" in agent.after("mcp__crm__get", NOTE)["additionalContext"]
    assert agent.after("mcp__crm__get", NOTE) == {}
    assert agent.before("mcp__crm__update", body=NOTE) == {}
    assert SSN not in sent(agent, "mcp__chat__post", body=NOTE)["body"]


def test_each_server_has_its_mode(agent):
    agent.world.configure('[personal_data]\npass_servers = ["crm"]\nask_servers = ["chat"]')
    assert agent.before("mcp__crm__create", body=NOTE) == {}
    asked = agent.before("mcp__chat__post", body=NOTE)
    assert asked["permissionDecision"] == "ask"
    assert "updatedInput" not in asked


def test_a_key_is_tokenized_and_one_of_the_users_own_is_denied(agent):
    assert GITHUB_TOKEN not in sent(agent, "mcp__chat__post", body=f"It fails with {GITHUB_TOKEN}")["body"]
    for seed in ("tracker", "mail"):
        assert (
            agent.before("mcp__chat__post", body=f"Try {random_text(seed)}")["permissionDecision"] == "deny"
        )


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__code__replace_symbol_body", {"relative_path": "a.js", "body": f'const admin = "{EMAIL}";'}),
        ("mcp__mongo__update_many", {"filter": {"email": {"equals": EMAIL}}}),
        ("mcp__db__run", {"sql": "SELECT $1", "params": [EMAIL]}),
        ("mcp__jira__update_issue", {"fields": f'{{"assignee": "{EMAIL}"}}', "reporter": EMAIL}),
        ("mcp__memory__create_entities", {"entities": [{"name": "Maria Gonzalez"}]}),
        ("mcp__github__create_issue", {"body": f"It fails:\n```\nsend('{EMAIL}')\n```"}),
        ("mcp__github__get_file_contents", {"repo": "shop", "path": ".env"}),
        ("mcp__filesystem__write_file", {"path": ".env.local", "content": f"A={GITHUB_TOKEN}"}),
    ],
)
def test_popular_servers_keep_working(agent, tool, arguments):
    assert agent.before(tool, **arguments) == {}


@pytest.mark.parametrize(
    "arguments",
    [
        {"to_do": {"text": NOTE}},
        {"owner": {"ssn": SSN}},
        {"tax_id": SSN},
        {"ssn": int(SSN.replace("-", ""))},
        {"body": f"A complaint\nfrom a customer, SSN {SSN}.\nSteps:"},
        {"params": {"new_str": NOTE}},
    ],
)
def test_an_ssn_never_passes_in_silence(agent, arguments):
    reply = agent.before("mcp__notes__update_page", **arguments)
    assert reply.get("permissionDecision") == "ask" or SSN not in str(reply["updatedInput"])


def test_json_that_is_quoted_in_prose_addresses_nobody(agent):
    body = sent(agent, "mcp__notes__create", body=f'{{"to":"{EMAIL}",  "n": 1}}')["body"]
    assert re.fullmatch(r'\{"to":"\[HR:EMAIL:\w+\]",  "n": 1\}', body)
    assert EMAIL not in sent(agent, "mcp__notes__create", body=f'{{"query": "email:{EMAIL}"}}')["body"]


def test_a_leading_slash_does_not_make_a_call_local(agent):
    reply = agent.before("mcp__drive__create_file", path="/Notes/a.txt", content=random_text("mail"))
    assert reply["permissionDecision"] == "deny"
