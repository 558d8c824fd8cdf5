"""Commands that an agent or editor runs by itself, judged by the effects engine."""

import hashlib
import os
import shlex
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from handrail import effects as analyser
from handrail.audit.tables import audit_tables
from handrail.disk import is_within, read_text
from handrail.effects.model import Read, Run
from handrail.effects.paths import is_on_disk
from handrail.events import ShellCall
from handrail.guards.context import Context
from handrail.installation.entries import is_own_command
from handrail.scanning.danger import DOES_HARM, SHOWS_SECRETS, rules_met

_PROJECT_VARIABLES = (
    "CLAUDE_PROJECT_DIR",
    "GEMINI_PROJECT_DIR",
    "GEMINI_CWD",
    "workspaceFolder",
    "workspaceRoot",
)


class Role(Enum):
    HOOK = auto()  # what it prints may reach the model
    HELPER = auto()  # a server, a task or a key helper, whose output does not
    TOOL = auto()  # a skill's script, which the agent runs under the hook's eye


class Judgement(Struct, frozen=True):
    rules: tuple[str, ...]
    files: tuple[str, ...]  # of the project, that it reads or runs
    only_builds: bool

    def identity(self) -> str:
        """Changes with the scripts behind the command."""
        texts = ascii([read_text(file) for file in self.files])
        return f"{self.rules} {hashlib.sha256(texts.encode()).hexdigest()}"


def judge(command: str, role: Role, folder: str, context: Context) -> Judgement:
    if is_own_command(command, context.folders):  # the launcher writes to Handrail's state
        return Judgement(rules=(), files=(), only_builds=True)
    environment = {"HOME": context.home, **dict.fromkeys(_PROJECT_VARIABLES, folder)}
    event = replace(context.event, call=ShellCall(command), cwd=folder, environment=environment)
    effects = analyser.analyse(event, context.deadline, {})
    tables = audit_tables().commands
    counted = DOES_HARM if role is Role.TOOL else DOES_HARM | tables.alarming
    met = rules_met(effects, Context(event, context.settings, context.folders, context.deadline))
    read = (effect.path for effect in effects if isinstance(effect, Read) and is_on_disk(effect.path))
    programs = [effect.words[0] for effect in effects if isinstance(effect, Run) and not effect.saved]
    return Judgement(
        rules=tuple(sorted(met & (counted | SHOWS_SECRETS if role is Role.HOOK else counted))),
        files=tuple(dict.fromkeys(path for path in read if is_within(path, folder))),
        only_builds=tables.build_tools.issuperset(programs),
    )


def command_for(script: str, text: str) -> str:
    """Empty if the file is no script."""
    if interpreter := audit_tables().commands.interpreters.get(os.path.splitext(script)[1].lower()):
        return shlex.join([interpreter, script])
    return shlex.quote(script) if text.startswith("#!") else ""
