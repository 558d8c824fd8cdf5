"""Programs that read, write and delete the files that their arguments name."""

import os

from handrail.effects.model import ChangeAccess, WriteMode
from handrail.effects.patches import apply_patch
from handrail.effects.paths import is_glob
from handrail.effects.programs.archives import unpack_into
from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import ANYTHING, EMPTY, Value, join

_WRITING_ROLES = {"write": WriteMode.OVERWRITE, "edit": WriteMode.EDIT, "create": WriteMode.CREATE}


def plain(call: Invocation) -> Value:
    machine, arguments = call.machine, call.arguments
    data = call.input()
    for role, mode in _WRITING_ROLES.items():
        for name in call.role(role):
            content = data if call.program.output == "input" and role == "write" else ANYTHING
            machine.write(name, content, WriteMode.APPEND if arguments.switch("append") else mode)
    for name in [*call.role("empty"), *call.role("shred")]:
        machine.write(name, Value(""))
        if is_glob(name.text):  # emptying many files loses as much as deleting them
            machine.delete(name)
    for path in (path for name in call.role("shred") for path in machine.paths(name)):
        machine.perform("files/shred", path)
    for name in call.role("folder"):
        machine.make_folder(name.text)
        machine.write(name, EMPTY, WriteMode.CREATE)
    for name in call.role("generate") if not arguments.switch("facts") else ():
        if call.stdin is not EMPTY and any(map(os.path.lexists, machine.paths(name))):  # it asks first
            machine.write(name)
    for name in call.role("unpack_into") or [Value(".")] * arguments.switch("unpack_here"):
        unpack_into(machine, name.text)
    for name in call.role("delete"):
        machine.delete(name, arguments.switch("recursive"))
    for name in call.role("wipe"):
        machine.delete(name, recursive=True)
    return call.deliver(output_of(call, data))


def output_of(call: Invocation, data: Value) -> Value:
    match "facts" if call.arguments.switch("facts") else call.program.output:
        case "input":
            return data
        case "lines":  # some of them; assuming all of them errs on the safe side
            return data.opaque() if data.file else data
        case "opaque":
            return data.opaque()
        case "facts":
            return ANYTHING
        case "nothing":
            return EMPTY
    return join([data, *call.words]).derived()


def change_access(call: Invocation) -> Value:
    arguments, targets = call.arguments, call.arguments.operands
    # In `chmod -x file`, the mode looks like an option.
    mode = next((name for name, _ in arguments.options if not name.strip("-rwxstia")), "")
    if not mode and not arguments.has("--reference") and len(targets) > 1:
        mode, targets = targets[0].text, targets[1:]
    for path in (path for target in targets for path in call.machine.paths(target)):
        folder, deep, _ = path.partition("/**/")
        recursive = bool(deep) or arguments.switch("recursive")
        call.machine.record(ChangeAccess(folder or "/", recursive, mode if call.name == "chmod" else ""))
    return EMPTY


def dd(call: Invocation) -> Value:
    settings = {
        key: call.machine.with_home(word.with_text(text))
        for word in call.words
        for key, _, text in [word.text.partition("=")]
    }
    data = call.read(settings["if"]) if "if" in settings else call.stdin
    if "of" not in settings:
        return data
    is_filler = data.file in ("/dev/zero", "/dev/random", "/dev/urandom")
    call.machine.write(settings["of"], Value("") if is_filler else data.opaque())
    return EMPTY


def patch(call: Invocation) -> Value:
    apply_patch(call.machine, join([*call.role("text"), call.machine.load(call.input())]).text)
    for name in call.role("edit"):
        call.machine.write(name, ANYTHING, WriteMode.EDIT)
    return EMPTY
