"""Handrail's own tools. None changes a verdict, and none answers with text that it was not given."""

import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any

from handrail import __version__
from handrail.audit.survey import survey_whole
from handrail.config.settings import Settings
from handrail.content.placeholders import PERSONAL_KINDS, PLACEHOLDER, Keyring, merged
from handrail.engine import Engine
from handrail.events import Event, Moment, ShellCall
from handrail.folders import Folders
from handrail.installation.servers import NAME, TOOLS
from handrail.limits import MAX_PAYLOAD_BYTES, SECONDS_AFTER_TOOL, STACK_BYTES, Deadline, UncheckedError
from handrail.mcp.pins import waiting
from handrail.policy.records import TOKENS
from handrail.policy.taints import tainted_sessions
from handrail.projects import project_root
from handrail.scan.hits import Channel
from handrail.scan.personal import find_personal_data
from handrail.scan.secrets import find_secrets
from handrail.scanning import Scanner
from handrail.scanning.files import Document, FileFinding
from handrail.scanning.harmless import marked
from handrail.scanning.own_secrets import with_own_patterns
from handrail.store import ForgivingStore, Store, StoreError

Report = dict[str, Any]

_MAX_LISTED = 200
# A project chooses its files' names, and could write a sentence or a secret in one.
_PLAIN_PATH = re.compile(r"(?:[\w.@-]{1,32}/){0,8}[\w.@-]{1,32}", re.ASCII)


class OwnTools:
    """The docstrings are the descriptions that a model reads."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._engine = Engine(folders)
        self._store = ForgivingStore(Store(folders.state))
        self._scanner = Scanner(folders, self._store)
        self._keyring = Keyring(folders.state)

    def scan_text(self, text: str, is_instruction_file: bool = False) -> Report:
        """Finds planted instructions, secrets and personal data in a text, and gives their lines and kinds.

        is_instruction_file is for a text that is meant to instruct an agent, such as an AGENTS.md.
        """
        deadline, settings, document = _deadline_for(text), self._settings(os.getcwd()), Document("", text)
        channel = Channel.INSTRUCTION_FILE if is_instruction_file else Channel.TOOL_OUTPUT
        hits = self._scanner.injections(text, channel, settings, deadline)
        findings = [*document.injections(hits, settings), *document.secrets(deadline, settings)]
        personal = Counter(span.kind for span in find_personal_data(text, deadline))
        return _listed(findings) | {"personal_data": dict(personal)}

    def check_command(self, command: str, folder: str = ".") -> Report:
        """Says whether Handrail would stay silent about a shell command, ask or deny it. Nothing is run.

        folder is where the command would run.
        """
        event = _event(Moment.BEFORE_TOOL, _existing(folder), ShellCall(command))
        verdict = self._engine.preview(event)
        rules = list(dict.fromkeys(finding.rule for finding in verdict.findings))
        return {"decision": verdict.decision.value, "rules": rules, "message": verdict.reason}

    def tokenize(self, text: str) -> Report:
        """Returns the text with stable tokens in place of its personal data and secrets."""
        deadline = _deadline_for(text)
        # Tokens that are there already stay as they are.
        blanked = PLACEHOLDER.sub(lambda token: " " * len(token[0]), text)
        secrets = with_own_patterns(
            blanked, find_secrets(blanked, deadline), self._settings(os.getcwd()).secrets
        )
        spans = merged([*secrets, *find_personal_data(blanked, deadline)])
        values = (text[span.start : span.end] for span in spans if span.kind in PERSONAL_KINDS)
        if kept := {self._keyring.id_of(value, is_personal=True): value for value in values}:
            self._store.put_many(TOKENS, kept)  # for `handrail reveal`
        return {
            "text": self._keyring.cover(text, spans),
            "replaced": dict(Counter(span.kind for span in spans)),
        }

    def list_findings(self, folder: str = ".") -> Report:
        """Lists what is wrong in a project's instruction files, hooks, servers and agent settings.

        It also counts the project's tainted sessions, and the tools that a proxy has hidden.
        """
        folder, harmless = _existing(folder), marked(self._store)
        survey = survey_whole(folder, self._folders, self._settings(folder), self._scanner)
        return _listed({found for found in survey.findings if found.id not in harmless}, survey.top) | {
            "tainted_sessions": len(tainted_sessions(self._store.strict, project_root(folder))),
            "hidden_tools": len(waiting(self._store.strict)),
        }

    def _settings(self, folder: str) -> Settings:
        return self._engine.explain(_event(Moment.OTHER, folder))[1].config.settings


def _event(moment: Moment, folder: str, call: ShellCall | None = None) -> Event:
    return Event(moment=moment, cwd=folder, environment=dict(os.environ), call=call)


def _existing(folder: str) -> str:
    path = os.path.expanduser(folder)
    if not os.path.isdir(path):
        raise UncheckedError("the folder does not exist")
    return os.path.realpath(path)


def _deadline_for(text: str) -> Deadline:
    if len(text) > MAX_PAYLOAD_BYTES:
        raise UncheckedError(f"the text is larger than {MAX_PAYLOAD_BYTES // 2**20} MB")
    return Deadline(SECONDS_AFTER_TOOL)


def _listed(findings: Iterable[FileFinding], top: str = "") -> Report:
    def row(finding: FileFinding) -> Report:
        path = os.path.relpath(finding.path, top) if top else ""
        place = {"path": path if _PLAIN_PATH.fullmatch(path) else "(not shown)"} if top else {}
        lines = {"line": finding.line, "end_line": finding.end_line}
        return place | lines | {"rule": finding.rule, "sure": finding.sure, "message": finding.summary}

    ordered = sorted(findings, key=lambda finding: (finding.path, finding.line, finding.rule))
    return {"total": len(ordered), "findings": list(map(row, ordered[:_MAX_LISTED]))}


def serve(home: str) -> None:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    def with_plain_errors(tool: Callable[..., Report]) -> Callable[..., Report]:
        @wraps(tool)
        def run(**arguments: Any) -> Report:
            try:
                return tool(**arguments)
            except (UncheckedError, StoreError) as error:
                raise ToolError(f"Handrail could not check this: {error}") from None

        return run

    threading.stack_size(STACK_BYTES)
    tools = OwnTools(Folders.for_hook(Path(home)))
    server = MCPServer(NAME, version=__version__, log_level="WARNING")
    hints = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)
    for name in TOOLS:
        server.tool(name, annotations=hints)(with_plain_errors(getattr(tools, name)))
    server.run()
