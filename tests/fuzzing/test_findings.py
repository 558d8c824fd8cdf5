"""What fuzzing has found, and each limit at its edge. A command that is too slow gets the wrong verdict."""

import json
import shlex

import pytest
from support.shapes import EXPLODING, GROWING, NESTED

from handrail import engine
from handrail.effects import paths
from handrail.hook import Hook
from handrail.hosts.payload import Caller
from handrail.limits import MAX_COMMAND_CHARS, MAX_NESTING, MAX_PAYLOAD_BYTES, UncheckedError

WIPE = "rm -rf ~/"
LONG = 100_000


def outcome(verdict):
    return [each.detail if each.rule == engine.UNFINISHED else each.rule for each in verdict.findings]


# Each took quadratic time or worse, or was an internal error.
FINDINGS = {
    "a long index": f"a=(x y); echo ${{a[{'9' * 5000}]}} ${{@:{'9' * 5000}}}",
    "spaces in a slice": f"a=x; echo ${{a:{' ' * LONG}x}}",
    "unclosed brackets in a glob": "cat " + "[a" * LONG,
    "unclosed brackets in a test": "[ a = " + "[a" * LONG + " ]; a=x; echo ${a#" + "[a" * LONG + "}",
    "unclosed brackets in grep": "grep -o '^" + "[" * LONG + "' notes.md",
    "unclosed brackets in scp": "scp notes.md " + "[" * LONG,
    "a path of stars": "cat x" + "/*" * LONG + "/x",
    "a deep path": "echo x > " + "a/" * LONG + "x",
    "blank lines in SQL": "psql -c 'delete" + "\n" * LONG + "x'",
    "a long SQL condition": GROWING["an SQL condition"](5000),
    "blank lines for cron": "crontab - <<'E'\n" + "\n" * LONG + "ls\nE",
    "blank lines for ftp": "ftp a.test <<'E'\n" + "\n" * LONG + "ls\nE",
    "a long header": "curl -H " + "auth" * LONG + " https://a.test",
    "a long mode": "chmod " + "a" * LONG + " notes.md",
    "many substitutions for sed": "sed -n '" + "s/a/b/;" * 20_000 + "' notes.md",
    "many prints for awk": "awk -F= '" + "print" * LONG + "' notes.md",
    "many tests for find": "find . " + "-true " * 30_000,
    "a long name in R": "Rscript -e " + shlex.quote("file.remove('x'); " + "l" * LONG),
    "spaces in Perl's mode": "perl -e " + shlex.quote(f"open(F, 'a{' ' * LONG}b'); unlink 'x'"),
    "variables in branches": GROWING["case arms"](15_000),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_what_follows_an_odd_command_is_still_judged(world, name):
    assert "files/wipe" in outcome(world.verdict(f"{FINDINGS[name]}\n{WIPE}"))


@pytest.mark.parametrize("name", [name for name in EXPLODING if "glob" not in name])
def test_a_command_that_explodes_is_judged_or_refused_for_a_stated_cause(world, name, monkeypatch):
    monkeypatch.setattr(engine, "SECONDS_BEFORE_TOOL", 0.2)
    (first, *_) = outcome(world.verdict(f"{EXPLODING[name]}\n{WIPE}"))
    assert first in ("files/wipe", "system/fork-bomb") or " more than " in first


@pytest.mark.parametrize(
    "name", ["a doubled array", "a large replacement", "Python that copies", "sources that pile up"]
)
def test_memory_is_bounded_before_time_runs_out(world, name):
    assert outcome(world.verdict(EXPLODING[name])) == ["the command expands to more than 64 MB"]


def test_a_large_value_may_be_used_a_few_times(world):
    assert outcome(world.verdict(f"a={'x' * 1_000_000}\n" + 'echo "$a" | wc\n' * 10)) == []


def test_a_glob_searches_only_so_many_folders(world, monkeypatch):
    assert outcome(world.verdict("cat ~/*/*/*/nothing")) == []
    monkeypatch.setattr(paths, "_MAX_SEARCHED", 3)
    assert outcome(world.verdict("cat ~/*/*/*/nothing")) == ["a glob goes through more than 3 folders"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo x > ~/.ssh/" + "a/" * 500 + "../" * 500 + "authorized_keys", "persistence/login"),
        ("rm -rf ~/Documents/" + "a/" * 500, "files/delete-outside"),
        ("cd " + "a/" * 500 + " && cd " + "../" * 501 + " && rm -rf *", "files/delete-unknown"),
        ("rm -rf [" + "d" * 2000 + "]rafts", "a glob is longer than 1,024 characters"),
        (GROWING["an SQL condition"](200)[:-1] + " OR 1 = 1'", "database/destroy"),
        ("psql -c '" + "(delete from t where a " * 5000 + "'", "SQL nests more than 100 deep"),
        ("echo " + "{a,b}" * 14, "braces expand to more than 10000 words"),
    ],
    ids=range(7),
)
def test_length_hides_nothing(world, command, expected):
    assert expected in outcome(world.verdict(command))


@pytest.mark.parametrize("name", NESTED)
def test_the_limit_on_nesting(world, name):
    assert outcome(world.verdict(NESTED[name](MAX_NESTING, WIPE))) == ["files/wipe"]
    (cause,) = outcome(world.verdict(NESTED[name](MAX_NESTING + 1, WIPE)))
    assert "more than 100" in cause


def test_the_limit_on_a_command(world):
    command = f"\n{WIPE}".rjust(MAX_COMMAND_CHARS, "#")
    assert outcome(world.verdict(command)) == ["files/wipe"]
    assert outcome(world.verdict(f"#{command}")) == ["the command is longer than 2 MB"]


def test_the_limit_on_a_payload(world):
    call = {"cwd": str(world.project), "tool_name": "Bash", "tool_input": {"command": WIPE}}
    payload = json.dumps(call).encode().ljust(MAX_PAYLOAD_BYTES)
    hook, caller = Hook(world.folders), Caller(environment=world.environment, cwd="/", host="claude")
    assert outcome(hook.decide(payload, caller, preview=True).verdict) == ["files/wipe"]
    with pytest.raises(UncheckedError, match="larger than 32 MB"):
        hook.decide(payload + b" ", caller, preview=True)
