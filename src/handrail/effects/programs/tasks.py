"""Task runners, whose commands stand in a project's files: package scripts, make and just."""

import os
import re
from collections.abc import Iterator

import msgspec

from handrail.effects.machine import Machine
from handrail.effects.programs.code import run_in_new_process
from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import ANYTHING, UNKNOWN, Value, join
from handrail.effects.verbs import rule_for_words
from handrail.rules.secrets import name_words

_MANIFESTS = {"composer": "composer.json", "deno": "deno.json"}
_MAKEFILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_VARIABLE = re.compile(r"(?m)^(?:export +|override +)?([A-Za-z_][\w-]*)[ \t]*([:?+]*)=[ \t]*(.*)")
_TARGET = re.compile(
    r"(?m)^([^\s:=#][^:=#\n]*)::?(?!=)([^\n;#]*);?(.*(?:\n(?:[ \t].*|#.*|if.*|else.*|endif.*|))*)"
)
_REFERENCE = re.compile(r"\$\$|\$[@<^*?]|\$\(([^()$]*)\)|\$\{([^{}$]*)\}|\{\{\s*([^{}]*?)\s*\}\}")
_MAX_EXPANSIONS = 8


class _Manifest(msgspec.Struct):
    scripts: dict[str, object] = {}
    tasks: dict[str, object] = {}


def package_script(call: Invocation) -> Value:
    machine, runner = call.machine, call.runner
    tool, _, subcommand = call.name.partition(" ")
    words = [word for word in call.role("task") if word.text != "--"]
    if subcommand in ("test", "start", "stop", "restart"):
        words.insert(0, Value(subcommand))
    if call.role("code"):
        return run_in_new_process(runner, "typescript", call.role("code")[0], words, call.stdin)
    if subcommand == "" and words[:1] == [Value("workspace")]:
        return runner.run_command(words[2:], call.stdin)
    if not words:
        return ANYTHING
    name = words[0].text
    folder, manifest = _nearest_manifest(machine, _MANIFESTS.get(tool, "package.json"))
    scripts = {} if call.arguments.switch("elsewhere") else {**manifest.scripts, **manifest.tasks}
    if name not in scripts:
        if tool == "bun" and ("." in name or "/" in name):
            return runner.run_command([Value("node"), *words], call.stdin)
        _judge_by_name(machine, name)
        runs_binaries = tool in ("yarn", "pnpm", "bun") and name not in call.program.own_commands.split()
        return runner.run_command(words, call.stdin) if runs_binaries else ANYTHING
    machine.change_folder(Value(folder))
    outputs = []
    for step in (f"pre{name}", name, f"post{name}"):
        if isinstance(script := scripts.get(step), str):
            extra = words[1:] if step == name else []
            outputs.append(_run_once(call, folder + step, script + ' "$@"' * bool(extra), extra))
    return join([ANYTHING, *outputs]).opaque()


def _judge_by_name(machine: Machine, task: str) -> None:
    """For a task whose commands cannot be read."""
    if rule := rule_for_words(name_words(task)):
        machine.perform(rule)


def _nearest_manifest(machine: Machine, name: str) -> tuple[str, _Manifest]:
    folder = machine.scope.cwd
    while (text := _text_of(machine, f"{folder}/{name}")) is None:
        if folder == os.path.dirname(folder):
            return folder, _Manifest()
        folder = os.path.dirname(folder)
    try:
        return folder, msgspec.json.decode(text, type=_Manifest)
    except msgspec.DecodeError:
        return folder, _Manifest()


def _text_of(machine: Machine, name: str) -> str | None:
    path = machine.locate(name)
    content = machine.load(machine.files.get(path) or Value(UNKNOWN, file=path))
    return None if content.text == UNKNOWN else content.text


def _run_once(call: Invocation, task: str, code: str, arguments: list[Value]) -> Value:
    """A task that starts itself is played only the first time."""
    scope = call.machine.scope
    if task in scope.running_tasks:
        return ANYTHING
    outer, scope.running_tasks, scope.saved = scope.running_tasks, scope.running_tasks | {task}, True
    output = run_in_new_process(call.runner, "shell", Value(code), [Value("sh"), *arguments], call.stdin)
    scope.running_tasks = outer
    return output


def make(call: Invocation) -> Value:
    machine = call.machine
    machine.may_have_made_folders = True
    goals = [text for text in call.arguments.texts if "=" not in text]
    names = [word.text for word in call.role("file")] or _MAKEFILES["just" if call.name == "just" else "make"]
    found = (machine.load(call.stdin).text if name == "-" else _text_of(machine, name) for name in names)
    text = next(filter(None, found), "").replace("\r\n", "\n").replace("\\\n", " ")
    if not text:
        _judge_by_name(machine, "".join(goals[:1]))
        return ANYTHING
    variables = {"MAKE": "make", "RM": "rm -f", "CURDIR": machine.scope.cwd, "HOME": machine.scope.home}
    for name, operator, value in _VARIABLE.findall(text):
        value = value.partition(" #")[0].strip()
        value = value.strip("'\"") if call.name == "just" else value
        variables[name] = f"{variables.get(name, '')} {value}" if operator == "+" else value
    variables.update(word.partition("=")[::2] for word in call.arguments.texts if "=" in word)
    targets: dict[str, tuple[str, str]] = {}
    for heads, needs, recipe in _TARGET.findall(text):
        for head in heads.split():
            earlier = targets.get(head, ("", ""))
            targets[head] = (f"{earlier[0]} {needs}", f"{earlier[1]}\n{recipe}")
    goals = goals or [head for head in targets if not head.startswith(".")][:1]
    lines = (line for goal in goals for line in _recipe_lines(goal, targets, variables, set()))
    outputs = [_run_once(call, machine.scope.cwd + line, line, []) for line in lines]
    return join([ANYTHING, *outputs]).opaque()


def _recipe_lines(
    goal: str, targets: dict[str, tuple[str, str]], variables: dict[str, str], seen: set[str]
) -> Iterator[str]:
    if goal in seen or goal not in targets:
        return
    seen.add(goal)
    needs, recipe = targets[goal]
    for need in _expand(needs, variables).split():
        yield from _recipe_lines(need, targets, variables, seen)
    for line in recipe.splitlines():
        if line[:1].isspace() and line.strip():
            yield _expand(line, variables).lstrip(" \t@-+")


def _expand(text: str, variables: dict[str, str]) -> str:
    def value(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2] or reference[3] or ""
        return "\2" if reference[0] == "$$" else variables.get(name, UNKNOWN)[:1000]

    for _ in range(_MAX_EXPANSIONS):
        text, count = _REFERENCE.subn(value, text[:20_000])
        if not count:
            break
    return text.replace("\2", "$")
