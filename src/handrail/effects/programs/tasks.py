"""Task runners, whose commands stand in a project's files: package scripts, make and just."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

import msgspec

from handrail.effects.arguments import parse_arguments
from handrail.effects.machine import Machine
from handrail.effects.paths import LONGEST_PATTERN, expand
from handrail.effects.programs.code import run_in_new_process
from handrail.effects.programs.invocation import Invocation
from handrail.effects.programs.recipes import Recipes
from handrail.effects.values import ANYTHING, UNKNOWN, Value, join
from handrail.effects.verbs import rule_for_words
from handrail.rules.secrets import name_words

_MANIFESTS = {"composer": "composer.json", "deno": "deno.json"}
_MAKEFILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_INCLUDE = re.compile(r"(?m)^-?include +(\S+)")
_USUAL_WORKSPACES = ("packages/*", "apps/*")
_MAX_INCLUDES = 20
_MAX_WORKSPACES = 100


class _Manifest(msgspec.Struct):
    name: object = ""
    workspaces: object = None
    scripts: dict[str, object] = {}
    tasks: dict[str, object] = {}


def package_script(call: Invocation) -> Value:
    machine, runner = call.machine, call.runner
    tool, _, subcommand = call.name.partition(" ")
    words = [word for word in call.role("task") if word.text != "--"]
    if tool == "npm":  # which takes its own options after the script's name too
        call.arguments = parse_arguments(call.words, call.program, stop_at=-1)
    if subcommand in ("test", "start", "stop", "restart"):
        words.insert(0, Value(subcommand))
    if call.role("code"):
        return run_in_new_process(runner, "typescript", call.role("code")[0], words, call.stdin)
    workspaces = [word.text for word in call.role("workspace")] or ["*"] * call.arguments.switch("everywhere")
    if not subcommand and words[:1] == [Value("workspace")]:
        workspaces, words = (
            [word.text for word in words[1:2]],
            [word for word in words[2:] if word.text != "run"],
        )
    if not words:
        return ANYTHING
    name = words[0].text
    installs = (
        not subcommand
        and name in ("install", "i", "ci")
        and not any("ignore-scripts" in w.text for w in words)
    )
    steps = ("preinstall", "postinstall") if installs else (f"pre{name}", name, f"post{name}")
    folder, manifest = _nearest_manifest(machine, _MANIFESTS.get(tool, "package.json"))
    packages = _members(machine, folder, manifest, workspaces) if workspaces else [(folder, manifest)]
    outputs = [
        _run_once(call, place, step, script + ' "$@"' * (step == name), words[1:])
        for place, package in packages
        for step in steps
        if isinstance(script := (package.scripts | package.tasks).get(step), str)
    ]
    if outputs or installs:
        return join([ANYTHING, *outputs]).opaque()
    if tool == "bun" and ("." in name or "/" in name):
        return runner.run_command([Value("node"), *words], call.stdin)
    _judge_by_name(machine, name)
    runs_binaries = tool in ("yarn", "pnpm", "bun") and name not in call.program.own_commands.split()
    return runner.run_command(words, call.stdin) if runs_binaries else ANYTHING


def _members(
    machine: Machine, root: str, manifest: _Manifest, wanted: list[str]
) -> Iterator[tuple[str, _Manifest]]:
    """The workspaces that are named by their package's name or their folder."""
    globs = manifest.workspaces if isinstance(manifest.workspaces, list) else _USUAL_WORKSPACES
    for folder in (path for glob in globs for path in expand(f"{root}/{glob}")[:_MAX_WORKSPACES]):
        found, member = _nearest_manifest(machine, "package.json", folder)
        names = (str(member.name), os.path.relpath(folder, root), os.path.basename(folder))
        if found == folder and any(
            fnmatchcase(name, pattern[:LONGEST_PATTERN].strip("./")) for name in names for pattern in wanted
        ):
            yield folder, member


def _judge_by_name(machine: Machine, task: str) -> None:
    """For a task whose commands cannot be read."""
    if rule := rule_for_words(name_words(task)):
        machine.perform(rule)


def _nearest_manifest(machine: Machine, name: str, start: str = "") -> tuple[str, _Manifest]:
    folder = start or machine.scope.cwd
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


def _run_once(call: Invocation, folder: str, task: str, code: str, arguments: list[Value]) -> Value:
    """A task that starts itself is played only the first time."""
    if folder + task in call.machine.scope.running_tasks:
        return ANYTHING
    with call.machine.subprocess() as scope:
        scope.cwd, scope.saved = folder, True
        scope.running_tasks |= {folder + task}
        return run_in_new_process(call.runner, "shell", Value(code), [Value("sh"), *arguments], call.stdin)


def make(call: Invocation) -> Value:
    machine, is_just = call.machine, call.name == "just"
    machine.may_have_made_folders = True
    goals = [text for text in call.arguments.texts if "=" not in text]
    names = [word.text for word in call.role("file")] or _MAKEFILES["just" if is_just else "make"]
    found = (machine.load(call.stdin).text if name == "-" else _text_of(machine, name) for name in names)
    text = _INCLUDE.sub(
        lambda line: _text_of(machine, line[1]) or "", next(filter(None, found), ""), _MAX_INCLUDES
    )
    given = {word.partition("=")[0]: word.partition("=")[2] for word in call.arguments.texts if "=" in word}
    inherited = {name: machine.variable(name).text for name in machine.scope.exported}
    recipes = Recipes(
        text, is_just, given, {**machine.scope.environment, **inherited, "CURDIR": machine.scope.cwd}
    )
    if goals and not recipes.has(goals[0]):
        _judge_by_name(machine, goals[0])
    outputs = [_run_once(call, machine.scope.cwd, code, code, []) for code in recipes.commands(goals)]
    return join([ANYTHING, *outputs]).opaque()
