"""The shell's own commands, which change its state."""

import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Protocol

from msgspec import Struct

from handrail.effects import paths
from handrail.effects.arguments import parse_arguments
from handrail.effects.machine import Runner
from handrail.effects.printing import echo, printf
from handrail.effects.programs.code import run_in_this_shell, script_in
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, UNSET, Value, join
from handrail.rules.programs import Program

DECLARERS = ("export", "declare", "typeset", "local", "readonly")
_READ = Program(values="-d -n -N -p -t -u -i", options={"array": "-a"})
_COMMAND = Program(values="-a", operands="command...")


class Shell(Runner, Protocol):
    succeeded: bool | None
    leaving: str
    local_frames: list[dict[str, list[Value] | None]]


class Builtin(Struct, frozen=True):
    run: Callable[[Shell, list[Value], Value], Value]
    takes_data: bool = False  # its arguments are text, not something that it acts on


def _operands(words: list[Value]) -> list[Value]:
    return [word for word in words if word.text == "-" or not word.text.startswith("-")]


def _cd(shell: Shell, words: list[Value], stdin: Value) -> Value:
    machine, scope = shell.machine, shell.machine.scope
    target = next(iter(_operands(words)), Value(scope.home))
    if target.text == "-":
        target = next(iter(scope.variables.get("OLDPWD", ())), ANYTHING)
    elif target.text == UNSET:
        target = ANYTHING
        scope.cwd_before_doubtful_cd = scope.cwd_if_cd_failed = scope.cwd  # `cd ""` succeeds, and stays
    elif target.text.startswith("/"):
        scope.cwd_if_cd_failed = ""
    before = scope.cwd
    machine.change_folder(target)
    scope.assign("OLDPWD", Value(before))
    checkable = not (scope.machine or scope.stops_on_error or machine.may_have_made_folders)
    checkable &= scope.cwd not in machine.made_folders and not machine.is_fresh(scope.cwd)
    if (
        checkable
        and paths.is_on_disk(scope.cwd)
        and not paths.is_glob(scope.cwd)
        and not os.path.isdir(scope.cwd)
    ):
        scope.cwd_before_doubtful_cd = scope.cwd_before_doubtful_cd or before
    return EMPTY


def _pushd(shell: Shell, words: list[Value], stdin: Value) -> Value:
    scope = shell.machine.scope
    scope.folder_stack += (scope.cwd,)
    return _cd(shell, words or [ANYTHING], stdin)


def _popd(shell: Shell, words: list[Value], stdin: Value) -> Value:
    scope = shell.machine.scope
    if scope.folder_stack:
        scope.cwd, scope.folder_stack = scope.folder_stack[-1], scope.folder_stack[:-1]
    return EMPTY


def _declarer(name: str) -> Builtin:
    def declare(shell: Shell, words: list[Value], stdin: Value) -> Value:
        machine, scope = shell.machine, shell.machine.scope
        options = "".join(word.text for word in words if word.text.startswith("-"))
        operands = _operands(words)
        if not operands:
            return EMPTY if name == "local" or "f" in options.lower() else machine.environment()
        if "p" in options:
            return join(machine.variable(word.text) for word in operands)
        for word in operands:
            variable, equals, text = word.text.partition("=")
            if name == "local" and shell.local_frames:
                shell.local_frames[-1].setdefault(variable, scope.variables.get(variable))
            if name == "export" or "x" in options:
                scope.exported |= {variable}
            if not Value(variable).known:  # export $(cat .env)
                scope.loaded |= word.sources
                scope.unset_is_unknown = True
            elif equals:
                scope.assign(variable, word.with_text(text))
        return EMPTY

    return Builtin(declare)


def _unset(shell: Shell, words: list[Value], stdin: Value) -> Value:
    for word in _operands(words):
        shell.machine.scope.assign(word.text, Value(UNSET))
        if word.text == "IFS":
            del shell.machine.scope.variables["IFS"]
    return EMPTY


def _set(shell: Shell, words: list[Value], stdin: Value) -> Value:
    if not words:
        return shell.machine.environment()
    scope, texts = shell.machine.scope, [word.text for word in words]
    if "--" in texts or not texts[0].startswith(("-", "+")):
        scope.arguments = [scope.arguments[0], *words[texts.index("--") + 1 if "--" in texts else 0 :]]
        return EMPTY
    letters = "".join(text for text in texts if text.startswith("-"))
    scope.stops_on_error |= "e" in letters or "errexit" in texts
    scope.stops_on_unset |= "u" in letters or "nounset" in texts
    return EMPTY


def _shift(shell: Shell, words: list[Value], stdin: Value) -> Value:
    scope = shell.machine.scope
    count = int(words[0].text[:9]) if words and words[0].text.isdecimal() else 1
    scope.arguments = [scope.arguments[0], *scope.arguments[1 + count :]]
    return EMPTY


def _read(shell: Shell, words: list[Value], stdin: Value) -> Value:
    arguments, scope = parse_arguments(words, _READ), shell.machine.scope
    names = arguments.texts or ["REPLY"]
    line = stdin.text.partition("\n")[0] if stdin.text else UNKNOWN
    for array in arguments.roles["array"]:
        scope.assign(array.text, *map(stdin.with_text, line.split()))
    separator = next(iter(scope.variables.get("IFS", ())), EMPTY).text.strip()[:1] or None
    fields = line.strip().split(separator, len(names) - 1)
    for position, name in enumerate(names):
        scope.assign(name, stdin.with_text(fields[position] if position < len(fields) else UNKNOWN))
    return EMPTY


def _mapfile(shell: Shell, words: list[Value], stdin: Value) -> Value:
    name = words[-1].text if words and not words[-1].text.startswith("-") else "MAPFILE"
    shell.machine.scope.assign(name, *map(stdin.with_text, stdin.text.splitlines()))
    return EMPTY


def _alias(shell: Shell, words: list[Value], stdin: Value) -> Value:
    for name, equals, text in (word.text.partition("=") for word in words):
        if equals:
            shell.machine.scope.own().aliases[name] = text
    return EMPTY


def _eval(shell: Shell, words: list[Value], stdin: Value) -> Value:
    return run_in_this_shell(shell, join(words, " "), stdin)


def _source(shell: Shell, words: list[Value], stdin: Value) -> Value:
    if not words:
        return EMPTY
    scope = shell.machine.scope
    code = script_in(shell.machine, words[0], stdin)
    scope.loaded |= code.sources
    arguments, scope.arguments = scope.arguments, words if words[1:] else [words[0], *scope.arguments[1:]]
    output = run_in_this_shell(shell, code, stdin)
    scope.arguments, shell.leaving = arguments, ""
    return output


def _trap(shell: Shell, words: list[Value], stdin: Value) -> Value:
    operands = _operands(words)
    if len(operands) > 1 and operands[0].text != "-":
        shell.machine.scope.traps += (operands[0],)
    return EMPTY


def _command(shell: Shell, words: list[Value], stdin: Value) -> Value:
    arguments = parse_arguments(words, _COMMAND)
    if arguments.has("-v", "-V"):
        return shell.run_command([Value("which"), *arguments.operands])
    return shell.run_command(arguments.operands, stdin)


def _printf(shell: Shell, words: list[Value], stdin: Value) -> Value:
    if len(words) > 1 and words[0].text == "-v":
        shell.machine.scope.assign(words[1].text, printf(words[2:]))
        return EMPTY
    return printf(words[1:] if words and words[0].text == "--" else words)


def _getopts(shell: Shell, words: list[Value], stdin: Value) -> Value:
    given = shell.machine.scope.arguments[1:]
    shell.succeeded = False if all(word.known and not word.text.startswith("-") for word in given) else None
    return EMPTY


def _history(shell: Shell, words: list[Value], stdin: Value) -> Value:
    return shell.machine.read(Value(shell.machine.scope.home + "/.bash_history")).opaque()


def _status(outcome: Callable[[list[Value]], bool | None]) -> Builtin:
    def run(shell: Shell, words: list[Value], stdin: Value) -> Value:
        shell.succeeded = outcome(words)
        return EMPTY

    return Builtin(run, takes_data=True)


def _leave(how: str) -> Builtin:
    def leave(shell: Shell, words: list[Value], stdin: Value) -> Value:
        if shell.machine.scope.saved and not shell.machine.scope.doubt:
            shell.leaving = how
        return EMPTY

    return Builtin(leave)


def test_outcome(words: list[Value]) -> bool | None:
    """The result of a simple `test`, if its words are known."""
    if not all(word.known for word in words):
        return None
    match [word.text for word in words]:
        case ["-z" | "-n" as operator, text]:
            return bool(text) == (operator == "-n")
        case [left, "=" | "==" | "!=" as operator, right] if len(right) <= paths.LONGEST_PATTERN:
            return fnmatchcase(left, right) == (operator != "!=")
        case [left, "-eq" | "-ne" | "-gt" | "-lt" as operator, right] if (
            (left + right).isdecimal() and left and right
        ):
            difference = float(left) - float(right)
            return {"-eq": not difference, "-ne": bool(difference), "-gt": difference > 0}.get(
                operator, difference < 0
            )
    return None


BUILTINS: dict[str, Builtin] = {
    **{name: _declarer(name) for name in DECLARERS},
    **dict.fromkeys(("source", "."), Builtin(_source)),
    **dict.fromkeys(("command", "builtin", "exec"), Builtin(_command, takes_data=True)),
    **dict.fromkeys(("mapfile", "readarray"), Builtin(_mapfile)),
    **dict.fromkeys(("true", ":"), _status(lambda words: True)),
    "false": _status(lambda words: False),
    "test": _status(test_outcome),
    "[": _status(lambda words: test_outcome(words[:-1])),
    "exit": _leave("exit"),
    "return": _leave("return"),
    "cd": Builtin(_cd),
    "pushd": Builtin(_pushd),
    "popd": Builtin(_popd),
    "pwd": Builtin(lambda shell, words, stdin: Value(shell.machine.scope.cwd + "\n")),
    "echo": Builtin(lambda shell, words, stdin: echo(words), takes_data=True),
    "printf": Builtin(_printf, takes_data=True),
    "getopts": Builtin(_getopts),
    "history": Builtin(_history),
    "unset": Builtin(_unset),
    "set": Builtin(_set),
    "shift": Builtin(_shift),
    "read": Builtin(_read),
    "alias": Builtin(_alias, takes_data=True),
    "eval": Builtin(_eval, takes_data=True),
    "trap": Builtin(_trap, takes_data=True),
}
