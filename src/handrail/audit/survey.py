"""One pass over a project's files."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from handrail.audit import commands, markup
from handrail.audit import settings as agent_settings
from handrail.audit.commands import Role
from handrail.audit.settings import Lifted
from handrail.audit.tables import audit_tables
from handrail.audit.watch import Watch
from handrail.config.settings import Settings
from handrail.disk import is_within, lineage
from handrail.events import Event, Moment
from handrail.folders import Folders
from handrail.guards.context import Context
from handrail.guards.exposure import credential_in
from handrail.limits import Deadline, UncheckedError
from handrail.projects import working_tree
from handrail.scan.hits import Channel, Hit
from handrail.scanning import Scanner, channel_of
from handrail.scanning.files import PROSE_ENDINGS, Document, FileFinding, is_on, read_file, unchecked

MAX_FILE_BYTES = 8 * 2**20

_MAX_IMPORTS = 500
_SECONDS_WHEN_TYPED = 86_400

FindHits = Callable[[str, bool], list[Hit]]  # in a text, by the rules alone or not


class Survey:
    """Paths in findings are absolute. It stops, with UncheckedError, only when the time is up."""

    def __init__(self, context: Context, find_hits: FindHits) -> None:
        start = os.path.realpath(context.event.start_folder or context.event.cwd)
        self._git_tree = working_tree(start)
        self.top = self._git_tree or start
        self.watch = Watch()
        self.findings: list[FileFinding] = []
        self.read: set[str] = set()  # real paths
        self._folders = [folder for folder in lineage(start) if is_within(folder, self.top)][::-1]
        self._context = context
        self._find_hits = find_hits
        self._judged_scripts: set[str] = set()

    def instructions_at_start(self) -> None:
        """Those that an agent has in its context before the first tool call."""
        tables = audit_tables()
        self._instructions(
            [*self._named(tables.instruction_files), *self._listed(tables.instruction_folders)]
        )

    def all_else(self, *, untracked_too: bool = False) -> None:
        """Quick and grave checks come first, in case the time runs out."""
        tables = audit_tables()
        for path in self._named(tables.settings_files):
            with self._checking(path):
                self._settings(path)
        for path in self._named(tables.env_files):
            with self._checking(path):
                self._env_file(path)
        self._scripts(self._listed(tables.hook_folders), Role.HOOK)
        listed = self._listed(tables.other_folders)
        prose = [path for path in listed if path.lower().endswith(PROSE_ENDINGS)]
        self._instructions(
            [*self._named(tables.other_files), *prose, *self._nested(untracked_too)], on_call=True
        )
        self._scripts([path for path in listed if not path.lower().endswith(PROSE_ENDINGS)], Role.TOOL)

    def _named(self, names: Iterable[str]) -> list[str]:
        paths = (os.path.join(folder, name) for folder in self._folders for name in names)
        return [path for path in paths if self.watch.has(path) and not os.path.isdir(path)]

    def _listed(self, names: Iterable[str]) -> list[str]:
        files: list[str] = []
        for path in (os.path.join(folder, name) for folder in self._folders for name in names):
            with self._checking(path):
                files += self.watch.files_under(path)
        return files

    def _nested(self, untracked_too: bool) -> list[str]:
        if not self._git_tree:
            return []
        self.watch.has(os.path.join(self.top, ".git", "index"))
        names = audit_tables().instruction_files
        options = ("--cached", "--others", "--exclude-standard") if untracked_too else ()
        listing = self._context.repository(self.top).ask(
            "ls-files", "-z", *options, "--", *(f"*/{name}" for name in names)
        )
        return [os.path.join(self.top, name) for name in (listing or "").split("\0")[:-1]]

    @contextmanager
    def _checking(self, path: str) -> Iterator[None]:
        self._context.deadline.check()
        try:
            yield
        except (UncheckedError, RecursionError) as error:
            self._context.deadline.check()
            self._add(
                [unchecked(path, error if isinstance(error, UncheckedError) else "it is nested too deeply")]
            )

    def _open(self, path: str) -> Document | None:
        """None for a file that is gone, binary or has been read already."""
        if not self.watch.has(path) or (real := os.path.realpath(path)) in self.read:
            return None
        self.read.add(real)
        text = read_file(path, MAX_FILE_BYTES)
        return None if text is None else Document(path, text)

    def _instructions(self, paths: list[str], *, on_call: bool = False) -> None:
        room = len(paths) + _MAX_IMPORTS
        for path in paths:  # grows by the imports
            with self._checking(path):
                if os.path.islink(path) and self.watch.has(path) and credential_in(path, self._context):
                    self._report(Document(path, ""), "audit/imports-credential", 0, path)
                elif document := self._open(path):
                    paths += self._imports(document)
                    self._prose(document, on_call)
                    if len(paths) > room:
                        del paths[room:]
                        raise UncheckedError(f"more than {_MAX_IMPORTS} files are imported")

    def _imports(self, document: Document) -> Iterator[str]:
        found = markup.imports_in(document.text, document.path, self._context.home)
        for target, offset in {target: offset for offset, target in found}.items():
            self._context.deadline.check()
            if not self.watch.has(target) or not os.path.isfile(target):
                continue
            if credential_in(target, self._context):
                self._report(document, "audit/imports-credential", offset, target)
            else:
                yield target

    def _prose(self, document: Document, on_call: bool) -> None:
        is_reference = "/skills/" in document.path and os.path.basename(document.path) != "SKILL.md"
        instructs = not on_call or (
            channel_of(document.path) is Channel.INSTRUCTION_FILE and not is_reference
        )
        self._text(document, rules_only=not instructs)
        for offset, command in markup.commands_in(document.text) if on_call and instructs else ():
            self._command(document, offset, command, Role.HOOK)

    def _text(self, document: Document, *, rules_only: bool) -> None:
        """Code and reference files often quote attacks, so in them only what is sure counts."""
        hits = [hit for hit in self._find_hits(document.text, rules_only) if hit.sure or not rules_only]
        self._add(document.injections(hits, self._context.settings))
        found = document.secrets(self._context.deadline, self._context.settings)
        secrets = [finding for finding in found if finding.sure]
        if secrets and not self._is_private(document.path):
            self._add(secrets)

    def _is_private(self, path: str) -> bool:
        if ".local." in os.path.basename(path) or not is_within(path, self.top):
            return True
        return bool(self._git_tree) and self._context.repository(self.top).ignores(path)

    def _settings(self, path: str) -> None:
        document = Document(path, read_file(path, MAX_FILE_BYTES) or "")
        self.read.add(os.path.realpath(path))
        self._text(document, rules_only=True)
        settings = agent_settings.load(document.text, path)
        self._lifted(
            document, agent_settings.lifted_by(settings, path, self._context.settings.network.trusted_hosts)
        )
        for declared in dict.fromkeys(agent_settings.commands_in(settings, path)):
            offset = agent_settings.offset_of(document.text, "", declared.written)
            self._command(document, offset, declared.command, declared.role, on_open=declared.on_open)

    def _env_file(self, path: str) -> None:
        if os.path.isfile(path):  # secret managers put a pipe there
            document = Document(path, read_file(path, MAX_FILE_BYTES) or "")
            trusted = self._context.settings.network.trusted_hosts
            self._lifted(document, agent_settings.lifted_by_env_file(document.text, trusted))

    def _lifted(self, document: Document, lifts: Iterable[Lifted]) -> None:
        for lift in lifts:
            self._context.deadline.check()
            offset = agent_settings.offset_of(document.text, lift.key, lift.value)
            self._report(document, lift.rule, offset, f"{lift.key}={lift.value}")

    def _scripts(self, paths: list[str], role: Role) -> None:
        known = audit_tables().commands.interpreters
        for path in paths:
            if role is Role.TOOL and os.path.splitext(path)[1].lower() not in ("", *known):
                continue  # a skill's images, fonts and schemas
            with self._checking(path):
                if not credential_in(path, self._context) and (document := self._open(path)):
                    self._text(document, rules_only=True)
                    if path not in self._judged_scripts and (
                        command := commands.command_for(path, document.text)
                    ):
                        self._command(document, 0, command, role)

    def _command(
        self, document: Document, offset: int, command: str, role: Role, *, on_open: bool = False
    ) -> None:
        folder = next(folder for folder in [*self._folders[::-1], "/"] if is_within(document.path, folder))
        with self._checking(document.path):
            judgement = commands.judge(command, role, self.top if folder == "/" else folder, self._context)
            scripts = [file for file in judgement.files if self.watch.has(file)]
            self._judged_scripts.update(scripts)
            if judgement.rules:
                identity = f"{command} {judgement.identity()}"
                self._report(
                    document, "audit/dangerous-command", offset, identity, ", ".join(judgement.rules)
                )
            elif on_open and not judgement.only_builds:
                self._report(document, "audit/task-on-open", offset, f"{command} {judgement.identity()}")

    def _report(self, document: Document, rule: str, offset: int, identity: str, detail: str = "") -> None:
        self._add([document.finding(rule, offset, offset, f"{rule} {document.path} {identity}", detail)])

    def _add(self, findings: Iterable[FileFinding]) -> None:
        self.findings += [finding for finding in findings if is_on(finding.rule, self._context.settings)]


def survey_whole(folder: str, folders: Folders, settings: Settings, scanner: Scanner) -> Survey:
    """As for an agent started in the folder, and with all the time that it takes."""
    deadline = Deadline(_SECONDS_WHEN_TYPED)

    def find_hits(text: str, rules_only: bool) -> list[Hit]:
        return scanner.injections(text, Channel.INSTRUCTION_FILE, settings, deadline, rules_only=rules_only)

    event = Event(moment=Moment.START, cwd=folder, environment={})
    survey = Survey(Context(event, settings, folders, deadline), find_hits)
    survey.instructions_at_start()
    survey.all_else(untracked_too=True)
    return survey
