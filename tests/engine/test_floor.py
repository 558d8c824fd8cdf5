"""The admin's config. The tests move it out of /etc."""

import json

import pytest
from engine.bench import ASKS, DENIED, TOUCHES_HANDRAIL

from handrail.config import floor
from handrail.config.reading import setting_types
from handrail.policy import sources
from handrail.rules.catalog import catalog

FORBIDDEN = "make forbidden"
HOLDS_A_PATTERN = f"commands.deny = ['{FORBIDDEN}']"


@pytest.fixture
def admin(bench, monkeypatch):
    file = bench.folder / "admin.toml"
    monkeypatch.setattr(sources, "ADMIN_FILE", str(file))
    return file


def settings(bench):
    shown = json.loads(bench.run("config", "show", "--json").stdout)
    return {row["key"]: row for row in shown["settings"]}, [row["key"] for row in shown["overruled"]]


def trusted_project(bench):
    bench.configure_project("rules.'custom/*' = 'silent'\nrules.'check/*' = 'silent'")
    assert bench.run("trust").exit_code == 0


def other_config_folder(bench):
    bench.configure("trust_env = true")
    (bench.folder / "handrail").mkdir()
    (bench.folder / "handrail/config.toml").write_text("rules.'custom/deny' = 'silent'")
    return {"XDG_CONFIG_HOME": str(bench.folder)}


@pytest.mark.parametrize(
    "loosen",
    [
        lambda bench: bench.configure(
            "[rules]\n'custom/*' = 'silent'\n'self/*' = 'silent'\n'check/*' = 'silent'"
        ),
        lambda bench: bench.configure("rules.'custom/deny' = 'ask'"),
        lambda bench: bench.configure("preset = 'observe'"),
        lambda bench: bench.configure("projects.ignore_under = ['/']"),
        lambda bench: bench.configure("trust_env = true") or {"HANDRAIL_PRESET": "observe"},
        lambda bench: bench.configure("trust_env = true") or {"CLAUDE_GUARDRAILS_DISABLE": "1"},
        lambda bench: bench.run("pause", "10m") and None,
        lambda bench: bench.run("ignore") and None,
        trusted_project,
        other_config_folder,
    ],
)
def test_nothing_lowers_it(bench, admin, loosen):
    environment = loosen(bench) or {}
    admin.write_text(HOLDS_A_PATTERN)
    commands = (FORBIDDEN, TOUCHES_HANDRAIL, "echo 'unclosed", "ls")
    decisions = [bench.decision(command, environment=environment) for command in commands]
    assert decisions == ["deny", "deny", "ask", "silent"]


def test_a_pause_lifts_the_rest_and_says_what_stays(bench, admin):
    admin.write_text(HOLDS_A_PATTERN)
    assert f"{admin} sets stay in force" in bench.run("pause", "10m").stdout
    assert [bench.decision(command) for command in (ASKS, DENIED, "rm -rf ~")] == ["silent"] * 3


def test_a_preset_holds_every_rule_and_every_exemption(bench, admin):
    admin.write_text("preset = 'strict'\npaths.scratch = ['/srv/cache']")
    bench.configure("preset = 'observe'\npaths.scratch = ['/srv']\nrules.'strict/*' = 'silent'")
    commands = ("kill 4242", "rm /srv/site", "rm /srv/cache/old")
    assert [bench.decision(command) for command in commands] == ["ask", "ask", "silent"]
    rows, overruled = settings(bench)
    assert (rows["preset"]["value"], rows["preset"]["from"]) == ("strict", [str(admin)])
    assert overruled == ["preset", "paths.scratch", "rules.strict/*"]
    assert f"is overruled by {admin} on preset" in bench.run("status").stdout


@pytest.mark.parametrize(
    ("key", "floor", "looser", "tighter"),
    [
        ("budget.daily_usd", 80, 0, 60),
        ("budget.dispatch_usd", 1, 5, 0),
        ("personal_data.mode", "tokenize", "pass", "ask"),
        ("injection.lockdown", True, False, True),
        ("trust_env", False, True, False),
        ("activity.max_mb", 50, 0, 500),
        ("snapshots.keep_days", 7, 1, 30),
        ("export.otlp_endpoint", "https://team.test", "", "https://team.test"),
    ],
)
def test_a_value_can_only_be_tightened(bench, admin, key, floor, looser, tighter):
    admin.write_text(f"{key} = {json.dumps(floor)}")
    for wanted, expected in ((looser, floor), (tighter, tighter)):
        bench.configure(f"{key} = {json.dumps(wanted)}")
        assert settings(bench)[0][key]["value"] == expected


def test_what_it_does_not_name_stays_the_users(bench, admin):
    admin.write_text("export.otlp_endpoint = 'https://team.test'\nrules.'git/clean' = 'silent'")
    bench.configure(
        "paths.scratch = ['/srv']\nrules.'git/*' = 'deny'\n"
        "export = { proxy = 'http://nowhere.test', otlp_headers = { token = 'mine' } }"
    )
    rows, overruled = settings(bench)
    assert overruled == ["export.proxy"]
    assert rows["export.otlp_headers"]["value"] == {"token": "(hidden)"}
    bench.run("pause", "10m")
    assert bench.decision(TOUCHES_HANDRAIL) == "deny"
    assert bench.decision(DENIED) == "silent"


def test_a_broken_file_keeps_its_last_floor(bench, admin):
    admin.write_text(HOLDS_A_PATTERN)
    bench.judge("ls")
    admin.write_text("commands.deny = [")
    bench.restart()
    verdict = bench.judge(FORBIDDEN)
    assert (verdict.decision, f"{admin}, line 1" in verdict.user_note) == ("deny", True)


def test_its_tables_name_real_settings_and_rules():
    for table in (floor._ACTS_THROUGH, floor._EXCUSES_FROM):
        for key, beginnings in table.items():
            assert key in setting_types()
            assert all(any(rule.startswith(each) for rule in catalog()) for each in beginnings)
