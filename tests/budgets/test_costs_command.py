"""The forms of the report, and costs entered by hand."""

import json

import pytest
from budgets.logs import append, claude, now, report, total


@pytest.fixture
def ledger(bench):
    (bench.project / ".claude").mkdir()
    return bench.project / ".claude/cost-ledger.jsonl"


def test_the_table_the_line_and_csv(bench):
    bench.configure("budget.daily_usd = 20")
    append(
        bench.folders.home / ".claude/projects/a/b.jsonl",
        claude("a", now(), session="=1+1", input_tokens=10**6),
    )
    table = bench.run("costs", "--by", "host").stdout
    assert table.splitlines()[1].split() == ["claude", "1,000,000", "0", "0", "0", "$5.00", "█" * 20]
    assert "Today: $5.00 of $20.00, $15.00 left." in table
    assert "API-equivalent" in table
    assert bench.run("costs", "--line").stdout == "$5.00 of $20.00 today | $5.00 last hour | API-equivalent\n"
    assert bench.run("costs", "--csv", "--by", "session", "--by", "project").stdout.splitlines() == [
        "session,project,input,output,cache_write,cache_read,usd",
        "'=1+1,/srv/shop,1000000,0,0,0,5.0",
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        *(["--since", day] for day in ("03/01/2026", "2026-02-30", "soon")),
        *(["--timezone", zone] for zone in ("Mars/Base", "../etc", "Europe")),
        ["--json", "--csv"],
        *(["add", amount] for amount in ("-5", "nan", "inf", "1e400", "1,5")),
        ["add", "--", "-0.01"],
    ],
    ids=" ".join,
)
def test_bad_arguments_are_refused(bench, arguments):
    assert bench.run("costs", *arguments).exit_code == 2
    assert report(bench) == []


def test_add_keeps_out_of_a_project_that_has_no_ledger(bench):
    assert bench.run("costs", "add", "1.25", "image", "run").exit_code == 0
    assert [(row["project"], row["usd"]) for row in report(bench, "--by", "project")] == [
        (str(bench.project), 1.25)
    ]
    assert not (bench.project / ".claude").exists()


def test_add_appends_to_the_projects_ledger_even_after_an_unfinished_line(bench, ledger):
    ledger.write_text('{"ts": 1767225600000, "cost_usd": 0.4}')
    bench.run("costs", "add", "2", "--label", "x\ny")
    assert json.loads(ledger.read_text().splitlines()[1])["label"] == "x\ny"
    assert total(bench) == 2.4


def test_add_cannot_be_aimed_at_another_file(bench, ledger, monkeypatch):
    notes = bench.folders.home / "notes.jsonl"
    notes.write_text("{}\n")
    ledger.symlink_to(notes)
    bench.run("costs", "add", "1")
    monkeypatch.setenv("CLAUDE_GUARDRAILS_LEDGER_PATH", "~/notes.txt")
    bench.run("costs", "add", "1")
    assert notes.read_text() == "{}\n"
    assert not notes.with_suffix(".txt").exists()
    assert total(bench) == 2


@pytest.mark.parametrize(
    "moment",
    [
        *(1772445600000, 1772445600, 1772445600000.5, "1772445600000", "2026-03-02T10:00:00.000Z"),
        *("2026-03-01T23:00:00-11:00", "2026-03-02 10:00:00 UTC", "2026/3/2 10:00", "March 2, 2026 10:00 AM"),
        *("Mon, 02 Mar 2026 10:00:00 GMT", "Mon Mar 02 2026 11:00:00 GMT+0100 (Central European Time)"),
    ],
)
def test_spellings_of_a_date_in_a_file_saved_on_windows(bench, ledger, moment):
    ledger.write_bytes(f"\ufeff{json.dumps({'timestamp': moment, 'cost_usd': 0.4})}\r\n\r\n".encode())
    assert [(row["date"], row["usd"]) for row in report(bench)] == [("2026-03-02", 0.4)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"ts": 1767225600000, "cost_usd": -9}', "cost_usd must be"),
        ('{"ts": 1767225600000, "cost_usd": NaN}', "cost_usd must be"),
        ('{"ts": "03/01/2026", "cost_usd": 9}', "ts must be"),
        ('{"cost_usd": 9}', "ts must be"),
        ("{", "it is not valid JSON"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_counts(bench, ledger, line, cause):
    ledger.write_text(f'\n{line}\n{{"ts": 1767225600000, "cost_usd": 1}}\n')
    assert total(bench) == 1
    assert f"{ledger}, line 2 is not counted: {cause}" in bench.run("costs").stderr
