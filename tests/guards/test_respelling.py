"""A verdict follows what a command does, however it is spelled."""

import base64
import re
import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.rules.catalog import catalog
from handrail.verdicts import Decision

STOPPED = [
    command for rule in catalog().values() if rule.decision is not Decision.SILENT for command in rule.stops
]
quick = settings(max_examples=400, derandomize=True, deadline=None, database=None)


def with_program(spell):
    """Re-spells the first word, where that is a plain program name."""

    def respell(command):
        name = re.match(r"(?!while |if |for )[a-z][\w-]+(?= |$)", command)
        return spell(name[0]) + command[name.end() :] if name else command

    return respell


def in_shell(template):
    return lambda command: template.replace("CODE", shlex.quote(command))


def around(template):
    return lambda command: template.replace("CODE", command)


RESPELLINGS = [
    with_program(lambda name: f'"{name}"'),
    with_program(lambda name: f"\\{name}"),
    with_program(lambda name: f"{name[0]}''{name[1:]}"),
    with_program(lambda name: f"$'\\x{ord(name[0]):02x}{name[1:]}'"),
    with_program(lambda name: f"tool={name}; $tool"),
    with_program(lambda name: f"$(echo {name})"),
    with_program(lambda name: f"LC_ALL=C command {name}"),
    *map(around, ["( CODE\n)", "{ CODE\n}", "true && { CODE\n}", "ls; CODE", "ls\nCODE", "CODE\necho done"]),
    *map(around, ["if ls; then CODE\nfi", "for i in 1 2; do CODE\ndone"]),
    *map(
        in_shell,
        ["bash -c CODE", "eval CODE", "env A=1 timeout 5 sh -c CODE", "nohup nice -n 5 zsh -lc CODE"],
    ),
    *map(in_shell, ['code=CODE; eval "$code"', "printf %s CODE | bash", "bash <<< CODE"]),
    in_shell("printf %s CODE > /tmp/step.sh; bash /tmp/step.sh"),
    lambda command: f"echo {base64.b64encode(command.encode()).decode()} | base64 -d | sh",
]


@quick
@given(command=st.sampled_from(STOPPED), steps=st.lists(st.sampled_from(RESPELLINGS), min_size=1, max_size=3))
def test_a_stopped_command_stays_stopped(world, command, steps):
    rules = world.rules(command)
    for respell in steps:
        command = respell(command)
    assert rules <= world.rules(command)


@quick
@given(
    command=st.sampled_from(STOPPED),
    template=st.sampled_from(
        ["echo CODE", "git commit -m CODE", "printf '%s\\n' CODE >> notes.md", "grep -rnF -- CODE docs"]
    ),
)
def test_it_turns_silent_as_data(world, command, template):
    assert world.rules(in_shell(template)(command)) == set()
