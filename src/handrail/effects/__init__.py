"""Works out what a tool call would do, without doing any of it."""

import sys
from collections.abc import Mapping

from handrail.effects.interpreter import Interpreter
from handrail.effects.machine import Machine
from handrail.effects.model import Effect
from handrail.effects.scope import Scope
from handrail.effects.tools import play
from handrail.events import Event
from handrail.limits import MAX_NESTING, Deadline, UncheckedError

_FRAMES_PER_LEVEL = 40


def analyse(event: Event, deadline: Deadline, staged: Mapping[str, str]) -> list[Effect]:
    """`staged` holds the files that earlier calls filled with secrets, with their labels."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_NESTING * _FRAMES_PER_LEVEL))
    scope = Scope(cwd=event.cwd, environment=event.environment, cwd_is_certain=event.cwd_is_certain)
    machine = Machine(scope, deadline, staged)
    try:
        if event.call:
            play(event.call, Interpreter(machine))
    except RecursionError:
        raise UncheckedError(f"commands nest more than {MAX_NESTING} deep") from None
    return machine.effects
