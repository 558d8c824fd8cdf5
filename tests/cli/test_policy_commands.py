import json
import shutil
import subprocess
import time

import pytest
from engine.bench import ASKS, DENIED, bench_fixture

from handrail import __version__
from handrail.cli.check import underline
from handrail.policy.manual import rules_page
from handrail.rules.catalog import Rule, catalog
from handrail.verdicts import Decision

__all__ = ["bench_fixture"]


def report(bench, *arguments):
    return json.loads(bench.run(*arguments, "--json").stdout)


def test_version_help_and_a_mistyped_command(bench):
    assert bench.run("--version").stdout == f"handrail {__version__}\n"
    assert "  check " in bench.run("--help").stdout
    result = bench.run("chek")
    assert (result.exit_code, "Did you mean 'check'?" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "decision", "exit_code"), [("ls", "silent", 0), (ASKS, "ask", 1), (DENIED, "deny", 1)]
)
def test_check_gives_the_verdict_and_saves_nothing(bench, command, decision, exit_code):
    result = bench.run("check", command)
    assert (result.stdout.splitlines()[0], result.exit_code) == (f"Verdict: {decision}", exit_code)
    assert bench.run("check", "-", input=command).exit_code == exit_code
    assert report(bench, "check", command)["decision"] == decision
    assert not bench.folders.state.exists()


def test_check_underlines_the_offending_part_and_lists_effects(bench):
    shown = bench.run("check", f"ls && {ASKS}").stdout
    assert "custom/ask (ask)\n  ls && make deploy\n        ^^^^^^^^^^^\n" in shown
    assert "  run make deploy\n" in shown


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_check_prints_no_control_characters(bench, options):
    shown = bench.run(
        "check", f"{ASKS} '\x1b]0;x\x07\r\x9b\u202e\udc80'", *options, color=True, env={"NO_COLOR": "1"}
    )
    assert shown.stdout.replace("\n", "").isprintable()


def test_check_says_why_it_is_silent(bench):
    bench.configure('preset = "observe"')
    assert "Otherwise the verdict would be: deny" in bench.run("check", DENIED).stdout
    bench.run("pause", "1m")
    assert "paused" in bench.run("check", DENIED).stdout


@pytest.mark.parametrize(
    ("text", "span", "line", "marks"),
    [
        ("a\nb; rm x; c\nd", (5, 9), "b; rm x; c", "   ^^^^"),
        ("\t日本; rm", (5, 7), "\\t日本; rm", "        ^^"),
        ("rm 'a\nb'", (0, 8), "rm 'a...", "^^^^^"),
        ("x" * 99 + "rm" + "y" * 99, (99, 101), "..." + "x" * 13 + "rm" + "y" * 19 + "...", " " * 16 + "^^"),
    ],
)
def test_underline(text, span, line, marks):
    assert underline(text, span, 40) == (line, marks)


@pytest.mark.parametrize(
    ("duration", "seconds"), [("90s", 90), ("10", 600), ("1h30m", 5400), ("1.5H", 5400), ("2 hours", 7200)]
)
def test_pause_durations(bench, monkeypatch, duration, seconds):
    monkeypatch.setattr(time, "time", lambda: 2e9)
    bench.run("pause", *duration.split())
    assert report(bench, "status")["paused_until"] == 2e9 + seconds
    bench.run("pause", "off")
    assert report(bench, "status")["paused_until"] is None


@pytest.mark.parametrize("duration", ["", "soon", "1.2.3", "5ms", "8d", "9" * 400, "1 5"])
def test_pause_refuses_what_is_no_duration(bench, duration):
    assert bench.run("pause", duration).exit_code == 2
    assert report(bench, "status")["paused_until"] is None


def test_a_project_goes_through_its_states(bench):
    (bench.project / "sub").mkdir()
    assert report(bench, "status")["state"] == "unknown"
    bench.judge("ls")
    assert report(bench, "status")["state"] == "monitored"
    for command, state in (("ignore", "ignored"), ("monitor", "monitored"), ("reset", "unknown")):
        assert str(bench.project) in bench.run(command, "sub").stdout
        assert report(bench, "status")["state"] == state
    assert report(bench, "repos") == []


def test_repos_shows_remotes_without_credentials_and_gone_projects(bench):
    address = "https://me:" + "sesame" + "@example.com/me/app.git"
    subprocess.run(["git", "config", "--file", ".git/config", "remote.origin.url", address], check=True)
    gone = bench.new_project("removed")
    bench.run("monitor")
    bench.run("ignore", gone)
    shutil.rmtree(gone)
    assert bench.run("repos").stdout == (
        f"monitored  {bench.project}  https://example.com/me/app.git\nignored    {gone}  (gone)\n"
    )
    bench.run("reset", gone)
    assert [project["path"] for project in report(bench, "repos")] == [str(bench.project)]


def test_mistakes_get_messages(bench):
    assert "does not exist" in bench.run("ignore", "nowhere").stderr
    assert "There is no .handrail.toml" in bench.run("trust").stderr
    assert "No call is waiting" in bench.run("allow", "ABCDEF").stderr
    assert "the nearest is custom" in bench.run("rules", "custon").stderr
    bench.configure_project("\n[")
    assert ".handrail.toml, line 2" in bench.run("trust").stderr
    assert ".handrail.toml, line 2" in report(bench, "status")["problems"][0]


def test_rules_shows_the_decisions_in_force(bench):
    bench.configure("[rules]\n'custom/ask' = 'deny'")
    assert {rule["id"] for rule in report(bench, "rules")} == set(catalog())
    assert [(rule["decision"], rule["default"]) for rule in report(bench, "rules", "custom")] == [
        ("deny", "ask"),
        ("deny", "deny"),
    ]
    assert catalog()["custom/ask"].safer in bench.run("rules", "custom/ask").stdout


def test_the_rules_page_has_every_rule_whatever_the_config(bench):
    page = bench.run("rules", "--markdown").stdout
    assert all(f"### {rule_id}\n" in page for rule_id in catalog())
    bench.configure("[rules]\n'custom/ask' = 'deny'")
    assert bench.run("rules", "--markdown").stdout == page


def test_the_rules_page_keeps_rule_text_as_text():
    page = rules_page([Rule("a/b", Decision.ASK, "pipes <x> | y", "Use `a_b *`.", stops=("echo ```",))])
    assert "| [`a/b`](#ab) | ask | ask | pipes \\<x> \\| y |" in page
    assert "Use `a_b *`." in page
    assert "````sh\n# Meets the rule\necho ```\n````" in page
