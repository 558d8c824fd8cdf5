"""One script, from its text to its output."""

from weakref import WeakKeyDictionary

from handrail.effects.machine import Machine, Runner
from handrail.effects.scripts import steps  # noqa: F401 - registers them
from handrail.effects.scripts.flow import Flow
from handrail.effects.scripts.glance import may_have_effects
from handrail.effects.scripts.outside import Outside
from handrail.effects.scripts.reading import read_script
from handrail.effects.scripts.tables import language_named
from handrail.effects.values import ANYTHING, EMPTY, Value, join
from handrail.limits import UncheckedError

_SHORT_SCRIPT = 200  # played even if it only prints, since its output may be run
# Scripts under way, with their arguments. One that starts itself again is not followed without end.
_running: WeakKeyDictionary[Machine, list[tuple[str, list[str]]]] = WeakKeyDictionary()


def play_script(name: str, code: Value, runner: Runner, arguments: list[Value], stdin: Value) -> Value:
    if name == "awk":
        if not may_have_effects(name, code.text):
            return EMPTY
        output = _play(Flow(language_named(name), Outside(runner, stdin), arguments), code)
        return Value(output.text, output.sources - stdin.sources)
    flow = Flow(language_named(name), Outside(runner, stdin), arguments)
    given = join([stdin, *arguments])
    is_handed_data = bool(given.sources or (code.sources and not code.known))
    if len(code.text) <= _SHORT_SCRIPT or is_handed_data or may_have_effects(name, code.text):
        return _play(flow, code)
    return _play(flow, code) if flow.calls.neighbours.are_named_in(code.text) else given.derived()


def _play(flow: Flow, code: Value) -> Value:
    machine = flow.machine
    running, this_run = (
        _running.setdefault(machine, []),
        (code.text, [given.text for given in flow.arguments]),
    )
    if this_run in running or sum(text == code.text for text, _ in running) > 1:
        return ANYTHING
    flow.gap_sources = frozenset() if code.known else code.sources
    running.append(this_run)
    try:
        with machine.subprocess():
            flow.play_script(read_script(code.text, flow.language, machine.deadline))
            return flow.outside.finish()
    except RecursionError:
        raise UncheckedError("a script nests too deeply") from None
    finally:
        running.pop()
