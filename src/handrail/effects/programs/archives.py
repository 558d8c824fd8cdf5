"""Programs that pack files into an archive, or unpack one."""

from handrail.effects.arguments import parse_arguments
from handrail.effects.machine import Machine
from handrail.effects.model import WriteMode
from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, Value, join


def tar(call: Invocation) -> Value:
    machine, words = call.machine, call.words
    if words and words[0].text.isalpha():  # the old style: `tar czf out.tgz folder`
        letters = words[0].text
        words = [Value("-" + letters.replace("f", "") + "f" * ("f" in letters)), *words[1:]]
    arguments = parse_arguments(words, call.program)
    archive = next(iter(arguments.roles["archive"]), Value("-"))
    folder = "".join(folder.text + "/" for folder in arguments.roles["folder"][-1:])
    for command in arguments.roles["shell"]:
        call.runner.run_code(command.with_text(command.text.removeprefix("exec=")))
    if arguments.switch("extract"):
        content = call.read(archive).opaque()
        if arguments.switch("print"):
            return content
        unpack_into(machine, folder or ".")
        return ANYTHING
    if not arguments.switch("create"):
        return ANYTHING
    listed = [
        line for name in arguments.roles["list"] for line in machine.load(call.read(name)).text.splitlines()
    ]
    names = [Value(text if text.startswith("/") else folder + text) for text in arguments.texts + listed]
    content = _pack(call, names, arguments.roles["exclude"])
    for name in names if arguments.switch("move") else ():
        machine.delete(name, recursive=True)
    if archive.text == "-":
        return content
    machine.write(archive, content)
    return EMPTY


def unpack_into(machine: Machine, folder: str) -> None:
    """Any file in the folder may be replaced. In the root, that includes the system's."""
    machine.may_have_made_folders = True
    machine.write(Value(f"{folder if folder.strip('/') else '/etc'}/{UNKNOWN}"), ANYTHING, WriteMode.EDIT)


def zip_files(call: Invocation) -> Value:
    start = next(
        (i for i, word in enumerate(call.words) if word.text in ("-x", "--exclude")), len(call.words)
    )
    excluded = [*call.role("exclude"), *call.words[start:]]  # `-x` takes all the words after it
    names = [name for name in call.role("read") if name not in excluded]
    names = names or [Value(line) for line in call.stdin.text.splitlines()]
    content = _pack(call, names, excluded)
    for name in names if call.arguments.switch("move") else ():
        call.machine.delete(name, recursive=True)
    return call.deliver(content)


def compress(call: Invocation) -> Value:
    if not call.role("read") or call.arguments.switch("to_output"):
        return call.input().opaque()
    ending = {"gzip": ".gz", "bzip2": ".bz2"}.get(call.name, ".xz")
    for name in call.role("read"):
        call.machine.write(name.with_text(name.text + ending), call.read(name).opaque())
        if not call.arguments.switch("keep"):
            call.machine.delete(name, moved=True)
    return EMPTY


def _pack(call: Invocation, names: list[Value], excluded: list[Value]) -> Value:
    content = join(map(call.read, names))
    return content.derived() if any(".env" in pattern.text for pattern in excluded) else content.opaque()
