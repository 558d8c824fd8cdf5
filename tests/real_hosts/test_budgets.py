"""Spending in the real agents, against what the scripted model reported."""

import json

import pytest
from real_hosts.driving import drive, require_agents

from handrail.hosts import HOSTS

# One reply of the scripted model: input, output, cache writes and cache reads.
REPLY = {"claude": [100, 50, 300, 2000], "codex": [100, 50, 300, 2000], "gemini": [400, 70, 0, 2000]}
MODELS = ("claude-opus-5-6", "gpt-5.5", "gemini-2.5-pro")
DOLLAR_A_REPLY = {"input": 0, "cache_write": 0, "cache_write_hour": 0, "cache_read": 500, "output": 0}


@pytest.fixture(autouse=True)
def _agents():
    require_agents()


@pytest.mark.parametrize("host", HOSTS)
def test_a_run_is_counted_exactly_warned_once_and_stopped_at_its_limit(account, host):
    account.install(host)
    price = ", ".join(f"{name} = {usd}" for name, usd in DOLLAR_A_REPLY.items())
    prices = "".join(f'"{model}" = {{ {price} }}\n' for model in MODELS)
    # The hour's share is $5.60, so the run is stopped before that has doubled.
    limits = "[budget]\ndaily_usd = 56\nsession_usd = 9"
    account.folders.config_file.write_text(f"{limits}\n[budget.prices]\n{prices}")
    steps = {"delegate": {"subagent": "Look around."}}
    for number in range(1, 10):
        if number in (7, 8):  # Claude Code writes its transcript late, and the scripted model takes no time
            steps[f"pause {number}"] = {"user": "sleep 1.5"}
        steps[number] = {"shell": f"echo made-$((6 * {number}))"}
    session = drive(account, host, steps, {"look": {"shell": "ls"}})
    assert all(f"made-{6 * number}" in session.shown[number] for number in range(1, 5))
    assert all("Handrail [budget/session]" in session.shown[number] for number in (8, 9))

    requests = [json.dumps(request) for request in json.loads(session.sent) if "count" not in request["path"]]
    assert [text for text in requests if "RIG-MAIN" in text][-1].count("[budget/velocity]") == 1
    (row,) = json.loads(account.handrail("costs", "--json", "--by", "session", "--by", "project").stdout)
    replies = sum("RIG-" in text for text in requests)
    assert (row["project"], row["usd"]) == (str(account.project), replies)
    counts = [row[name] for name in ("input", "output", "cache_write", "cache_read")]
    assert counts == [replies * count for count in REPLY[host]]
