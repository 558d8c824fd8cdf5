"""One start of a program: its parsed arguments, and what the rule data says of its form."""

from functools import cache

from msgspec import Struct

from handrail.effects.arguments import Arguments, assign_roles, parse_arguments
from handrail.effects.forms import Forms, is_rehearsal
from handrail.effects.machine import STANDARD_INPUT, Machine, Runner
from handrail.effects.throwaway import is_throwaway
from handrail.effects.values import EMPTY, Value, join
from handrail.effects.verbs import rule_for_command
from handrail.rules.catalog import catalog
from handrail.rules.programs import UNKNOWN_PROGRAM, Program, command_groups, programs


class Invocation(Struct):
    runner: Runner
    name: str  # with its subcommands, as in "docker compose exec"
    words: list[Value]  # those after the name
    arguments: Arguments
    stdin: Value

    @property
    def machine(self) -> Machine:
        return self.runner.machine

    @property
    def program(self) -> Program:
        return self.arguments.program

    def role(self, name: str) -> list[Value]:
        return self.arguments.roles.get(name, [])

    def read(self, name: Value) -> Value:
        return self.stdin if name.text in STANDARD_INPUT else self.machine.read(name)

    def input(self) -> Value:
        """The files that it reads, or else its standard input."""
        return join(map(self.read, self.role("read"))) if self.role("read") else self.stdin

    def deliver(self, output: Value) -> Value:
        """Writes to the files named for output, and returns what is left for standard output."""
        targets = [target for target in self.role("output") if target.text != "-"]
        for target in targets:
            self.machine.write(target, output)
        return EMPTY if targets else output


def invoke(runner: Runner, name: str, words: list[Value], stdin: Value) -> Invocation:
    """Follows subcommands as far as the data describes them. Options given on the way are kept."""
    earlier: list[Arguments] = []
    while name in command_groups():
        group = parse_arguments(words, programs().get(name, UNKNOWN_PROGRAM), stop_at=0)
        runner.machine.spend(len(words))
        subcommand = f"{name} {group.operands[0].text if group.operands else ''}"
        if subcommand in programs() or subcommand in command_groups():
            name = subcommand
        elif 0 not in group.possible_values or len(group.operands) < 2:
            break
        earlier.append(group)
        words, group.operands = group.operands[1:], []
    arguments = parse_arguments(words, programs().get(name, UNKNOWN_PROGRAM))
    for group in reversed(earlier):
        arguments.options[:0] = group.options
        for role, values in group.roles.items():
            arguments.roles[role][:0] = values
    assign_roles(arguments)
    return Invocation(runner, name, words, arguments, stdin)


def whole_line(name: str, words: list[Value]) -> Arguments:
    """The arguments as forms see them: subcommands are operands."""
    return parse_arguments(words, programs().get(name, UNKNOWN_PROGRAM), stop_at=-1)


@cache
def _operations() -> Forms:
    return Forms((rule.id, form) for rule in catalog().values() for form in rule.commands)


def perform_named_operations(machine: Machine, name: str, arguments: Arguments, by_verb: bool = True) -> None:
    """`by_verb` is for a program whose code cannot be read."""
    kinds = list(dict.fromkeys(_operations().labels(name, arguments)))
    if by_verb and not kinds and name not in programs() and (kind := rule_for_command(name, arguments)):
        is_excepted = any(_operations().labels(name, arguments, exceptions=False))
        kinds = [] if is_excepted else [kind]
    if kinds and not is_rehearsal(arguments):
        for kind in kinds:
            if not is_throwaway(kind, arguments, machine):
                machine.perform(kind)
