import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from support.recorded import line

from handrail.activity.record import journal_of
from handrail.hook import Hook
from handrail.hosts.payload import Caller


def write(folders, *lines):
    for each in lines:
        journal_of(folders).append(each, 1e6)


def ids(bench, *arguments):
    return "".join(
        json.loads(each)["id"] for each in bench.run("log", "--json", *arguments).stdout.splitlines()
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "abcd"),
        ("--since 1h", "cd"),
        ("--since 7d", "bcd"),
        ("--until 2026-03-02", "a"),
        ("--since 2026-03-01T11:59Z --until 2026-03-01T12:01Z", "a"),
        ("--host codex --host gemini", "bc"),
        ("--session 12", "b"),
        ("--tool MCP__*", "d"),
        ("--rule git", "b"),
        ("--rule */wipe --rule secrets/mask", "cd"),
        ("--verdict mask", "d"),
        ("--stopped", "bc"),
        ("--stopped -n 1", "c"),
        ("-n 0", ""),
    ],
)
def test_filters(bench, arguments, expected):
    earlier = datetime.now(UTC) - timedelta(days=2)
    write(
        bench.folders,
        line(id="a", time="2026-03-01T12:00:00Z"),
        line(id="b", time=earlier, host="codex", session="1234", verdict="ask", rules=["git/clean"]),
        line(id="c", host="gemini", would="deny", rules=["files/wipe"]),
        line(id="d", tool="mcp__crm__find", verdict="mask", rules=["secrets/mask"]),
    )
    assert ids(bench, *arguments.split()) == expected


def test_a_project_is_found_by_its_folder(bench):
    other = bench.new_project("other")
    for folder in (bench.project, other, other):
        Hook(bench.folders).decide(
            b'{"hook_event_name": "SessionStart"}', Caller(environment={}, cwd=str(folder))
        )
    assert [len(ids(bench, "--project", *folder)) // 16 for folder in ([], [other])] == [1, 2]


def test_the_table_shows_the_latest_entries_as_plain_text(bench):
    assert "Nothing is recorded yet" in bench.run("log").stderr
    write(bench.folders, *(line() for _ in range(60)), line(tool="\x1b[2J", would="ask", rules=["git/clean"]))
    lines = bench.run("log").stdout.splitlines()
    assert len(lines) == 50
    assert lines[-1].split()[2:] == ["claude", "before", "20", "B", "\\x1b[2J", "would", "ask", "git/clean"]
    assert "No entry matches" in bench.run("log", "--host", "codex").stderr


@pytest.mark.parametrize("arguments", ["--since soon", "--until 25:61", "--since 1h --until 2h"])
def test_a_wrong_time_is_explained(bench, arguments):
    result = bench.run("log", *arguments.split())
    assert (result.exit_code, arguments.split()[0] in result.stderr) == (2, True)


def test_follow_goes_on_across_a_renaming(account):
    write(account.folders, line(id="old"), line(id="last"))
    command = [*account.command, "log", "--follow", "--json", "-n1"]
    with subprocess.Popen(command, env=account.environment, stdout=subprocess.PIPE) as log:
        try:
            assert json.loads(log.stdout.readline())["id"] == "last"
            write(account.folders, line(id="before"))
            journal_of(account.folders).close_part()
            write(account.folders, line(id="after"))
            assert [json.loads(log.stdout.readline())["id"] for _ in range(2)] == ["before", "after"]
        finally:
            log.terminate()
