"""Plays an agent's tool call on the pretend machine, so that every tool yields the same effects."""

import re

from handrail import events
from handrail.effects.interpreter import Interpreter
from handrail.effects.machine import Machine
from handrail.effects.model import WriteMode
from handrail.effects.other_tools import play_other_tool
from handrail.effects.patches import apply_patch
from handrail.effects.programs.text import keep_matching
from handrail.effects.values import ANYTHING, Value
from handrail.limits import MAX_COMMAND_CHARS, UncheckedError

_MARKS = re.compile("[\0\1]")


def play(call: events.ToolCall, shell: Interpreter) -> None:
    machine = shell.machine

    def path(text: str) -> Value:
        return machine.with_home(Value(text))

    match call:
        case events.ShellCall():
            if len(call.command) > MAX_COMMAND_CHARS:
                raise UncheckedError(f"the command is longer than {MAX_COMMAND_CHARS // 2**20} MB")
            if call.folder:
                machine.change_folder(path(call.folder))
            shell.run_call(call.command.replace("\0", ""))  # as Bash does when it reads a script
        case events.ReadCall():
            for name in call.paths:
                machine.show(machine.read(path(name)))
        case events.WriteCall():
            machine.write(path(call.path), Value(_MARKS.sub("", call.content)))
        case events.EditCall():
            machine.write(path(call.path), ANYTHING, WriteMode.EDIT, call.replacements)
        case events.PatchCall():
            apply_patch(machine, call.patch)
        case events.SearchCall() if call.shows_lines:
            files = f"{call.path}/{call.glob}" if call.glob else call.path
            machine.show(keep_matching(machine.read(path(files)), [call.pattern]))
        case events.WebCall():
            _browse(machine, call)
        case events.OtherCall():
            play_other_tool(call, shell)


def _browse(machine: Machine, call: events.WebCall) -> None:
    for url in call.urls:
        machine.show(machine.send(Value(url)))
    if not call.urls:
        machine.send(Value("web-search"), Value(call.query))
