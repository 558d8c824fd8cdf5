"""Help, completion, colour, and what a mistake looks like."""

import os
import subprocess
import sys
from pkgutil import iter_modules

import pytest
from click.testing import CliRunner
from installation.account import DISCARDS_WORK, open_account

from handrail import cli
from handrail.cli._overview import SUMMARIES


def run(*arguments, **options):
    return CliRunner().invoke(
        cli._handrail, arguments, prog_name="handrail", catch_exceptions=False, **options
    )


def test_the_overview_names_every_command():
    assert set(SUMMARIES) == {module.name for module in iter_modules(cli.__path__) if module.name[0] != "_"}


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_help_has_an_example(name):
    assert "Example" in run(name, "--help").output


def test_help_is_also_a_word():
    assert run("help").output == run("--help").output
    assert run("help", "undo").output == run("undo", "--help").output


@pytest.mark.parametrize("words", ["git reset --hard", "git status"])
def test_a_command_without_quotes_is_explained(words):
    done = run("check", *words.split())
    assert (done.exit_code, "Put the command in quotes" in done.output) == (2, True)


def test_the_overview_loads_no_command():
    code = "import sys, handrail.cli as c; c._handrail(['-h'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "undo" in printed
    assert not {"handrail.cli.undo", "handrail.engine", "msgspec"} & set(printed)


@pytest.mark.parametrize(
    ("typed", "offered"), [("un", "undo uninstall"), ("install --host c", "claude codex")]
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(handrail completion bash)"
        COMP_WORDS=(handrail {typed}); COMP_CWORD={len(typed.split())}
        _handrail_completion handrail; echo "${{COMPREPLY[*]}}"
    """
    environment = {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=environment)
    assert done.stdout.strip() == offered


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_respects_no_color(tmp_path, no_color, coloured):
    done = run("check", "rm -rf /", env={"HOME": str(tmp_path), "NO_COLOR": no_color}, color=True)
    assert ("\x1b[" in done.output) is coloured


def test_check_says_the_same_through_a_daemon_and_then_loads_no_engine(tmp_path):
    with open_account(tmp_path / "home") as account:
        chosen = {"HANDRAIL_PRESET": "strict"}
        alone = account.handrail("check", f"kill 1; {DISCARDS_WORK}", env=chosen)
        assert account.daemon_pid() is None
        account.handrail("daemon", "start")
        served = account.handrail("check", f"kill 1; {DISCARDS_WORK}", env=chosen | {"PYTHONVERBOSE": "1"})
    assert (served.returncode, served.stdout) == (1, alone.stdout)
    assert "strict/kill" in served.stdout
    assert "import 'handrail.checking'" in served.stderr
    assert "import 'handrail.engine'" not in served.stderr
