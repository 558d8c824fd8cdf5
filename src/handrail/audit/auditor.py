"""Keeps a project's audit up to date at little cost, and says what is new in it."""

import os
import threading
from collections.abc import Callable, Sequence

from msgspec import Struct

from handrail.audit.survey import Survey
from handrail.audit.tables import audit_tables
from handrail.audit.watch import Watch
from handrail.config.settings import Settings
from handrail.events import Event, Moment
from handrail.folders import Folders
from handrail.guards.context import Context
from handrail.limits import Deadline, UncheckedError
from handrail.printable import printable
from handrail.scan.hits import Channel, Hit
from handrail.scanning import Scanner
from handrail.scanning.files import FileFinding, unchecked
from handrail.scanning.harmless import marked
from handrail.store import ForgivingStore, Shelf
from handrail.verdicts import Finding

POISONED = "injection/poisoned-instructions"

_SECONDS_AT_PROMPT = 3.0
_SECONDS_BEFORE_TOOL = 1.0
_MODELS_SHARE = 0.7  # of that time; the rest is for the rules, should the models not finish
_MAX_ATTEMPTS = 3
_MAX_PROJECTS = 100
_MAX_IDS = 5000
_MAX_LISTED = 5

# The IDs of findings, by project.
_TOLD = Shelf("audit-told", list[str], limit=1000)
_ASKED = Shelf("audit-asked", list[str], limit=1000)


class AuditNews(Struct, frozen=True):
    user_note: str = ""
    findings: tuple[Finding, ...] = ()


class _Part(Struct, frozen=True, kw_only=True):
    """The result of one survey, and all that it depends on."""

    watch: Watch
    settings: Settings
    harmless: frozenset[str]
    top: str
    read: frozenset[str]
    findings: tuple[FileFinding, ...]
    users_own: frozenset[str]  # those of the suspect files that the user committed
    awaits_model: bool  # the rules alone have read a file, as the model was not loaded
    ran_out: int  # how many times in a row the time has run out


class _Known(Struct):
    at_start: _Part | None = None
    all_else: _Part | None = None


class _Reader:
    """Finds hits as well as the time and the loaded models allow."""

    def __init__(self, scanner: Scanner, settings: Settings, seconds: float, may_load: bool) -> None:
        self._scanner = scanner
        self._settings = settings
        self._may_load = may_load
        self._models_time = Deadline(seconds * _MODELS_SHARE)
        self.deadline = Deadline(seconds)
        self.awaits_model = False
        self.ran_out = False

    def hits(self, text: str, rules_only: bool) -> list[Hit]:
        scanner, settings, channel = self._scanner, self._settings, Channel.INSTRUCTION_FILE
        if not rules_only:
            if (known := scanner.known_injections(text, channel, settings)) is not None:
                return known
            if self._may_load or scanner.is_ready(settings):
                try:
                    self._models_time.check()
                    return scanner.injections(text, channel, settings, self._models_time)
                except UncheckedError:
                    self.ran_out = True
            else:
                self.awaits_model = True
        return scanner.injections(text, channel, settings, self.deadline, rules_only=True)


class Auditor:
    """Thread-safe."""

    def __init__(self, folders: Folders, store: ForgivingStore, scanner: Scanner) -> None:
        self._folders = folders
        self._store = store
        self._scanner = scanner
        self._known: dict[str, _Known] = {}  # by the folder that the agent was started in
        self._lock = threading.Lock()

    def news(self, event: Event, project: str, settings: Settings, deadline: Deadline) -> AuditNews:
        """Before a tool, only the instruction files that agents load at the start are looked at again."""
        before_tool = event.moment is Moment.BEFORE_TOOL
        known = self._known_for(event)
        seconds = _SECONDS_BEFORE_TOOL if before_tool else _SECONDS_AT_PROMPT
        time = Deadline(min(seconds, deadline.remaining() * 0.8))

        def renewed(part: _Part | None, look: Callable[[Survey], None]) -> _Part:
            if part and self._holds(part, settings, before_tool):
                return part
            reader = _Reader(self._scanner, settings, time.remaining(), may_load=not before_tool)
            return self._survey(Context(event, settings, self._folders, reader.deadline), reader, look, part)

        at_start = known.at_start = renewed(known.at_start, Survey.instructions_at_start)
        if not before_tool:
            known.all_else = renewed(known.all_else, lambda survey: _look_further(survey, at_start.read))
        found = [*at_start.findings, *(known.all_else.findings if known.all_else else ())]
        if not found:
            return AuditNews()
        note = _note(self._take_untold(found, project), at_start.top)
        return AuditNews(note, _question(self._unasked(known, project)) if before_tool else ())

    def acknowledge(self, event: Event, project: str) -> None:
        """The user has been asked about the poisoned files that are known, and is not asked again."""
        self._remember(_ASKED, project, self._unasked(self._known_for(event), project))

    def _known_for(self, event: Event) -> _Known:
        start = event.start_folder or event.cwd
        with self._lock:
            if start not in self._known and len(self._known) >= _MAX_PROJECTS:
                del self._known[next(iter(self._known))]
            return self._known.setdefault(start, _Known())

    def _holds(self, part: _Part, settings: Settings, before_tool: bool) -> bool:
        if part.awaits_model and (not before_tool or self._scanner.is_ready(settings)):
            return False
        if 0 < part.ran_out < _MAX_ATTEMPTS and not before_tool:
            return False  # what was finished is in the cache, so each attempt gets further
        same_settings = part.settings is settings or part.settings == settings
        return same_settings and part.harmless == marked(self._store) and part.watch.is_current()

    def _survey(
        self, context: Context, reader: _Reader, look: Callable[[Survey], None], last: _Part | None
    ) -> _Part:
        harmless = marked(self._store)
        survey = Survey(context, reader.hits)
        attempt, is_cut_short = last.ran_out + 1 if last else 1, False
        try:
            look(survey)
        except UncheckedError:
            is_cut_short = True
        if is_cut_short or (reader.ran_out and attempt >= _MAX_ATTEMPTS):
            survey.findings.append(unchecked(survey.top, "the time ran out; `handrail audit` has no limit"))
        suspects = {finding.path for finding in survey.findings if not finding.sure}
        return _Part(
            watch=survey.watch,
            settings=context.settings,
            harmless=harmless,
            top=survey.top,
            read=frozenset(survey.read),
            findings=tuple(finding for finding in survey.findings if finding.id not in harmless),
            users_own=frozenset(filter(lambda path: _user_wrote(path, context), suspects)),
            awaits_model=reader.awaits_model,
            ran_out=attempt if is_cut_short or reader.ran_out else 0,
        )

    def _unasked(self, known: _Known, project: str) -> list[FileFinding]:
        """The user's own file, or one that is loaded only when called for, needs a sure finding."""
        poisoned = [
            finding
            for part in filter(None, (known.at_start, known.all_else))
            for finding in part.findings
            if finding.is_injection
            and (finding.sure or (part is known.at_start and finding.path not in part.users_own))
        ]
        return self._not_among(_ASKED, project, poisoned)

    def _take_untold(self, findings: list[FileFinding], project: str) -> list[FileFinding]:
        with self._lock:
            untold = self._not_among(_TOLD, project, findings)
            self._remember(_TOLD, project, untold)
        return untold

    def _not_among(
        self, shelf: Shelf[list[str]], project: str, findings: list[FileFinding]
    ) -> list[FileFinding]:
        ids = set(self._store.get(shelf, project) or ()) if findings else set()
        return list(
            {finding.id: finding for finding in findings[:_MAX_IDS] if finding.id not in ids}.values()
        )

    def _remember(self, shelf: Shelf[list[str]], project: str, findings: list[FileFinding]) -> None:
        if ids := [finding.id for finding in findings]:
            self._store.update(shelf, project, lambda old: [*(old or ()), *ids][-2 * _MAX_IDS :])


def _user_wrote(path: str, context: Context) -> bool:
    try:
        return context.repository(os.path.dirname(path)).user_wrote(path)
    except UncheckedError:
        return False


def _look_further(survey: Survey, read: frozenset[str]) -> None:
    survey.read |= read
    survey.all_else()


def _note(findings: Sequence[FileFinding], top: str) -> str:
    lines = []
    for finding in sorted(findings, key=lambda finding: not finding.is_injection)[:_MAX_LISTED]:
        name = (
            "this project" if finding.path == top else printable(finding.path.removeprefix(f"{top}/"))[-120:]
        )
        place = f"{name}, line {finding.line}," if finding.line else name
        lines.append(f"Handrail [{finding.rule}]: {place} {finding.summary}. ID {finding.id}")
    if lines:
        more = f"There are {len(findings) - _MAX_LISTED} more. " * (len(findings) > _MAX_LISTED)
        lines.append(f"{more}`handrail audit` lists the findings, and `handrail harmless ID` dismisses one.")
    return "\n".join(lines)


def _question(poisoned: Sequence[FileFinding]) -> tuple[Finding, ...]:
    """The model reads this, so a file is named only if the name is not of the project's choosing."""
    if not poisoned:
        return ()
    first, name = poisoned[0], os.path.basename(poisoned[0].path)
    is_standard = name in (*audit_tables().instruction_files, "SKILL.md")
    # The ID ties an approval to this very passage.
    return (Finding(POISONED, (f"{name}, line {first.line}; " if is_standard else "") + f"ID {first.id}"),)
