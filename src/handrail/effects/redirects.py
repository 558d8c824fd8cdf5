"""Where a command's input comes from and its output goes."""

from collections import ChainMap

from msgspec import Struct, field

from handrail.effects.expansion import Expander
from handrail.effects.machine import Machine
from handrail.effects.model import WriteMode
from handrail.effects.values import ANYTHING, EMPTY, Value, join
from handrail.shell.syntax import Redirect

_STANDARD_ERROR = Value("/dev/stderr")


class Streams(Struct):
    stdin: Value
    targets: list[tuple[Value, WriteMode, bool]] = field(default_factory=list)  # the last: takes stdout

    def deliver(self, output: Value, machine: Machine) -> Value:
        """Writes to the targets, and returns what is left for standard output."""
        for target, mode, takes_output in self.targets:
            machine.write(target, output if takes_output else ANYTHING, mode)
        return EMPTY if any(takes_output for _, _, takes_output in self.targets) else output


def open_streams(
    redirects: tuple[Redirect, ...], expander: Expander, machine: Machine, stdin: Value, keep: bool = False
) -> Streams:
    """With `keep`, as for `exec 3<>file`, descriptors stay open for later commands."""
    streams = Streams(stdin)
    if not redirects:
        return streams
    descriptors = machine.scope.own().descriptors if keep else ChainMap({}, machine.scope.descriptors)
    for redirect in redirects:
        operator, descriptor = redirect.operator, redirect.descriptor
        target = expander.text(redirect.target)
        if operator.startswith("<<"):
            streams.stdin = join([target, Value("\n" if operator == "<<<" else "")])
            continue
        if operator in ("<&", ">&") and (target.text.isdecimal() or target.text == "-"):
            opened = _STANDARD_ERROR if target.text == "2" else descriptors.get(target.text)
            if opened is None:
                continue
            target, operator = opened, "<" if (descriptor or operator) in ("0", "<&") else ">>"
        elif descriptor or not keep:
            descriptors[descriptor or ("0" if operator.startswith("<") else "1")] = target
        if operator in ("<", "<>"):
            content = machine.read(target)
            if descriptor in ("", "0"):
                streams.stdin = Value("") if content is EMPTY else content
        else:
            mode = WriteMode.APPEND if operator.endswith(">>") else WriteMode.OVERWRITE
            streams.targets.append((target, mode, descriptor in ("", "1")))
    return streams
