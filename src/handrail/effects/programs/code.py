"""Shells and interpreters, and the code that they are given: inline, piped, or in a file."""

import base64
import os

from handrail.effects import paths
from handrail.effects.machine import STANDARD_INPUT, Machine, Runner
from handrail.effects.model import OpenPrompt, WriteMode
from handrail.effects.programs.invocation import Invocation, perform_named_operations, whole_line
from handrail.effects.scripts import run_script
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, UNSET, Origin, Value, join
from handrail.rules.paths import credential_at, matches, special_paths
from handrail.rules.programs import bare_name, programs

_BLANK = f"{UNKNOWN}{UNSET} \t\r\n;"


def shell(call: Invocation) -> Value:
    operands = call.arguments.operands
    while operands and operands[0].text.startswith("+"):
        operands = operands[1:]
    if call.arguments.switch("check_only"):
        return EMPTY
    call.machine.scope.stops_on_error = call.arguments.has("-e")
    if call.arguments.switch("inline") and operands:
        return run_in_new_process(call.runner, "shell", operands[0], operands[1:], call.stdin)
    return _run_script_or_input(call, [Value("-"), *operands] if call.arguments.has("-s") else operands)


def interpreter(call: Invocation) -> Value:
    arguments, runner = call.arguments, call.runner
    for module in call.role("module")[:1]:
        start = next(i for i, word in enumerate(call.words) if word.text.endswith(module.text))
        return runner.run_command(
            [Value(module.text.removesuffix(".__main__")), *call.words[start + 1 :]], call.stdin
        )
    for task in call.role("task"):
        return runner.run_command([Value("npm"), Value("run"), task])
    if arguments.switch("check_only"):
        return EMPTY
    inline = [*call.role("code"), *map(_from_utf16_base64, call.role("encoded"))]
    if arguments.switch("prints_result") and not inline:
        inline, arguments.operands = arguments.operands[:1], arguments.operands[1:]
    if call.program.language == "powershell" and inline:
        inline = [join([*inline, *arguments.operands], " ")]
    if not inline or inline[0].text == "-":
        return _run_script_or_input(call, [*call.role("script"), *arguments.operands])
    stdin = call.stdin
    if arguments.switch("in_place"):
        for name in arguments.operands:
            call.machine.write(name, ANYTHING, WriteMode.EDIT)
    elif arguments.switch("reads_lines") and arguments.operands:
        stdin = join(map(call.read, arguments.operands))
    code = join(inline, "\n")
    if arguments.switch("prints_result"):
        code = code.with_text(
            f"console.log(eval({code.text!r}))" if ";" in code.text else f"console.log({code.text}\n)"
        )
    language = "".join(word.text.lower() for word in call.role("language")[:1])
    language = language if language == "javascript" else call.program.language
    output = run_in_new_process(runner, language, code, [Value("-c"), *arguments.operands], stdin)
    return join([output, stdin.opaque()]) if arguments.switch("reads_lines") else output


def _from_utf16_base64(encoded: Value) -> Value:
    try:
        return encoded.with_text(base64.b64decode(encoded.text).decode("utf-16-le"))
    except ValueError:
        return encoded.opaque()


def _run_script_or_input(call: Invocation, operands: list[Value]) -> Value:
    machine, language = call.machine, call.program.language
    if operands and operands[0].text not in STANDARD_INPUT:
        script = operands[0]
        if script.text.startswith(("http://", "https://")):
            machine.run_unseen(machine.send(script))
            return ANYTHING
        name = bare_name(script.text)
        if name.endswith((".ts", ".mts", ".cts", ".tsx")) and language == "javascript":
            language = "typescript"
        if opens_console(name, operands[1:]) and machine.locate(script.text) not in machine.files:
            return call.runner.run_command([Value(name), *operands[1:]], call.stdin)
        code = machine.load(script_in(machine, script, EMPTY))
        perform_named_operations(machine, name, whole_line(name, operands[1:]), by_verb=not code.known)
        return run_in_new_process(call.runner, language, code, operands, call.stdin)
    session = machine.sourced(Origin.SHELL_SESSION)
    if call.stdin is EMPTY:
        if not call.arguments.switch("no_prompt"):
            machine.record(OpenPrompt())
        return session
    output = run_in_new_process(call.runner, language, call.stdin, operands, Value(""))
    return output if call.stdin.known else join([output, session])


def opens_console(script: str, arguments: list[Value]) -> bool:
    """As `manage.py shell` does. What matters then is the code that it is given."""
    program = programs().get(f"{script} {arguments[0].text}") if arguments else None
    return program is not None and program.handler == "interpreter"


def run_file(runner: Runner, name: Value, arguments: list[Value], stdin: Value) -> Value | None:
    """A program given by its path. None unless it is a script, or something that the call has put there."""
    machine = runner.machine
    path = machine.locate(name.text)
    if path not in machine.files and (not paths.is_on_disk(path) or _is_installed(path)):
        return None
    if path not in machine.files and opens_console(bare_name(name.text), arguments):
        return None
    code = machine.load(machine.read(name))
    if code.file and not code.known:
        copied_program = path in machine.files and bare_name(code.file) in programs()
        return (
            runner.run_command([Value(bare_name(code.file)), *arguments], stdin) if copied_program else None
        )
    if not code.text.strip(_BLANK) and not any(source.origin is Origin.DOWNLOAD for source in code.sources):
        return None  # such as a compiler's output
    return run_in_new_process(runner, _language_of(code.text), code, [name, *arguments], stdin)


def _language_of(script: str) -> str:
    if not script.startswith("#!"):
        return "shell"
    named = (programs().get(bare_name(word)) for word in script[2:200].partition("\n")[0].split())
    return next((program.language for program in named if program and program.language), "")


def _is_installed(path: str) -> bool:
    return matches(path, special_paths().installed)


def script_in(machine: Machine, name: Value, stdin: Value) -> Value:
    if name.text in STANDARD_INPUT:
        return stdin
    path = machine.locate(name.text.replace(UNSET, UNKNOWN))
    if path not in machine.files and (_is_installed(path) or os.path.isdir(path)):
        return Value(UNKNOWN, file=UNKNOWN)
    code = machine.read(name.with_text(name.text.replace(UNSET, UNKNOWN)))
    return code if code.file or path in machine.files else Value(code.text, code.sources, UNKNOWN)


def run_in_this_shell(runner: Runner, code: Value, stdin: Value) -> Value:
    scope = runner.machine.scope
    code = runner.machine.load(code)
    if not _can_be_read(runner.machine, code):
        return join([stdin, code]).derived()
    was_saved, scope.saved = scope.saved, scope.saved or bool(code.file)
    output = runner.run_code(code.with_text(code.text.replace("\r\n", "\n")) if code.file else code, stdin)
    scope.saved = was_saved
    return output


def run_in_new_process(
    runner: Runner, language: str, code: Value, arguments: list[Value], stdin: Value
) -> Value:
    """`arguments` starts with the script's name."""
    machine = runner.machine
    with machine.subprocess() as scope, machine.nested():
        inherited = scope.exported.union(scope.environment)
        scope.variables = {name: scope.variables[name] for name in inherited if name in scope.variables}
        scope.arguments, scope.aliases, scope.doubt = arguments or [Value("sh")], {}, 0
        if language == "shell":
            return join([run_in_this_shell(runner, code, stdin), run_traps(runner)])
        code = machine.load(code)
        if not language or not _can_be_read(machine, code):
            return join([stdin, *arguments]).derived()
        scope.saved |= bool(code.file)
        return run_script(language, code, runner, scope.arguments, stdin)


def _can_be_read(machine: Machine, code: Value) -> bool:
    """Records code that runs unseen. A missing file runs nothing, and an env file only sets variables."""
    if code.text.strip(_BLANK):
        return True
    kinds = [credential_at(source.name) if source.origin is Origin.FILE else None for source in code.sources]
    if code.file or (kinds and all(kind and kind.settings for kind in kinds)):
        machine.scope.loaded |= code.sources
        machine.scope.unset_is_unknown = True
    elif not code.known:
        machine.run_unseen(code)
    return False


def run_helper(runner: Runner, command: Value) -> None:
    """A pager, editor or transport. Like a saved script, it is judged only as far as it can be read."""
    with runner.machine.subprocess() as scope:
        scope.saved = True
        run_in_new_process(runner, "shell", command, [], Value(""))


def run_traps(runner: Runner) -> Value:
    scope = runner.machine.scope
    traps, scope.traps = scope.traps, ()
    return join(run_in_this_shell(runner, code, EMPTY) for code in traps)
