"""git: which repository it works on, its aliases, and the commands and files that it reaches."""

import os
import re
from fnmatch import fnmatchcase

from msgspec.structs import replace

from handrail import git as real_git
from handrail.effects import paths
from handrail.effects.arguments import Arguments, parse_arguments
from handrail.effects.model import Channel, Commit, GitDiscard, GitLoss
from handrail.effects.patches import apply_patch
from handrail.effects.programs.code import run_helper, run_in_new_process
from handrail.effects.programs.git_losses import IF_PRESENT, losses_of
from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, Origin, Value, join
from handrail.projects import working_tree
from handrail.rules.programs import programs
from handrail.rules.tables import tables

_REMOTE_ADDRESS = re.compile(r"(?:https?|ssh|git)://|[\w.-]+@[\w.-]+:")


def git(call: Invocation) -> Value:
    machine = call.machine
    if not call.role("subcommand"):
        return ANYTHING
    first, *words = call.role("subcommand")
    subcommand = first.text
    settings = {
        key.lower(): value for key, _, value in (word.text.partition("=") for word in call.role("setting"))
    }
    for name in machine.scope.exported:
        if name.startswith("GIT_CONFIG_KEY_"):
            settings[machine.variable(name).text.lower()] = machine.variable(
                name.replace("KEY", "VALUE")
            ).text
    for key, value in settings.items():
        if _runs_a_command(key, value) and not key.startswith("alias.") and key != "core.hookspath":
            run_helper(call.runner, Value(value.lstrip("!")))
    if subcommand not in tables().git_commands:
        return _run_alias(call, subcommand, settings, words)
    arguments = parse_arguments(words, programs().get(f"git:{subcommand}") or programs()["git:"])
    if arguments.has("--help", "-h", "--dry-run") or arguments.switch("rehearsal"):
        return ANYTHING
    if settings.get("clean.requireforce"):
        arguments.options.append(("--force", None))
    for loss, names, options in losses_of(subcommand, arguments, machine):
        _discard(call, loss, names, options)
    created = arguments.texts[:1] if subcommand == "branch" and not arguments.options else []
    machine.new_branches.update(created, (name.text for name in arguments.values("-b", "-c")))
    machine.unstashed |= subcommand == "stash" and arguments.texts[:1] in (["pop"], ["apply"])
    machine.changed_repository |= subcommand in tables().git_writers
    for word in arguments.operands:
        if _REMOTE_ADDRESS.match(word.text) and subcommand not in ("commit", "config", "grep", "log"):
            machine.send(word, ANYTHING if subcommand == "push" else EMPTY, channel=Channel.WEB)
    for command in arguments.roles["shell"]:
        _run_shell(call, command)
    return _other_effects(call, subcommand, arguments)


def _discard(call: Invocation, loss: GitLoss, names: list[str], options: list[str]) -> None:
    machine, scope = call.machine, call.machine.scope
    folder = machine.locate(".")
    worked_on = machine.locate("".join(names)) if loss is GitLoss.WORKTREE else folder
    if loss is GitLoss.COMMITS and names[0] in machine.new_branches:
        options = [IF_PRESENT]
    if loss is not GitLoss.REMOTE_HISTORY and machine.is_fresh(
        worked_on, loss in (GitLoss.STASH, GitLoss.COMMITS)
    ):
        return
    recurses = any(word.text.startswith("--recurse-s") for word in call.words)
    relocated = (
        recurses
        or call.role("location")
        or any(name in scope.variables or name in scope.environment for name in ("GIT_DIR", "GIT_WORK_TREE"))
    )
    written = machine.has_written_in(folder)
    verifiable = scope.cwd_is_certain and not (relocated or written or machine.changed_repository)
    machine.record(
        GitDiscard(loss, folder, tuple(names), tuple(options), verifiable and paths.is_on_disk(folder))
    )


def _run_shell(call: Invocation, code: Value, arguments: list[Value] | None = None) -> Value:
    return run_in_new_process(call.runner, "shell", code, [Value("sh"), *(arguments or ())], call.stdin)


def _runs_a_command(key: str, value: str) -> bool:
    if key.startswith("alias.") or key.endswith(".helper"):
        return value.startswith("!")
    return any(fnmatchcase(key, pattern) for pattern in tables().git_settings_that_run)


def _run_alias(call: Invocation, name: str, settings: dict[str, str], words: list[Value]) -> Value:
    machine, scope = call.machine, call.machine.scope
    key = f"alias.{name.lower()}"
    meaning = settings.get(key) or machine.git_aliases.get(key)
    if not meaning and re.fullmatch(r"[\w-]+", name) and paths.is_on_disk(machine.locate(".")):
        meaning = real_git.Repository(scope.cwd, scope.home, machine.deadline).ask("config", "--get", key)
    if not meaning or key in scope.running_tasks:
        return ANYTHING
    scope.running_tasks |= {key}
    machine.git_aliases.update(settings)
    code = meaning[1:] if meaning.startswith("!") else f"git {meaning}"
    return _run_shell(call, Value(code.strip() + ' "$@"'), words)


def _other_effects(call: Invocation, subcommand: str, arguments: Arguments) -> Value:
    machine, operands, texts = call.machine, arguments.operands, arguments.texts
    match subcommand, texts:
        case "submodule", ["foreach", *_]:
            machine.changed_repository = True  # it runs in repositories that we have not looked at
            start = [word.text for word in call.words].index("foreach") + 1
            command = [
                word for word in call.words[start:] if word.text not in ("--recursive", "--quiet", "-q")
            ]
            return _run_shell(call, join(command, " "))
        case "bisect", ["run", *_]:
            return call.runner.run_command(call.words[[word.text for word in call.words].index("run") + 1 :])
        case "add", _:
            before, here = machine.staged_for_commit, machine.locate(".")
            added = (*before.added, *([os.path.join(here, text) for text in texts] or [":/"]))
            takes_new = before.takes_new_files or not arguments.has("-u", "--update")
            machine.staged_for_commit = Commit(
                "", added, takes_new, before.forced or arguments.has("-f", "--force")
            )
        case "commit", _:
            staged = machine.staged_for_commit
            added = (*staged.added, *texts, *[":/"] * arguments.has("-a", "--all"))
            machine.record(replace(staged, folder=machine.locate("."), added=added))
        case "mv", [_, _]:
            call.runner.run_command([Value("mv"), *operands])
        case "push", _:
            machine.send(Value("git-remote"), ANYTHING, channel=Channel.LOGIN)
        case "config", _:
            _configure(call, arguments)
        case (("clone" | "init"), _) | ("worktree", ["add", *_]):
            _make_repository(call, subcommand, texts)
        case (("apply" | "am"), _) if not arguments.has("--check", "--stat", "--cached", "--numstat"):
            is_own_diff = any(source.origin is Origin.HISTORY for source in call.stdin.sources)
            if is_own_diff and arguments.has("-R", "--reverse"):
                _discard(call, GitLoss.EDITS, [], [])
            apply_patch(
                machine, machine.load(join(map(call.read, operands)) if operands else call.stdin).text
            )
    return _output(call, subcommand, arguments)


def _output(call: Invocation, subcommand: str, arguments: Arguments) -> Value:
    machine, operands, texts = call.machine, arguments.operands, arguments.texts
    match subcommand, texts:
        case "rev-parse", [] if arguments.has("--show-toplevel") and paths.is_on_disk(machine.locate(".")):
            return Value(working_tree(machine.scope.cwd) or UNKNOWN)
        case (("show" | "cat-file"), _):
            files = [text.partition(":")[2] for text in texts if ":" in text]
            versions = (machine.sourced(Origin.HISTORY, machine.locate(file)) for file in files)
            return join([*map(machine.read, map(Value, files)), *versions]).opaque()
        case "diff", _ if arguments.has("--no-index"):
            return join(map(machine.read, operands)).opaque()
        case "diff", [] | ["HEAD"] if not arguments.options:
            return machine.sourced(Origin.HISTORY)
        case "ls-files", _ if not arguments.has("-d", "--deleted"):
            return Value("".join(f"./**/{pattern}\n" for pattern in texts or ["*" + UNKNOWN]))
    return ANYTHING


def _configure(call: Invocation, arguments: Arguments) -> None:
    texts = arguments.texts[1:] if arguments.texts[:1] == ["set"] else arguments.texts
    if len(texts) < 2 or texts[0] in ("get", "unset") or arguments.switch("reads"):
        return
    key, value = texts[0].lower(), texts[1]
    call.machine.git_aliases[key] = value
    in_fresh_repository = call.machine.is_fresh(call.machine.locate("."))
    is_plain_program = re.fullmatch(r"[\w.-]*(?: -[\w-]+)*", value) and key != "core.hookspath"
    if (
        _runs_a_command(key, value)
        and not is_plain_program
        and (arguments.has("--global") or not in_fresh_repository)
    ):
        call.machine.perform("persistence/git-hook")


def _make_repository(call: Invocation, subcommand: str, texts: list[str]) -> None:
    machine = call.machine
    if subcommand == "clone" and len(texts) == 1:
        texts = [texts[0].rstrip("/").rpartition("/")[2].removesuffix(".git")]
    folder = machine.locate(texts[1 if subcommand == "worktree" and len(texts) > 1 else -1] if texts else ".")
    machine.made_folders.add(folder)
    if subcommand == "worktree":
        machine.new_worktrees.add(folder)
    if paths.is_on_disk(folder) and not os.path.lexists(folder):
        machine.fresh_folders.add(folder)
