"""Programs that start another command: here, as root, later, in a container or on another machine."""

import re
from functools import cache

from handrail.effects.forms import Forms
from handrail.effects.machine import Machine
from handrail.effects.model import FOREIGN_HOME, REMOTE, THROWAWAY, Channel, Delete, OpenPrompt, Run, Write
from handrail.effects.programs.code import run_helper, run_in_new_process
from handrail.effects.programs.invocation import Invocation, whole_line
from handrail.effects.scope import Scope
from handrail.effects.sql import run_sql
from handrail.effects.values import EMPTY, UNSET, Value, join
from handrail.rules.paths import credential_at
from handrail.rules.programs import bare_name, programs
from handrail.rules.tables import tables

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
_PACKAGE_VERSION = re.compile(r"(?<=\w)(?:@|==)[^/]*$")
_CRON_SCHEDULE = re.compile(r"(?m)^[ \t]*(?:@\w+|(?:[\d*/,-]+[ \t]+){4}[\w*/,-]+)\s")
_SSH_COMMAND = re.compile(r"(?i)^(?:Proxy|Local|KnownHosts)Command[= ](.+)")
# After an unknown program and its options, these can only be a command for it to run.
_WRAPPED = re.compile(
    r"((?:-\S+ )*)(?:rm -[rfR]{2} |git (?:reset|clean|push|checkout|stash) |(?:ba)?sh -c |sudo )"
)
_DATABASE_CLIENT = re.compile("sql|cql|db")
_SQL_TOOL = re.compile("fluff|format|fmt|lint|glot|parse|check|sqlc$")
_CONTAINER_FOLDER = "/workdir"


def wrapper(call: Invocation) -> Value:
    machine, command = call.machine, list(call.role("command"))
    for name in call.role("environment_file"):
        machine.scope.loaded |= machine.read(name).sources
        machine.scope.unset_is_unknown = True
    for host in call.role("host"):
        machine.send(host, join([call.stdin, *call.role("shell")]), channel=Channel.LOGIN)
    if call.program.runs_on:
        machine.scope = _scope_elsewhere(call)
    for root in call.role("root"):
        machine.scope.mounts = (("", machine.locate(root.text)),)
    for name in call.role("unset"):
        machine.scope.assign(name.text, Value(UNSET))
    assignments = list(call.role("assignment"))
    if call.role("settings"):  # any number of them, up to `--`
        command = call.arguments.operands[call.arguments.dashes_at or len(call.arguments.operands) :]
    while command and (command[0].text in ("-", "--", "-c") or _ASSIGNMENT.match(command[0].text)):
        assignments.append(command.pop(0))
    for word in assignments:
        if assignment := _ASSIGNMENT.match(word.text):
            machine.scope.assign(assignment[1], word.with_text(word.text[assignment.end() :]))
            machine.scope.exported |= {assignment[1]}
    for name in call.role("output"):
        machine.write(name)
    output = _start(call, [*call.role("entrypoint"), *command])
    return output.opaque() if output.file and call.program.runs_on else output


def _start(call: Invocation, command: list[Value]) -> Value:
    runner, stdin = call.runner, call.stdin
    if call.role("shell"):
        return run_in_new_process(runner, "shell", join([*call.role("shell"), *command], " "), [], stdin)
    if not command:
        if call.name == "env":
            return call.machine.environment()
        opens_shell = call.program.opens_shell or call.arguments.switch("opens_shell")
        if opens_shell and not call.arguments.switch("no_shell"):
            return runner.run_command([Value("sh")], stdin)
        if call.role("image") and call.arguments.has("-i", "--interactive") and stdin is EMPTY:
            call.machine.record(OpenPrompt())
        return EMPTY
    if call.program.takes_package:
        command[0] = command[0].with_text(_PACKAGE_VERSION.sub("", command[0].text))
    for image in call.role("image"):
        if bare_name(command[0].text) not in programs():  # then the image's own program gets the arguments
            command.insert(0, Value(image.text.rpartition("/")[2].partition(":")[0].removesuffix("-cli")))
    if "/" not in command[0].text and command[0].text.endswith(".py"):  # as in `uv run tool.py`
        command.insert(0, Value("python"))
    if len(command) == 1 and " " in command[0].text and not command[0].text.startswith("/"):
        return run_in_new_process(runner, "shell", command[0], [], stdin)
    return runner.run_command(command, stdin)


def _scope_elsewhere(call: Invocation) -> Scope:
    machine, here = call.machine, call.machine.scope
    folder = FOREIGN_HOME if call.role("host") else _CONTAINER_FOLDER
    return Scope(
        cwd=next((word.text for word in call.role("workdir")), folder),
        environment={"HOME": FOREIGN_HOME},
        machine=THROWAWAY if call.program.runs_on == "container" else REMOTE,
        mounts=tuple(filter(None, (_mount(machine, word.text) for word in call.role("mount")))),
        saved=here.saved,
        unset_is_unknown=True,
    )


def _mount(machine: Machine, text: str) -> tuple[str, str] | None:
    """(the folder in the container, the folder or volume outside)"""
    if "=" in text:
        settings = dict(part.partition("=")[::2] for part in text.split(","))
        outside = settings.get("source") or settings.get("src", "")
        inside = settings.get("target") or settings.get("dst") or settings.get("destination", "")
    else:
        outside, inside, *_ = [*text.split(":"), ""]
    if not outside or not inside:
        return None
    is_volume = re.fullmatch(r"\w[\w.-]*", outside)
    place = (
        f"{REMOTE}/volumes/{outside}" if is_volume else machine.locate(machine.with_home(Value(outside)).text)
    )
    return inside.rstrip("/"), place


@cache
def _harmless_as_root() -> Forms:
    return Forms(("", form) for form in tables().harmless_as_root)


def privileged(call: Invocation) -> Value:
    machine, first = call.machine, len(call.machine.effects)
    output = wrapper(call)
    if call.arguments.switch("opens_shell") or (call.program.opens_shell and not call.role("shell")):
        machine.perform("system/sudo")
    for effect in machine.effects[first:]:
        if isinstance(effect, Run):
            name = effect.words[0]
            if _harmless_as_root().include(name, whole_line(name, list(map(Value, effect.words[1:])))):
                continue
        elif not isinstance(effect, Write | Delete | OpenPrompt):
            continue
        machine.perform("system/sudo")
        break
    return output


def later(call: Invocation) -> Value:
    """crontab and at: the commands that they are given run too."""
    commands = call.machine.load(call.input())
    if commands.text.strip("\0\1 \n"):
        call.machine.scope.saved = True  # what was scheduled before is listed too, and cannot be read
        run_in_new_process(
            call.runner, "shell", commands.with_text(_CRON_SCHEDULE.sub("", commands.text)), [], EMPTY
        )
    return Value("\0")


def run_helpers(call: Invocation) -> None:
    """The commands that a program starts on the side: by an option, a variable, or an escape in its input."""
    scope, helpers = call.machine.scope, list(call.role("helper"))
    if names := scope.exported & tables().variables_that_run:
        scope.exported -= names
        helpers += map(call.machine.variable, sorted(names))
    for setting in call.role("ssh_setting"):
        helpers += map(setting.with_text, _SSH_COMMAND.findall(setting.text))
    if call.program.escape:
        code = join([*call.role("code"), call.stdin], "\n")
        helpers += map(code.with_text, re.findall(call.program.escape, code.text))
    for helper in helpers:
        run_helper(call.runner, helper)


def stranger(call: Invocation) -> Value:
    """A program that the data does not describe."""
    machine, arguments = call.machine, call.arguments
    for text in arguments.texts[:5]:  # as in `cargo new shop; cd shop`
        machine.make_folder(text[:200])
    if arguments.dashes_at is not None and {"exec", "run", "x"}.intersection(
        arguments.texts[: arguments.dashes_at]
    ):
        return call.runner.run_command(arguments.operands[arguments.dashes_at :], call.stdin).derived()
    if wrapped := _WRAPPED.match(" ".join(word.text[:20] for word in call.words[:8])):
        return call.runner.run_command(call.words[len(wrapped[1].split()) :], call.stdin).derived()
    if _DATABASE_CLIENT.search(call.name) and not _SQL_TOOL.search(call.name):
        for statement in [
            call.stdin,
            *arguments.values("-c", "-e", "-q", "--execute", "--query", "--command"),
        ]:
            run_sql(machine, statement)
    inputs = [call.stdin, *call.words]
    for operand in arguments.operands:
        if operand.sources and operand.text.startswith(("http://", "https://")):
            machine.send(operand)
        elif len(operand.text) < 500 and (
            (path := machine.locate(operand.text)) in machine.files or credential_at(path)
        ):
            inputs.append(machine.read(operand))
    return join(inputs).derived()
