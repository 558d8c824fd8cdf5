import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.config.layers import to_settings
from handrail.config.reading import ConfigError, Problem, parse, setting_types
from handrail.config.settings import Settings
from handrail.config.starter import write_starter
from handrail.folders import Folders


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("presett = 'strict'", 1, 'unknown key "presett"; the nearest is "preset"'),
        (
            "[paths]\n# protect = 1\nprotect = []",
            3,
            'unknown key "paths.protect"; the nearest is "paths.protected"',
        ),
        ("\n[comands]\nask = []", 3, 'unknown key "comands.ask"; the nearest is "commands.ask"'),
        (
            "[daemon]\npreset = 'strict'",
            2,
            'unknown key "daemon.preset"; the nearest is "preset", above the first [table]',
        ),
        (
            "[rules]\npreset = 'strict'",
            2,
            'unknown key "rules.preset"; the nearest is "preset", above the first [table]',
        ),
        ("[rules]\n'custom/dney' = 'ask'", 2, 'unknown rule "custom/dney"; the nearest is "custom/deny"'),
        ("[rules]\n'custon/*' = 'ask'", 2, 'unknown rule "custon/*"; the nearest is "custom/*"'),
        ("'custom/ask' = 'deny'", 1, 'unknown key "custom/ask"; rule ids belong under [rules]'),
        ("git = true", 1, "git is skipped: it must be a table, written [git]"),
        (
            "[projects]\nignore_under = [\n'/a',\n'play',\n]",
            4,
            '"play" in projects.ignore_under is skipped: it must start with / or ~/',
        ),
    ],
)
def test_a_slip_is_reported_with_its_line(text, line, message):
    assert parse(text)[1] == [Problem(message, line)]


def test_the_rest_of_the_file_applies_despite_slips():
    values, problems = parse("preset = 'strict'\ncolour = 1\n[commands]\ndeny = ['(', 'ok', \"\\bword\"]")
    assert values == {("preset",): "strict", ("commands", "deny"): ("ok",)}
    assert [problem.line for problem in problems] == [2, 4, 4]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("\npreset = 'loose'", 2, 'preset must be one of "observe", "default", "strict"'),
        ("[rules]\n'custom/ask' = 'allow'", 2, 'rules.custom/ask must be one of "silent", "ask", "deny"'),
        ("[commands]\nask = []\ndeny = 'x'", 3, "commands.deny must be a list of strings"),
        ("git.disposable_worktrees = 'yes'", 1, "git.disposable_worktrees must be true or false"),
        ("[daemon]\nidle_timeout = -1", 2, "daemon.idle_timeout must be a number above 0"),
        ("[git]\n\n[git]", 3, "not valid TOML"),
        ("[commands]\nask = ['a',\n", 2, "not valid TOML"),
    ],
)
def test_a_broken_file_names_the_line_and_cause(text, line, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as caught:
        parse(text)
    assert caught.value.problem.line == line


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    key=st.sampled_from(
        [*map(".".join, setting_types()), "rules", "paths", "rules.'custom/*'", "''", "a.b.c"]
    ),
    value=st.sampled_from(
        ["1", "nan", "true", "'x'", "[]", "[1]", "['/x']", "{}", "{a = {b = 1}}", "2020-01-01"]
    ),
)
def test_any_value_gives_settings_or_a_config_error(key, value):
    try:
        values, _ = parse(f"{key} = {value}")
    except ConfigError:
        return
    assert isinstance(to_settings(values), Settings)


def test_the_starter_changes_nothing_shows_every_setting_and_never_overwrites(tmp_path):
    folders = Folders.for_hook(tmp_path)
    assert write_starter(folders)
    text = folders.config_file.read_text()
    assert parse(text) == ({}, [])
    values, problems = parse(re.sub(r"(?m)^# (?=\S+ = )", "", text))
    assert not problems
    assert set(values) >= set(setting_types())
    folders.config_file.write_text("mine")
    assert not write_starter(folders)
    assert folders.config_file.read_text() == "mine"
