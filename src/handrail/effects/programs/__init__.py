"""What programs do. `rules/programs/` describes each one, and names the handler that plays it out."""

from collections.abc import Callable
from functools import cache

from handrail.effects import paths
from handrail.effects.arguments import parse_arguments
from handrail.effects.forms import Forms, is_rehearsal
from handrail.effects.machine import Runner
from handrail.effects.model import Run
from handrail.effects.programs import (
    archives,
    code,
    copying,
    databases,
    files,
    finding,
    git,
    names,
    network,
    tasks,
    text,
    wrappers,
)
from handrail.effects.programs.invocation import Invocation, invoke, perform_named_operations, whole_line
from handrail.effects.values import EMPTY, UNSET, Origin, Value, is_known, join
from handrail.rules.paths import matches, special_paths
from handrail.rules.programs import UNKNOWN_PROGRAM, bare_name
from handrail.rules.tables import tables

HANDLERS: dict[str, Callable[[Invocation], Value]] = {
    "plain": files.plain,
    "access": files.change_access,
    "dd": files.dd,
    "patch": files.patch,
    "copy": copying.copy,
    "link": copying.link,
    "tar": archives.tar,
    "compress": archives.compress,
    "zip": archives.zip_files,
    "find": finding.find,
    "fd": finding.fd,
    "xargs": finding.xargs,
    "parallel": finding.parallel,
    "ls": names.list_files,
    "mktemp": names.mktemp,
    "name": names.name,
    "printenv": names.printenv,
    "decode": text.decode,
    "tr": text.translate,
    "grep": text.grep,
    "cut": text.cut,
    "editor": text.stream_editor,
    "jq": text.jq,
    "wrapper": wrappers.wrapper,
    "privileged": wrappers.privileged,
    "later": wrappers.later,
    "shell": code.shell,
    "interpreter": code.interpreter,
    "package-script": tasks.package_script,
    "make": tasks.make,
    "request": network.request,
    "httpie": network.httpie,
    "socket": network.socket,
    "socat": network.socat,
    "database": databases.database,
    "git": git.git,
}


def run_program(runner: Runner, words: list[Value], stdin: Value) -> Value:
    machine, (first, *rest) = runner.machine, words
    if paths.is_glob(first.text) and "/" in first.text:
        first = first.with_text(next(iter(machine.paths(first))))
    name = bare_name(first.text)
    if not is_known(name):
        return _run_unnamed(runner, first, rest, stdin)
    if name.startswith("git-") and name[4:] in tables().git_commands:
        name, rest = "git", [Value(name[4:]), *rest]
    machine.record(Run((name, *(word.text for word in rest)), machine.scope.cwd))
    output = code.run_file(runner, first, rest, stdin) if "/" in first.text else None
    line = whole_line(name, rest)
    by_verb = not _is_built_here(first.text) and not code.opens_console(name, rest)
    perform_named_operations(machine, name, line, by_verb)
    if output is not None:
        return output
    call = invoke(runner, name, rest, stdin)
    if _only_rehearses(call):
        return EMPTY
    with machine.subprocess():
        for folder in call.role("chdir"):
            machine.change_folder(folder)
        wrappers.run_helpers(call)
        handler = wrappers.stranger if call.program is UNKNOWN_PROGRAM else HANDLERS[call.program.handler]
        output = handler(call)
    for label in _special_outputs().labels(name, line):
        if label != _SHELL_SETUP:
            return machine.sourced(Origin.SECRET_STORE, label)
        if not output.sources:
            return Value("")  # safe to `eval`: it sets variables and defines functions
    return output


def _is_built_here(program: str) -> bool:
    """A script is judged by its code. A binary named by such a path is the project's own, being tried out."""
    return "/" in program and not matches(
        "/" + program.lstrip("/"), (*special_paths().installed, "vendor", "/opt")
    )


def _only_rehearses(call: Invocation) -> bool:
    if not is_rehearsal(call.arguments):
        return False
    # On a Mac, `rm -rf folder --help` deletes the folder: options end at the first operand.
    is_bsd_tool = call.program.handler == "access" or bool(call.role("delete")) or call.program.moves
    return not is_bsd_tool or is_rehearsal(parse_arguments(call.words, call.program, stop_at=0))


def _run_unnamed(runner: Runner, first: Value, rest: list[Value], stdin: Value) -> Value:
    if UNSET in first.text and is_known(first.text.replace(UNSET, "")):  # as in `$SUDO rm` or `r${x}m`
        emptied = first.text.replace(UNSET, "")
        return runner.run_command([Value(emptied), *rest] if emptied else rest, stdin)
    runner.machine.run_unseen(first)
    return join([stdin, *rest]).derived()


_SHELL_SETUP = "shell setup"


@cache
def _special_outputs() -> Forms:
    printers = [(service, form) for service, forms in tables().secret_printers.items() for form in forms]
    return Forms([*printers, *((_SHELL_SETUP, form) for form in tables().shell_setup)])
