"""Steps for paths, files and streams."""

import os
import re

from handrail.effects.model import Delete, WriteMode
from handrail.effects.scripts.flow import Flow
from handrail.effects.scripts.outside import is_blank
from handrail.effects.scripts.recipes import effect, pure, step
from handrail.effects.scripts.things import (
    ENTRY,
    PATH,
    PRESENT,
    STREAM,
    Arguments,
    Thing,
    constant,
    data,
    is_set,
    leaves,
    listing,
    mixed,
    narrowed,
    number,
)
from handrail.effects.values import EMPTY, UNKNOWN, Value, join
from handrail.rules.paths import is_credential

_LISTING = re.compile(r"(?<![^/])(\*\*/)?\*$")
_PERL_MODE = re.compile(r"(\+?[<>]{1,2}&?=?|\|-?|-\|)?\s*+(.*?)(?:(?<!\s)\s*+(\|))?", re.DOTALL)


def _name(thing: Thing) -> Value:
    """An open file stands for its path."""
    return thing.address if thing.name == STREAM and thing.address.text else thing.value


def _names(things: Thing) -> list[Value]:
    return [_name(thing) for thing in ([things] if things.name == STREAM else leaves([things]))]


@pure
def path(*parts: Thing) -> Thing:
    """The parts, with slashes between."""
    names = [name for part in parts for name in _names(part) if name.text]
    return Thing(join(names, "/") if names else Value("."), PATH)


@pure
def rooted(*parts: Thing) -> Thing:
    """Like `path`, but an absolute part starts afresh."""
    names = [name for part in parts for name in _names(part)]
    start = max((position for position, name in enumerate(names) if name.text.startswith("/")), default=0)
    return path(*map(Thing, names[start:]))


@pure
def divided(left: Thing, right: Thing) -> Thing:
    is_path = PATH in (left.name, right.name) or (right.known and not right.text.replace(".", "").isdigit())
    return rooted(left, right) if is_path else Thing(mixed([left, right]).derived())


@step
def absolute(flow: Flow, thing: Thing) -> Thing:
    value = flow.machine.with_home(_name(thing))
    if not value.text.startswith(("/", UNKNOWN)):
        value = value.with_text(f"{flow.machine.scope.cwd}/{value.text}")
    return Thing(value.with_text(os.path.normpath(value.text)), PATH)


@step
def expanded(flow: Flow, thing: Thing) -> Thing:
    """With `~` and `$NAME` filled in."""
    pieces = re.split(r"\$\{?(\w+)\}?", thing.text)
    parts = [flow.machine.variable(piece) if odd % 2 else Value(piece) for odd, piece in enumerate(pieces)]
    return Thing(flow.machine.with_home(join([*parts, thing.value.with_text("")])), thing.name)


@step
def parent(flow: Flow, thing: Thing) -> Thing:
    whole = absolute(flow, thing).value
    return Thing(whole.with_text(os.path.dirname(whole.text) or UNKNOWN), PATH)


@step
def parents(flow: Flow, thing: Thing) -> Thing:
    return listing([thing := parent(flow, thing) for _ in range(6)])


@pure
def base_name(thing: Thing) -> Thing:
    return Thing(Value(os.path.basename(_name(thing).text)))


@step
def home(flow: Flow) -> Thing:
    return Thing(Value(flow.machine.scope.home), PATH)


@step
def folder(flow: Flow) -> Thing:
    return Thing(Value(flow.machine.scope.cwd), PATH)


@step
def script(flow: Flow) -> Thing:
    return absolute(flow, Thing(flow.arguments[0]) if flow.arguments else Thing())


@step
def temporary(flow: Flow) -> Thing:
    flow.outside.temporary_paths += 1
    return Thing(Value(f"/tmp/script-temporary-{flow.outside.temporary_paths}"), PATH)


@step
def matching(flow: Flow, patterns: Thing) -> Thing:
    """The paths that globs match. A bare `*` is a listing, which the script may go on to filter."""
    flow.outside.listed_names = ["*"]
    names = [name.with_text(_LISTING.sub(ENTRY, name.text)) for name in _names(patterns)]
    found = listing(Thing(name, PATH) for name in names)
    if len(names) == 1:  # Perl takes the first match where it needs one text
        found.value = Value(names[0].text)
    return found


@step
def exists(flow: Flow, thing: Thing) -> Thing:
    """Known only for a settings file, which scripts make from a template unless it is there."""
    machine = flow.machine
    if not thing.known or not machine.scope.cwd_is_certain:
        return Thing()
    file = machine.locate(thing.text)
    if not is_credential(file) or not os.path.isfile(file):
        return Thing()
    machine.spend(len(machine.effects))
    return Thing() if any(isinstance(effect, Delete) for effect in machine.effects) else Thing(name=PRESENT)


@step
def change_folder(flow: Flow, thing: Thing) -> None:
    flow.machine.change_folder(flow.outside.path(_name(thing)))


@step
def in_folder(flow: Flow, thing: Thing, block: Thing) -> None:
    """For the length of the block, if there is one."""
    before = flow.machine.scope.cwd
    change_folder(flow, thing)
    if block.closure:
        flow.calls.call(block, Arguments([thing]))
        flow.machine.scope.cwd = before


@pure
def children(folder: Thing, pattern: Thing, recursive: Thing) -> Thing:
    """The glob for what PowerShell lists."""
    if "*" in folder.text and pattern.absent:
        return folder
    depth = [constant("**")] * is_set(recursive)
    return listing(path(folder, *depth, name) for name in leaves([pattern]) or [constant("*")])


@effect
def drive(flow: Flow, name: Thing) -> Thing | None:
    """PowerShell reaches the environment as a drive."""
    prefix, _, rest = name.text.partition(":")
    if prefix.lower() != "env":
        return None
    if rest.strip("/*") and "*" not in rest:
        return flow.calls.variable(rest.strip("/"))
    return Thing(narrowed(flow.machine.environment(), re.findall(r"\w+", rest)))


@effect
def read(flow: Flow, source: Thing) -> Thing:
    """The content of files, of a URL, or of a stream."""
    if source.name == STREAM:
        return Thing(source.value)
    if number(source) == 0:
        return Thing(flow.outside.stdin)
    return Thing(join([flow.outside.read(name) for name in _names(source)] or [Value(UNKNOWN)]))


@step
def written(flow: Flow, file: Thing) -> Thing:
    """What the call has put into the file so far."""
    return Thing(flow.outside.written(_name(file)))


@effect
def write(flow: Flow, target: Thing, content: Thing, appends: Thing | None = None) -> None:
    """To files, or to a stream."""
    if target.name == STREAM:
        emit(target, content)
        return
    mode = WriteMode.APPEND if appends and is_set(appends) else WriteMode.OVERWRITE
    for name in _names(target):
        flow.outside.write(name, _text(content), mode)


@effect
def edit(flow: Flow, targets: Thing) -> None:
    for name in _names(targets):
        flow.outside.write(name, Value(UNKNOWN), WriteMode.EDIT)


@effect
def attached(flow: Flow, attachments: Thing) -> Thing:
    """The content of the files that a list of maps names by `path`."""
    paths = (path for item in attachments.items or () if (path := (item.fields or {}).get("path")))
    return Thing(mixed([read(flow, path) for path in paths]))


@pure
def emit(stream: Thing, content: Thing) -> Thing:
    """To a stream, or to a buffer that we did not see being made."""
    if stream.sink:
        stream.sink(_text(content))
    elif stream.items is not None:
        stream.add(content)
    elif stream.known:
        stream.value = join([stream.value, _text(content)])
    else:
        stream.taint(content)
    return stream


def _text(content: Thing, separator: str = "") -> Value:
    if not content.items:
        return EMPTY if content.absent else data(content)
    return join(
        [*(data(item) for item in content.items), *[content.value] * bool(content.value.sources)], separator
    )


@effect
def open_(flow: Flow, target: Thing, mode: Thing | None = None) -> Thing:
    if target.name == STREAM and not target.address.text:
        return target
    name, letters = _name(target), mode.text.partition(":")[0] if mode and mode.known else "r"
    if set(letters) & set("wxa") and len(letters) < 4:
        return flow.outside.open_for_writing(
            name, WriteMode.APPEND if "a" in letters else WriteMode.OVERWRITE
        )
    stream = Thing(flow.outside.read(name), STREAM, address=name)
    if "+" in letters:
        stream.sink = lambda content: flow.outside.write(name, content, WriteMode.EDIT)
    return stream


@effect
def perl_open(flow: Flow, mode: Thing, targets: Thing) -> Thing:
    """The mode may hold the target too, and may make it a command."""
    match = _PERL_MODE.fullmatch(mode.text.strip())
    sign, name, piped = match.groups("") if match else ("", "", "")
    words = [thing.value for thing in leaves([targets])] or [mode.value.with_text(name)]
    if "&" in sign:
        return Thing()
    if "|" in sign + piped:
        return flow.outside.start(words)
    return open_(flow, Thing(words[0]), Thing(Value("a" if ">>" in sign else "w" if ">" in sign else "r")))


@effect
def saved_to(flow: Flow, target: Thing, content: Thing, appends: Thing | None = None) -> Thing | None:
    """The content, unless there is a file to take it."""
    write(flow, target, content, appends)
    return content if target.absent else None


@effect
def saved_as(flow: Flow, target: Thing, content: Thing) -> Thing:
    write(flow, target, content)
    return target


@pure
def buffer(start: Thing) -> Thing:
    """A file in memory."""
    made = Thing(mixed([start]), STREAM)
    made.sink = lambda content: made.taint(Thing(content))
    return made


@pure
def stream(thing: Thing) -> Thing:
    return thing if thing.name == STREAM else Thing(data(thing), STREAM)


@step
def standard_input(flow: Flow) -> Thing:
    return Thing(flow.outside.stdin if flow.outside.stdin.text else Value(UNKNOWN), STREAM)


@step
def redirect_input(flow: Flow, source: Thing) -> None:
    flow.outside.stdin = source.value


@step
def standard_output(flow: Flow) -> Thing:
    return Thing(name=STREAM, sink=flow.outside.show)


@step
def given_input(flow: Flow) -> Thing:
    """The files that the arguments name, or else standard input."""
    names = flow.arguments[1:]
    return stream(read(flow, listing(map(Thing, names)))) if names else standard_input(flow)


@step
def show(flow: Flow, things: Thing, target: Thing | None = None) -> None:
    line = join([_text(things, " "), Value("\n")])
    if target and not target.absent:
        emit(target, Thing(line))
    else:
        flow.outside.show(line)


@effect
def delete(flow: Flow, targets: Thing, recursive: Thing | None = None) -> None:
    for name in _names(targets):
        flow.outside.delete(name, bool(recursive and is_set(recursive)))


@effect
def utility(flow: Flow, command: Thing, *operands: Thing) -> None:
    """Does what a shell command such as `cp -r` does to paths."""
    names = [flow.outside.path(name) for operand in operands for name in _names(operand)]
    if len(names) >= len(operands) and not all(map(is_blank, names)):
        flow.outside.spawn([*map(Value, command.text.split()), *names])


@pure
def octal(mode: Thing) -> Thing:
    digits = re.fullmatch(r"0o?([0-7]{3,4})", mode.text)
    return Thing(Value(digits[1] if digits else "u+x"))


@effect
def load_settings(flow: Flow, file: Thing) -> Thing:
    """Puts a file's settings into the environment."""
    return load_variables(flow, read(flow, file))


@step
def load_variables(flow: Flow, settings: Thing) -> Thing:
    flow.machine.scope.loaded |= flow.outside.export(data(settings)).sources
    return settings
