"""Plays out a script in a language other than the shell's."""

from handrail.effects.machine import Runner
from handrail.effects.values import Value, join


def run_script(language: str, code: Value, runner: Runner, arguments: list[Value], stdin: Value) -> Value:
    """What the script prints. `arguments` starts with its name. No language is analysed yet."""
    return join([stdin, *arguments]).derived()
