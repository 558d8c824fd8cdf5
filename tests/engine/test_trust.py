import os

import pytest
from engine.bench import ASKS, DENIED, PATTERNS

LOOSENS = '[rules]\n"custom/ask" = "silent"\n'


def test_a_project_can_tighten(bench):
    bench.configure_project("[rules]\n'custom/ask' = 'deny'\n[commands]\ndeny = ['make lunch']")
    assert [bench.decision(command) for command in (ASKS, DENIED, "make lunch")] == ["deny"] * 3
    assert bench.decision("make lunch", start_folder=str(bench.project), cwd=str(bench.folder)) == "deny"


def test_a_project_loosens_only_while_its_content_is_trusted(bench):
    bench.configure_project(LOOSENS)
    verdict = bench.judge(ASKS)
    assert verdict.decision == "ask"
    assert "rules.custom/ask" in verdict.user_note
    assert "handrail trust" in verdict.user_note
    assert 'rules.custom/ask = "silent"' in bench.run("trust").stdout
    assert bench.decision(ASKS) == "silent"
    bench.configure_project(LOOSENS + "# changed")
    assert bench.decision(ASKS) == "ask"
    assert "changed since it was trusted" in bench.run("status").stdout


@pytest.mark.parametrize("undo", [("trust", "--revoke"), ("reset",)])
def test_trust_can_be_taken_back(bench, undo):
    bench.configure_project(LOOSENS)
    bench.run("trust")
    bench.run(*undo)
    assert bench.decision(ASKS) == "ask"


def test_trust_does_not_travel(bench):
    bench.configure_project(LOOSENS)
    bench.run("trust")
    other = bench.new_project("other")
    (other / ".handrail.toml").write_text(LOOSENS)
    assert bench.decision(ASKS, cwd=str(other)) == "ask"
    assert bench.decision(ASKS, start_folder=str(other)) == "ask"


def test_even_a_trusted_project_cannot_trust_the_environment(bench):
    bench.configure_project("trust_env = true")
    bench.run("trust")
    verdict = bench.judge(ASKS, environment={"HANDRAIL_PRESET": "observe"})
    assert verdict.decision == "ask"
    assert "only your own config can set trust_env" in verdict.user_note


def test_the_preset_variable_only_tightens_unless_trusted_or_typed(bench):
    observe = {"HANDRAIL_PRESET": "observe"}
    assert bench.decision(ASKS, environment=observe) == "ask"
    assert bench.run("check", ASKS, env=observe).exit_code == 0
    bench.configure("trust_env = true")
    assert bench.decision(ASKS, environment=observe) == "silent"
    bench.configure('preset = "observe"')
    assert bench.decision(ASKS, environment={"HANDRAIL_PRESET": "default"}) == "ask"


def test_another_config_folder_only_tightens_unless_trusted(bench):
    (bench.folder / "xdg/handrail").mkdir(parents=True)
    (bench.folder / "xdg/handrail/config.toml").write_text(
        f"trust_env = true\n{LOOSENS}[commands]\ndeny = ['make lunch']"
    )
    environment = {"XDG_CONFIG_HOME": str(bench.folder / "xdg")}
    assert bench.decision(ASKS, environment=environment) == "ask"
    assert bench.decision("make lunch", environment=environment) == "deny"
    bench.configure("trust_env = true")
    assert bench.decision(ASKS, environment=environment) == "silent"


@pytest.mark.parametrize(
    "make",
    [
        os.mkfifo,
        os.mkdir,
        lambda path: path.symlink_to("/dev/zero"),
        lambda path: path.symlink_to(path),
        lambda path: path.write_text("#" * 1_000_000),
        lambda path: path.write_text("a = " + "[" * 20_000),
        lambda path: path.write_text("a" + ".a" * 30_000 + " = 1"),
        lambda path: path.write_text("[commands]\ndeny = ['(', '((a{999}){999}){999}', '']"),
        lambda path: path.write_text('[paths]\nprotected = ["\\u0000"]'),
        lambda path: path.write_text('"\\u001b[2J" = 1'),
    ],
)
def test_an_unusable_project_file_is_reported_and_disables_nothing(bench, make):
    make(bench.project / ".handrail.toml")
    verdict = bench.judge(DENIED)
    assert "[custom/deny]" in verdict.reason
    assert ".handrail.toml" in verdict.user_note
    assert "\x1b" not in verdict.user_note
    assert bench.decision("ls") == "silent"


def test_a_slow_pattern_disables_nothing(bench):
    bench.configure_project("[commands]\ndeny = ['(a|aa)+$b']")
    slow = "a" * 60 + "!b"
    assert [finding.rule for finding in bench.judge(f"{ASKS} {slow}").findings] == [
        "check/unfinished",
        "custom/ask",
    ]
    assert bench.decision(f"{DENIED} {slow}") == "deny"


def test_a_broken_config_leaves_the_last_good_one_and_is_told_once(bench):
    bench.judge("ls")
    bench.folders.config_file.write_text("\n\npreset = strict\n")
    verdict = bench.judge(DENIED)
    assert verdict.decision == "deny"
    assert f"{bench.folders.config_file}, line 3: not valid TOML" in verdict.user_note
    assert not bench.judge("ls").user_note
    bench.restart()
    verdict = bench.judge(DENIED)
    assert (verdict.decision, verdict.user_note) == ("deny", "")


def test_a_deleted_config_does_not_come_back(bench):
    bench.judge("ls")
    bench.folders.config_file.unlink()
    assert bench.decision(DENIED) == "silent"
    bench.folders.config_file.write_text("[")
    bench.restart()
    assert bench.decision(DENIED) == "silent"


def test_a_settled_config_is_read_again_when_it_changes(bench, monkeypatch):
    monkeypatch.setattr("handrail.stamps._FINE_STEP_NS", 0)
    assert bench.engine.settings().preset == "default"
    bench.configure('preset = "strict"')
    assert bench.engine.settings().preset == "strict"


def test_a_config_saved_on_windows(bench):
    bench.folders.config_file.write_text(PATTERNS, encoding="utf-8-sig", newline="\r\n")
    verdict = bench.judge(DENIED)
    assert (verdict.decision, verdict.user_note) == ("deny", "")
    bench.folders.config_file.write_text(PATTERNS, encoding="utf-16")
    assert "not saved as UTF-8" in bench.judge("ls").user_note
