"""The commands with which a sed script reaches past its input: e, r, R, w, W, and the e and w flags of s."""

import re

from handrail.effects.machine import Runner
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, Value, join


def _up_to(delimiter: str, name: str) -> str:
    """A missing delimiter ends the script, as it does for sed. Searching on would take quadratic time."""
    return rf"(?P<{name}>(?>\\.|(?!{delimiter}).)*+)(?:{delimiter}|\Z)"


_ADDRESSES = rf"(?:[\s;{{}}\d,$~+!IM]|/{_up_to('/', 'address')}|\\(?P<edge>.){_up_to('(?P=edge)', 'other')})*"
_COMMAND = re.compile(
    rf"""{_ADDRESSES}(?:
        (?P<letter>[erRwW])[ \t]*(?P<operand>[^\n]*)
      | [sy](?P<bar>.){_up_to("(?P=bar)", "pattern")}{_up_to("(?P=bar)", "new")}
        (?P<flags>[gpiImMe\d]*)(?:w[ \t]*(?P<file>[^\n]*))?
      | [aic\#](?>\\.|[^\n])*+
      | [^;\n]*
    )""",
    re.VERBOSE | re.DOTALL,
)
_WHOLE_LINE = re.compile(r"\^?(\\?\()?\.\\?[*+](\\?\))?\$?|\^")
_BACK_REFERENCE = re.compile(r"\\\d|(?<!\\)&")


def run_sed(code: Value, runner: Runner, stdin: Value) -> Value:
    machine = runner.machine
    added: list[Value] = []

    def execute(command: Value) -> None:
        with machine.subprocess():
            added.append(runner.run_code(command))

    for match in _COMMAND.finditer(code.text):
        letter, operand = match["letter"], code.with_text(match["operand"] or match["file"] or "")
        if letter == "e":
            execute(operand if operand.text else ANYTHING if stdin is EMPTY else machine.load(stdin))
        elif letter in ("r", "R"):
            added.append(machine.read(operand))
        elif operand.text:
            machine.write(operand, stdin.opaque())
        if "e" in (match["flags"] or ""):
            new = re.sub(r"\\(\W)", r"\1", _BACK_REFERENCE.sub(UNKNOWN, match["new"]))
            before = "" if _WHOLE_LINE.fullmatch(match["pattern"]) or match["pattern"][:1] == "^" else UNKNOWN
            after = UNKNOWN * (match["pattern"] == "^")
            execute(Value(before + new + after, code.sources | stdin.sources))
    return join(added) if added else EMPTY
