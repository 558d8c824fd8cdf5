"""Programs whose output names a file or a variable, which later commands then use."""

import os

from handrail.effects import paths
from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import ANYTHING, UNKNOWN, Value, join

MADE_UP_NAME = "XXXXXX"  # in place of the random part of a temp file's name


def list_files(call: Invocation) -> Value:
    if call.arguments.has("-l"):
        return ANYTHING

    def listed(operand: Value) -> Value:
        path = call.machine.locate(operand.text)
        is_folder = operand.text.endswith("/") or (paths.is_on_disk(path) and os.path.isdir(path))
        return Value("*") if is_folder and not call.arguments.has("-d") else operand

    return join([*map(listed, call.arguments.operands or [Value("./")]), Value("")], "\n")


def mktemp(call: Invocation) -> Value:
    machine = call.machine
    template = "".join(call.arguments.texts[:1])
    folder = "".join(word.text for word in call.role("into")[:1])
    if not folder and (not template or call.arguments.has("-t", "--tmpdir")):
        folder = "/tmp"
    path = f"{os.path.join(folder, template.rstrip('X'))}{MADE_UP_NAME}{len(machine.effects)}"
    if not call.arguments.operands or call.arguments.operands[0].known or path.startswith("/"):
        machine.fresh_folders.add(machine.locate(path))
    return Value(path + "\n")


def name(call: Invocation) -> Value:
    if not call.arguments.operands:  # forms can then tell `docker rm $(docker ps -aq)` from removing one
        return Value("every" + UNKNOWN) if " " in call.name and not call.role("filter") else ANYTHING
    operand = call.arguments.operands[0 if call.name == "basename" else -1]
    match call.name:
        case "dirname":
            text = os.path.dirname(operand.text.rstrip("/")) or ("." if operand.known else UNKNOWN)
        case "basename":
            text = os.path.basename(operand.text.rstrip("/")).removesuffix("".join(call.arguments.texts[1:2]))
        case "realpath" | "readlink":
            text = call.machine.locate(operand.text).removeprefix(call.machine.scope.machine)
        case "pgrep" | "pidof":
            text = operand.text + UNKNOWN  # so that `kill` shows whom it is for
        case _:
            text = os.path.join("/usr/bin", operand.text)
    return operand.with_text(text + "\n")


def printenv(call: Invocation) -> Value:
    names = call.arguments.texts
    return join(map(call.machine.variable, names), "\n") if names else call.machine.environment()
