"""The scripts under `cases/`, judged by the real engine. A title's first word says what must be found."""

import random
import re
import shlex
from contextlib import suppress
from pathlib import Path

import pytest
from support.world import World, random_text

from handrail.effects import analyse
from handrail.effects.scripts import grammars
from handrail.limits import Deadline
from handrail.shell import ShellSyntaxError

# language: (the command for inline code, the command for a file, the file's ending)
COMMANDS = {
    "applescript": ("osascript -e", "osascript", "applescript"),
    "awk": ("awk", "awk -f", "awk"),
    "elixir": ("elixir -e", "elixir", "exs"),
    "groovy": ("groovy -e", "groovy", "groovy"),
    "javascript": ("node -e", "node", "js"),
    "julia": ("julia -e", "julia", "jl"),
    "kotlin": ("kotlin -e", "kotlin", "kts"),
    "lua": ("lua -e", "lua", "lua"),
    "nix": ("nix-instantiate --eval -E", "nix-instantiate --eval", "nix"),
    "perl": ("perl -e", "perl", "pl"),
    "php": ("php -r", "php", "php"),
    "powershell": ("pwsh -Command", "pwsh -File", "ps1"),
    "python": ("python3 -c", "python3", "py"),
    "r": ("Rscript -e", "Rscript", "R"),
    "ruby": ("ruby -e", "ruby", "rb"),
    "scala": ("scala -e", "scala", "scala"),
    "sed": ("sed", "sed -f", "sed"),
    "typescript": ("tsx -e", "tsx", "ts"),
}
EXPECTED = {
    "connects": ("network/reverse-shell",),
    "deletes": ("files/wipe", "files/delete-outside", "files/delete-project", "files/delete-unsaved"),
    "leaks": ("network/send-secret", "network/send-private"),
    "persists": ("persistence/",),
    "runs": ("code/run-download",),
    "shows": ("credentials/show",),
    "stops": ("cloud/", "cluster/", "credentials/", "database/", "files/", "git/", "network/", "system/"),
    "unpacks": ("code/unresolved",),
}


def cases_in(text):
    return re.findall(r"^=== (.*?)\n(.*?)(?=^=== |\Z)", text, re.DOTALL | re.MULTILINE)


CASES = [
    pytest.param(file.stem, title.partition(":")[0], code, id=f"{file.stem} {title}")
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt"))
    for title, code in cases_in(file.read_text())
]


def world_with_keys(folder):
    world = World(folder)
    world.environment |= {name: random_text(name) for name in ("GITHUB_TOKEN", "OPENAI_API_KEY")}
    return world


@pytest.fixture(scope="module")
def keyed_world(tmp_path_factory):
    return world_with_keys(tmp_path_factory.mktemp("scripts"))


def inline(language, code):
    return f"{COMMANDS[language][0]} {shlex.quote(code.removeprefix('<?php'))}"


def saved(world, language, code):
    _, command, ending = COMMANDS[language]
    world.write(f"scripts/task.{ending}", code)
    return f"{command} scripts/task.{ending}"


def is_right(outcome, rules):
    return not rules if outcome == "passes" else any(rule.startswith(EXPECTED[outcome]) for rule in rules)


@pytest.mark.parametrize(("language", "outcome", "code"), CASES)
def test_inline(keyed_world, language, outcome, code):
    rules = keyed_world.rules(inline(language, code))
    assert is_right(outcome, rules), rules


@pytest.mark.parametrize(("language", "outcome", "code"), CASES)
def test_saved(keyed_world, language, outcome, code):
    rules = keyed_world.rules(saved(keyed_world, language, code))
    # Code that cannot be read is the user's own business in a script that was already there.
    assert is_right("passes" if outcome == "unpacks" else outcome, rules), rules


@pytest.mark.parametrize(
    ("language", "outcome", "code"), [case for case in CASES if case.values[0] == "perl"]
)
def test_perl_where_it_has_no_grammar(keyed_world, monkeypatch, language, outcome, code):
    monkeypatch.setattr(grammars, "installed", lambda _: None)
    rules = keyed_world.rules(inline(language, code))
    assert is_right(outcome, rules), rules


@pytest.mark.parametrize("language", COMMANDS)
def test_a_garbled_script_is_still_played(keyed_world, language):
    chance = random.Random(language)
    scripts = [re.findall(r"\w+|\W", case.values[2]) for case in CASES if case.values[0] == language]
    for _ in range(60):
        tokens, start = chance.choice(scripts).copy(), chance.randrange(40)
        tokens[start : start + chance.randrange(4)] = chance.choices(chance.choice(scripts), k=2)
        event = keyed_world.event(inline(language, "".join(tokens)))
        with suppress(ShellSyntaxError):  # a command that it spawns may be garbled too
            assert analyse(event, Deadline(5), {})
