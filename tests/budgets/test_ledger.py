"""Transcripts of known cost, through `handrail costs`."""

import json
import os
import random

import pytest
from budgets.logs import NOON, OPUS, append, claude, codex, codex_count, codex_start, gemini, report, total
from pytest import approx  # noqa: PT013

MILLION = 1_000_000


@pytest.fixture
def log(bench):
    return bench.folders.home / ".claude/projects/shop/first.jsonl"


def rollout(bench, thread, shelf="sessions/2026/03/20"):
    return bench.folders.home / ".codex" / shelf / f"rollout-2026-03-20T12-00-00-{thread}.jsonl"


def test_a_reply_logged_once_per_block_counts_once(bench, log):
    append(log, *[claude("a", input_tokens=1000, output_tokens=100, cache_read_input_tokens=10_000)] * 6)
    counts = {"input": 1000, "output": 100, "cache_write": 0, "cache_read": 10_000}
    assert report(bench) == [{"date": "2026-03-20", "model": OPUS, **counts, "usd": 0.0125}]


def test_the_fullest_record_of_a_reply_wins_also_across_readings(bench, log):
    append(log, claude("a", output_tokens=3))
    assert total(bench, "output") == 3
    append(log, claude("a", output_tokens=1000, speed="fast"), claude("a", output_tokens=3))
    assert [(row["model"], row["output"], row["usd"]) for row in report(bench)] == [
        (f"{OPUS}-fast", 1000, 0.15)
    ]


@pytest.mark.parametrize(
    ("model", "usage", "usd"),
    [
        (OPUS, {"cache_creation_input_tokens": 100_000}, 0.625),
        (
            OPUS,
            {"cache_creation": {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000}},
            0.02625,
        ),
        (OPUS, {"server_tool_use": {"web_search_requests": 3}, "input_tokens": None}, 0.03),
        (OPUS, {"input_tokens": MILLION}, 5),
        ("claude-sonnet-4-5-20250929", {"input_tokens": 200_000}, 0.6),
        ("claude-sonnet-4-5-20250929", {"cache_read_input_tokens": 300_000, "output_tokens": 1000}, 0.2025),
        ("claude-sonnet-4-20250514", {"input_tokens": 300_000}, 1.8),
        ("claude-opus-4-20250514", {"input_tokens": 100_000}, 1.5),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", {"input_tokens": 100_000}, 0.1),
        ("anthropic/claude-opus-4-8", {"input_tokens": 100_000, "speed": "fast"}, 1),
        ("<synthetic>", {"input_tokens": MILLION}, 0),
    ],
)
def test_prices(bench, log, model, usage, usd):
    append(log, claude("a", "2026-03-01T00:00:00Z", model, **usage))
    assert total(bench) == approx(usd)


def test_an_unknown_model_is_charged_the_fallback_until_it_has_a_price(bench, log):
    append(log, claude("a", model="house-model-20260101", input_tokens=MILLION))
    assert total(bench) == 5
    assert "fallback of $5 in and $25 out" in bench.run("costs", "--json").stderr
    bench.configure("budget.prices = { house-model = { input = 1, output = 2 } }")
    assert total(bench) == 1
    assert bench.run("costs", "--json").stderr == ""


def test_copies_echoes_and_advisors(bench, log):
    advice = [
        {"type": "message", "output_tokens": 10},
        {"type": "advisor_message", "model": OPUS, "output_tokens": 7},
    ]
    first = claude("a", model="claude-sonnet-4-6", output_tokens=10, iterations=advice)
    delegated = claude("b", output_tokens=100)
    summary = {"type": "user", "timestamp": NOON, "toolUseResult": {"usage": {"output_tokens": 100}}}
    append(log, first, {"type": "progress", "data": {"message": delegated}}, summary)
    os.utime(log, (1, 1))
    append(log.with_name("first") / "subagents/agent-1.jsonl", delegated, first | {"requestId": "aside"})
    append(
        log.with_name("resumed.jsonl"),
        first | {"sessionId": "resumed"},
        claude("c", session="resumed", output_tokens=1),
    )
    assert {row["session"]: row["output"] for row in report(bench, "--by", "session")} == {
        "first": 117,
        "resumed": 1,
    }


def test_a_gateway_that_repeats_one_id(bench, log):
    one, two = (claude("relay", request="", input_tokens=count, output_tokens=5) for count in (1, 2))
    append(log, one, one, two)
    assert total(bench, "output") == 10


def test_any_way_of_cutting_a_file_gives_the_same_sum(bench, log):
    lines = [json.dumps(claude(str(n // 2), output_tokens=n), ensure_ascii=False) for n in range(20)]
    content = "\n".join([*lines[:9], "\0\0 not json", "[]", "", *lines[9:]]).encode()
    log.parent.mkdir(parents=True)
    for end in [*sorted(random.Random(1).sample(range(len(content)), 12)), len(content)]:
        log.write_bytes(content[:end])
        assert total(bench, "output") <= 100
    assert total(bench, "output") == 100


def test_a_rewritten_file_is_read_again_and_a_deleted_one_still_counts(bench, log):
    append(log, claude("a", output_tokens=1))
    assert total(bench, "output") == 1
    log.write_text("")
    append(log, claude("b", output_tokens=20), claude("c", output_tokens=300))
    assert total(bench, "output") == 321
    log.unlink()
    os.mkfifo(log)
    assert total(bench, "output") == 321


def test_days_follow_the_zone(bench, log):
    append(
        log,
        claude("a", "2026-03-09T07:00:00Z", output_tokens=1),
        claude("b", "2026-03-08T18:29:59Z", output_tokens=2),
    )
    days = {
        zone: [(row["date"][-2:], row["output"]) for row in report(bench, "--timezone", zone)]
        for zone in ("America/Los_Angeles", "Asia/Kolkata", "Pacific/Honolulu")
    }
    assert list(days.values()) == [[("08", 2), ("09", 1)], [("08", 2), ("09", 1)], [("08", 3)]]
    assert [row["output"] for row in report(bench, "--since", "20260309")] == [1]
    assert [row["output"] for row in report(bench, "--until", "2026/3/8")] == [2]


def test_a_variable_chooses_the_folder(bench, log, monkeypatch):
    append(log, claude("a", output_tokens=1))
    assert total(bench, "output") == 1
    append(bench.folder / "moved/projects/shop/first.jsonl", claude("a", output_tokens=20))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(bench.folder / "moved"))
    assert total(bench, "output") == 20


def test_codex_counts_growth_and_skips_repeats(bench):
    counts = [(1000, 400, 10), (1000, 400, 10), (3000, 1400, 30), (500, 0, 5)]
    lines = [
        *codex_start("one"),
        codex("event_msg", type="token_count", info=None),
        *map(codex_count, counts),
    ]
    append(rollout(bench, "one"), *lines)
    append(rollout(bench, "one", "archived_sessions"), *lines)
    ((_, _, *tokens, usd),) = [row.values() for row in report(bench)]
    assert (tokens, usd) == ([2100, 35, 0, 1400], approx(0.01225))


@pytest.mark.parametrize(
    "origin",
    [{"forked_from_id": "one"}, {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "one"}}}}],
)
def test_a_codex_fork_does_not_pay_for_its_replay(bench, origin):
    history = [((1000, 0, 10), (1000, 0, 10)), ((3000, 0, 30), (2000, 0, 20))]
    append(rollout(bench, "one"), *codex_start("one"), *(codex_count(*counts) for counts in history))
    replay = [codex_count(*counts, time="2026-03-21T09:00:00Z") for counts in history]
    append(rollout(bench, "two"), *codex_start("two", **origin), *codex_start("one"), replay[0])
    assert total(bench, "output") == 30
    append(rollout(bench, "two"), replay[1], codex_count((3500, 0, 37), time="2026-03-21T09:01:00Z"))
    assert [(row["input"], row["output"]) for row in report(bench)] == [(3000, 30), (500, 7)]


def test_codex_fast_mode_comes_from_the_thread_or_else_the_config(bench):
    standard = codex("event_msg", type="thread_settings_applied", thread_settings={"service_tier": "default"})
    append(
        rollout(bench, "one"),
        *codex_start("one"),
        codex_count((100_000, 0, 0)),
        standard,
        codex_count((400_000, 0, 0)),
    )
    (bench.folders.home / ".codex/config.toml").write_text('service_tier = "fast"')
    assert {row["model"]: row["usd"] for row in report(bench)} == {"gpt-5.5-fast": 1.25, "gpt-5.5": 3}


def test_gemini_in_both_formats(bench):
    chats = bench.folders.home / ".gemini/tmp/shop/chats"
    final = gemini("a", input=1000, cached=400, output=10, thoughts=5, tool=7, total=1022)
    append(chats / "session-1.jsonl", {"sessionId": "one"}, gemini("a", input=9000), {"$set": {}}, final)
    append(chats / "one/sub.jsonl", {"sessionId": "sub"}, gemini("a", input=1, cached=2, total=3))
    (chats / "session-2.json").write_text(json.dumps({"sessionId": "two", "messages": [final]}, indent=2))
    rows = report(bench, "--by", "session")
    assert [(row["session"], row["input"], row["output"], row["cache_read"]) for row in rows] == [
        ("one", 608, 15, 402),
        ("two", 607, 15, 400),
    ]


def test_a_damaged_ledger_is_rebuilt(bench, log):
    append(log, claude("a", output_tokens=1))
    assert total(bench, "output") == 1
    (bench.folders.state / "ledger.db").write_text("no database" * 100)
    assert "damaged" in bench.run("costs").stderr
    assert total(bench, "output") == 1
    assert (bench.folders.state / "ledger.db").stat().st_mode & 0o077 == 0
