"""Programs that copy, move, link and mirror, on this machine or between machines."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from handrail.disk import lineage
from handrail.effects import paths
from handrail.effects.machine import Machine
from handrail.effects.model import FOREIGN_HOME, REMOTE, Channel, Delete, WriteMode
from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import EMPTY, Origin, Source, Value, join

_MAX_FILES_COMPARED = 300
_MAX_MOVES = 20  # of one file, that are followed back
_BUCKET = re.compile(r"[a-z][a-z0-9+]*://")
_ON_HOST = re.compile(r"([^/:]+|[^:\[]*\[[^\]]*\]|[\w.-]+/[\w.-]+)::?(.*)", re.DOTALL)


def copy(call: Invocation) -> Value:
    machine, arguments = call.machine, call.arguments
    if arguments.switch("make_folders"):
        for folder in arguments.texts:
            machine.make_folder(folder)
        return EMPTY
    sources, destination = _ends(call)
    if destination is None:
        return EMPTY
    moves = arguments.switch("move") or call.program.moves
    contents = [_content(call, source) for source in sources]
    if destination.text == "-":
        return join(contents)
    if remote := _remote(call, destination):
        _upload(call, *remote, contents)
    else:
        for source, content in zip(sources, contents, strict=True):
            _land(call, source, content, destination, several=len(sources) > 1)
    if moves:
        for source in sources:
            machine.delete(source, recursive=True, moved=destination.text != "/dev/null")
    return EMPTY


def link(call: Invocation) -> Value:
    machine = call.machine
    sources, destination = _ends(call)
    for source in sources if destination else ():
        assert destination
        name = _landing_place(call, source, destination, len(sources) > 1)
        symbolic, forced = call.arguments.switch("symbolic"), call.arguments.switch("force")
        beside = os.path.dirname(name.text) if symbolic else ""
        target = machine.locate(os.path.join(beside, source.text))
        content = Value("") if target == "/dev/null" else Value("\0", file=target)
        for path in machine.paths(name):
            machine.write_at(path, content, WriteMode.OVERWRITE if forced else WriteMode.CREATE)
            machine.links[path] = target
    return EMPTY


def _ends(call: Invocation) -> tuple[list[Value], Value | None]:
    operands = call.arguments.operands
    if folders := call.role("into"):
        return operands, folders[0].with_text(folders[0].text + "/")
    return (operands[:-1], operands[-1]) if len(operands) > 1 else ([], None)


def _remote(call: Invocation, place: Value) -> tuple[Value, str] | None:
    """The host and the path on it, if the place is on another machine."""
    if not call.program.runs_on:
        return None
    if _BUCKET.match(place.text):
        return place, ""
    if on_host := _ON_HOST.fullmatch(place.text):
        path = os.path.normpath(os.path.join(FOREIGN_HOME, on_host[2].removeprefix("~").removeprefix("~/")))
        in_home = on_host[2].startswith("~")
        return place.with_text(on_host[1]), REMOTE + (FOREIGN_HOME + on_host[2][1:] if in_home else path)
    return None


def _content(call: Invocation, source: Value) -> Value:
    if remote := _remote(call, source):
        return Value(
            "\0", frozenset([Source(Origin.FILE, remote[1] or REMOTE + source.text, call.machine.span)])
        )
    return call.read(source)


def _upload(call: Invocation, host: Value, path: str, contents: list[Value]) -> None:
    machine = call.machine
    if call.program.runs_on != "container":
        machine.send(host, join(contents).opaque(), channel=Channel.LOGIN)
    else:
        machine.write_at(path, join(contents).opaque(), WriteMode.CREATE)
    if call.arguments.switch("mirror") and path:
        machine.record(Delete(path.rstrip("/") or path, recursive=True, contents_only=True))


def _land(call: Invocation, source: Value, content: Value, destination: Value, several: bool) -> None:
    machine = call.machine
    target = _landing_place(call, source, destination, several)
    if call.arguments.switch("mirror") or call.program.mirrors:
        machine.delete(target.with_text(target.text + "/*"), recursive=True)
    mode = WriteMode.CREATE if call.arguments.switch("keep") else WriteMode.OVERWRITE
    machine.make_folder(target.text)
    if paths.is_glob(source.text) and target.text != destination.text:
        places = {path: f"{destination.text}/{os.path.basename(path)}" for path in machine.paths(source)}
        for path, place in places.items():
            machine.write_at(machine.locate(place), _one_file(machine, path), mode)
    else:
        places = {machine.locate(source.text): target.text}
        machine.write(target, content, mode)
    for path, place in places.items():
        if call.program.moves:
            origins = [path, *machine.arrivals.get(path, [])[:_MAX_MOVES]]
            for above in lineage(machine.locate(place)):
                machine.arrivals.setdefault(above, []).extend(origins)
        for file, replaced in _replaced_files(path, machine.locate(place)):
            machine.write_at(replaced, _one_file(machine, file), mode)


def _replaced_files(folder: str, onto: str) -> Iterator[tuple[str, str]]:
    """Where one folder is copied over another: the files that land on an existing one."""
    if paths.is_on_disk(folder) and paths.is_on_disk(onto) and os.path.isdir(onto):
        files = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)
        pairs = ((file, onto + file.removeprefix(folder)) for file in islice(files, _MAX_FILES_COMPARED))
        yield from (pair for pair in pairs if os.path.isfile(pair[1]))


def _one_file(machine: Machine, path: str) -> Value:
    return machine.read(Value(path.removeprefix(machine.scope.machine)))


def _landing_place(call: Invocation, source: Value, destination: Value, several: bool) -> Value:
    only_contents = source.text.endswith("/.") or (call.name == "rsync" and source.text.endswith("/"))
    if only_contents or source.text == "." or call.program.mirrors or call.arguments.switch("onto"):
        return destination
    folder = call.machine.locate(destination.text)
    is_folder = folder in call.machine.fresh_folders or (paths.is_on_disk(folder) and os.path.isdir(folder))
    if several or is_folder or destination.text.endswith("/") or paths.is_glob(source.text):
        name = re.split("[/:]", source.text.rstrip("/"))[-1]
        return destination.with_text(f"{destination.text}/{name}")
    return destination
