import json
from datetime import UTC, datetime, timedelta

import pytest
from budgets import logs
from support.recorded import entry, line

from handrail.activity.record import journal_of
from handrail.report.page import page
from handrail.report.spend import Spend
from handrail.report.summary import summarise


@pytest.mark.parametrize(
    ("hours", "step"),
    [(0, 1), (40, 1), (100, 3), (300, 6), (24 * 30, 24), (24 * 200, 168), (24 * 6100, 24 * 99)],
)
def test_any_period_gets_a_readable_timeline_with_every_call_in_it(hours, step):
    end = datetime(2026, 3, 30, 9, 50, tzinfo=UTC)
    summary = summarise(entry(time=end - timedelta(hours=hours * n / 100)) for n in range(101))
    assert summary.step_hours == step
    assert 12 <= len(summary.timeline) <= 63
    assert sum(counts["calls"] for counts in summary.timeline.values()) == 101
    assert page(summary, Spend({}, 0, []), is_replay=False).count('class="column"') == 2 * len(
        summary.timeline
    )


def test_an_empty_record_gives_a_page_that_says_so(bench):
    assert "Nothing is recorded for this period" in bench.run("report", "-o", "-").stdout
    assert not list(bench.project.glob("*.html"))


def test_since_and_json(bench):
    for days in (0, 0, 9):
        journal_of(bench.folders).append(line(time=datetime.now(UTC) - timedelta(days)), 1e6)
    assert json.loads(bench.run("report", "--json", "--since", "7d").stdout)["totals"] == {"calls": 2}


def test_a_link_with_the_default_name_is_replaced_not_followed(bench):
    (target := bench.folder / "precious").write_text("mine")
    (bench.project / "handrail-report.html").symlink_to(target)
    assert "handrail-report.html" in bench.run("report").stdout
    assert target.read_text() == "mine"
    assert (bench.project / "handrail-report.html").read_text().startswith("<!doctype html>")


def test_a_replay(bench):
    replies = [logs.claude(name, cwd=str(bench.project), input_tokens=10**6) for name in "ab"]
    for reply, command in zip(replies, ("ls okonkwo", "make ruin"), strict=True):
        call = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        reply["message"]["content"] = [call]
    logs.append(bench.folders.home / ".claude/projects/shop/first.jsonl", *replies)
    figures = json.loads(bench.run("report", "--replay", "--json").stdout)
    assert (figures["totals"], list(figures["rules"])) == ({"calls": 2, "deny": 1}, ["custom/deny"])
    assert sum(figures["spend"]["usd_by_day"].values()) == 10
    text = bench.run("report", "--replay", "-o", "-").stdout
    assert "A replay runs no hook" in text
    assert "okonkwo" not in text
    assert not journal_of(bench.folders).file.exists()
