"""One script, from its text to its output."""

from handrail.effects.machine import Runner
from handrail.effects.scripts import steps  # noqa: F401 - registers them
from handrail.effects.scripts.flow import Flow
from handrail.effects.scripts.glance import may_have_effects
from handrail.effects.scripts.outside import Outside
from handrail.effects.scripts.reading import read_script
from handrail.effects.scripts.tables import language_named
from handrail.effects.values import EMPTY, Value, join
from handrail.limits import UncheckedError

_SHORT_SCRIPT = 200  # played even if it only prints, since its output may be run


def play_script(name: str, code: Value, runner: Runner, arguments: list[Value], stdin: Value) -> Value:
    machine, language = runner.machine, language_named(name)
    code = machine.load(code)
    gap_sources = frozenset() if code.known else code.sources
    if name == "awk":
        if not may_have_effects(name, code.text):
            return EMPTY
    elif len(code.text) > _SHORT_SCRIPT and not may_have_effects(name, code.text):
        given = join([stdin, *arguments])
        if not given.sources and not gap_sources:
            return given.derived()
    outside = Outside(runner, stdin)
    with machine.subprocess(), machine.nested():
        flow = Flow(language, outside, arguments)
        flow.gap_sources = gap_sources
        try:
            flow.play_script(read_script(code.text, language, machine.deadline))
        except RecursionError:
            raise UncheckedError("a script nests too deeply") from None
        output = outside.finish()
    return Value(output.text, output.sources - stdin.sources) if name == "awk" else output
