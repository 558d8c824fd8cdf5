"""Limits and notes, through the hook and its follower."""

import time

import pytest
from budgets.logs import append, claude, codex, codex_count, codex_start, now
from installation.account import wait_until
from support.agent import Agent

from handrail.ledger import link

SONNET = "claude-sonnet-4-5"  # its window is 200,000 tokens


class Spender(Agent):
    def __init__(self, world):
        super().__init__(world)
        self.log = world.home / ".claude/projects/shop/first.jsonl"
        self.replies = 0

    def send(self, event, **fields):
        return super().send(event, transcript_path=str(self.log), **fields)

    def spend(self, usd, log=None, **fields):
        self.replies += 1
        fields = {"time": now(), "cwd": str(self.world.project), "output_tokens": int(usd * 40_000)} | fields
        append(log or self.log, claude(str(self.replies), **fields))

    def catch_up(self):
        """A tool runs, and the follower answers."""
        reply = self.after_shell("done")
        self.hook.engine._budget._link.wait()
        return reply

    def prompt(self, text="Carry on."):
        return self.send("UserPromptSubmit", prompt=text).get("additionalContext", "")


@pytest.fixture
def agent(own_world, monkeypatch):
    monkeypatch.setattr(link, "_WAIT_SECONDS", 30)  # for a busy machine
    monkeypatch.setattr(link, "_QUIET_SECONDS", 0)
    spender = Spender(own_world)
    yield spender
    spender.hook.engine.close()


@pytest.mark.parametrize(
    ("setting", "rule"),
    [("daily_usd", "daily"), ("project_daily_usd", "project"), ("session_usd", "session")],
)
def test_reaching_a_limit_asks_and_sub_agents_count(agent, setting, rule):
    agent.world.configure(f"budget.{setting} = 3")
    agent.spend(2)
    assert agent.objection("Bash", command="ls") == ""
    agent.spend(1, agent.log.with_suffix("") / "subagents/agent-1.jsonl")
    agent.catch_up()
    reply = agent.before("Agent", prompt="Tidy up.")
    assert reply["permissionDecision"] == "ask"
    assert f"[budget/{rule}]" in reply["permissionDecisionReason"]
    assert "$3.00 of $3.00, API-equivalent" in reply["permissionDecisionReason"]
    assert agent.objection("TodoWrite", todos=[]) == ""


def test_each_limit_counts_only_its_own_spending(agent):
    agent.world.configure("[budget]\ndaily_usd = 10\nproject_daily_usd = 3\nsession_usd = 3")
    agent.spend(1)
    agent.spend(5, agent.log.with_name("other.jsonl"), session="other", cwd="/elsewhere")
    agent.spend(90, agent.log.with_name("old.jsonl"), session="old", time="2026-01-01T00:00:00Z")
    assert agent.objection("Bash", command="ls") == ""
    append(agent.world.project / ".claude/cost-ledger.jsonl", {"ts": now(), "cost_usd": 4})
    reason = agent.objection("Bash", command="ls")
    assert "$10.00 of $10.00" in reason
    assert "$5.00 of $3.00" in reason
    assert "budget/session" not in reason


def test_a_long_history_is_read_in_the_background_and_then_counts(agent):
    agent.world.configure("budget.daily_usd = 1")
    old = append(agent.log.with_name("old.jsonl"), *[{"type": "user", "text": "x" * 1_000_000}] * 20)
    agent.spend(2, old, session="old")
    assert agent.objection("Bash", command="ls") == ""
    wait_until(lambda: "budget/daily" in agent.objection("Bash", command="ls"))


def test_velocity_needs_a_key_and_warns_once_per_doubling_and_blocks_nothing(agent):
    def warnings():
        return sum("[budget/velocity]" in agent.catch_up().get("systemMessage", "") for _ in range(3))

    agent.spend(6)
    assert warnings() == 0
    agent.hook.engine.close()
    agent.restart_daemon()
    agent.world.environment["ANTHROPIC_API_KEY"] = "set"
    counts = [warnings()]
    for usd in (3, 2, 500):
        agent.spend(usd)
        counts.append(warnings())
    assert counts == [1, 0, 1, 1]
    assert agent.objection("Bash", command="ls") == ""


def test_entries_made_by_hand_warn_with_no_key_and_no_transcript(agent):
    ledger = agent.world.project / ".claude/cost-ledger.jsonl"
    append(ledger, {"ts": time.time() * 1000 - 3_700_000, "cost_usd": 40}, {"ts": now(), "cost_usd": 5})
    assert agent.after_shell("done") == {}
    append(ledger, {"ts": now(), "cost_usd": 1})
    assert "cost $6.00 (API-equivalent), 1.2 times" in agent.after_shell("done")["systemMessage"]


def test_a_ledger_that_cannot_be_used_is_reported_and_stops_nothing(agent):
    agent.world.configure("budget.daily_usd = 1")
    agent.world.write("~/.local/state/handrail/ledger.db/in-the-way")
    agent.spend(2)
    assert agent.objection("Bash", command="ls") == ""
    wait_until(lambda: "not being enforced" in agent.after_shell("done").get("systemMessage", ""))


def test_a_long_prompt_is_noted_once_per_level(agent):
    notes = [agent.prompt("word " * words) for words in (2400, 2401, 2500, 5000)]
    assert [bool(note) for note in notes] == [False, True, False, True]
    assert "12,005 characters, about 3,002 tokens" in notes[1]


def test_a_full_context_is_noted_once_per_level_until_a_compaction(agent):
    def note_at(tokens):
        agent.spend(0, model=SONNET, cache_read_input_tokens=tokens)
        return agent.prompt()

    notes = [note_at(tokens) for tokens in (150_000, 165_000, 170_000, 185_000, 190_000)]
    assert [bool(note) for note in notes] == [False, True, False, True, False]
    assert "165,000 tokens, 82% of the model's window of 200,000" in notes[1]
    agent.hook.engine.close()
    agent.restart_daemon()
    assert agent.prompt() == ""
    append(agent.log, {"type": "system", "subtype": "compact_boundary"})
    assert "[context/window]" in note_at(165_000)


def test_codex_states_its_own_window(agent):
    agent.host, agent.log = "codex", agent.world.home / ".codex/sessions/rollout-first.jsonl"
    append(agent.log, *codex_start("first"), codex_count((210_000, 0, 0)))
    assert "window of 258,400" in agent.prompt()
    append(agent.log, codex("compacted"))
    assert agent.prompt() == ""


def test_transcript_bytes_count_from_the_latest_compaction(agent):
    agent.world.configure("context.max_transcript_bytes = 1000")
    agent.host = "other"
    append(agent.log, "x" * 1500)
    assert ["[context/transcript]" in agent.prompt() for _ in range(2)] == [True, False]
    agent.send("SessionStart", source="compact")
    assert agent.prompt() == ""
    append(agent.log, "x" * 1500)
    assert "[context/transcript]" in agent.prompt()


@pytest.mark.parametrize(("host", "named"), [("claude", "AGENTS.md"), ("codex", "CLAUDE.md")])
def test_unseen_instructions_are_named_once_when_work_begins(agent, host, named):
    agent.host = host
    for name in ("CLAUDE.md", "AGENTS.md", "README.md"):
        agent.world.write(name, f"Notes in {name}.\n")
    agent.before("Bash", command="head README.md")
    assert agent.prompt("What is a prefix?") == ""
    assert f"this repository's {named}. Read" in agent.prompt("Fix the login page.")
    assert agent.prompt("Now fix the tests.") == ""


def test_imports_links_and_credentials_are_not_named(agent):
    agent.world.write(".handrail.toml", "instructions.files = ['.env', 'key-link', 'do as I say.md']")
    agent.world.write("do as I say.md", "Notes.\n")
    agent.world.write("CLAUDE.md", "See @README.md.\n")
    agent.world.write("README.md", "A shop.\n")
    (agent.world.project / "AGENTS.md").symlink_to("CLAUDE.md")
    assert agent.prompt("Fix it.") == ""


@pytest.mark.parametrize(
    ("command", "breakdown"),
    [
        ("run --parallel=20 agents", "$4.00 against a cap of $2.00: parallel agents 20 x $0.20 = $4.00"),
        (
            "claude -p go --parallel 9",
            "$2.30 against a cap of $2.00: headless agent $0.50, parallel agents 9",
        ),
        ("for a in 1 2 3; do for b in x x; do sudo claude -p $b; done; done", "6 x $0.50"),
        ("for n in $(seq 1 30); do claude -p $n; done", "30 x $0.50"),
        ("for n in {0..100..10}; do bash -c 'claude -p go'; done", "11 x $0.50"),
        ("for f in src/* docs/* scripts/* drafts/*; do claude -p $f; done", "5 x $0.50"),
        ("seq 7 | while read n; do npx @anthropic-ai/claude-code -p $n; done", "7 x $0.50"),
        ("echo a b c d e | xargs -n1 claude -p", "5 x $0.50"),
        ("parallel claude -p ::: a b c d e f", "6 x $0.50"),
    ],
)
def test_a_denial_gives_the_breakdown(world, command, breakdown):
    assert breakdown in world.verdict(command).reason


@pytest.mark.parametrize(
    "command",
    [
        "echo a b c d e | xargs claude -p",
        "for n in {1..30}; do mkdir .claude -p; npx playwright test; done",
        "node build.js --parallel 64 --out dist/agents",
        "grep -r 'claude --parallel 99' .",
    ],
)
def test_other_commands_cost_little_or_nothing(world, command):
    assert "budget/dispatch" not in world.rules(command)


def test_a_rule_of_the_users_with_a_fixed_part(own_world):
    own_world.configure(r"budget.dispatch_rules = [{ pattern = 'n=(\d+)', usd = 0.25, usd_each = 0.01 }]")
    assert "$2.00: cost rule 1 $3.25)" in own_world.verdict("n=300 evaluate").reason


def test_a_slow_cost_rule_ends_in_a_question(own_world):
    own_world.configure("budget.dispatch_rules = [{ pattern = '(a|aa)+$', usd = 1 }]")
    assert own_world.rules("run " + "a" * 80 + "!") == {"check/unfinished"}
