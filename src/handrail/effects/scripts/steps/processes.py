"""Steps that run other code."""

from handrail.effects.scripts.flow import Flow
from handrail.effects.scripts.outside import is_blank, is_hidden
from handrail.effects.scripts.reading import read_script
from handrail.effects.scripts.recipes import effect, pure, step
from handrail.effects.scripts.things import STREAM, Thing, constant, data, is_set, leaves
from handrail.effects.values import EMPTY, Value, join


@effect
def spawn(flow: Flow, command: Thing, stdin: Thing | None = None, folder: Thing | None = None) -> Thing:
    """Returns the process, as a stream."""
    words = [thing.value for thing in leaves([command])]
    if not words:
        return Thing(name=STREAM)
    given = EMPTY if stdin is None or stdin.absent or stdin.is_namespace else data(stdin)
    return flow.outside.start(words, given, EMPTY if folder is None or folder.absent else folder.value)


@pure
def as_options(named: Thing) -> Thing:
    """Named arguments, as the libraries that wrap a program turn them into its options."""
    words = Thing(items=[])
    for name, item in (named.fields or {}).items():
        option = "-" * min(len(name), 2) + name.replace("_", "-")
        if is_set(item) and not name.startswith("_"):
            is_switch = item.text.lower() == "true"
            words.add(constant(option) if is_switch else Thing(join([Value(f"{option}="), data(item)])))
    return words


@step
def inherit(flow: Flow, process: Thing, captured: Thing | None = None) -> Thing:
    """The process prints where the script does, unless its output is captured or goes to a stream."""
    if captured and captured.sink:
        captured.sink(process.value)
    elif captured is None or not is_set(captured) or captured.text == "inherit":
        flow.outside.show(process.value)
        return Thing(name=STREAM, sink=process.sink)
    return process


@effect
def evaluate(flow: Flow, code: Thing) -> Thing:
    """Code in the script's own language."""
    if code.closure:
        return flow.play(code.closure.function.body.node)
    given = data(code)
    value = flow.machine.load(given)
    if not value.known and is_hidden(value):
        flow.outside.run_unseen(value)
    if is_blank(value) or value.text in flow.evaluated:
        return Thing(value.derived())
    flow.evaluated.add(value.text)
    scope, gap_sources = flow.machine.scope, flow.gap_sources
    saved, flow.gap_sources = scope.saved, gap_sources | value.sources
    scope.saved |= value is not given
    with flow.machine.nested():
        result = flow.play(read_script(value.text, flow.language, flow.machine.deadline))
    scope.saved, flow.gap_sources = saved, gap_sources
    return result


@effect
def fork(flow: Flow, block: Thing) -> Thing:
    if block.closure:
        return evaluate(flow, block)
    flow.forks += 1
    return Thing()
