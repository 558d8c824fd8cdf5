"""Config lines that would quiet frequent questions. Each is tried on the calls before it is offered."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from handrail import guards
from handrail.config.decisions import decision_for
from handrail.config.layers import overlay
from handrail.config.reading import Values
from handrail.config.settings import Settings
from handrail.effects.model import ChangeAccess, Delete, Effect, Operation, Read, Run, RunUnseen, Write
from handrail.folders import Folders
from handrail.guards.context import Context
from handrail.guards.places import Zone
from handrail.limits import UncheckedError
from handrail.policy.excerpts import discreet
from handrail.policy.files import ConfigFile, ConfigFiles
from handrail.policy.sources import Sources
from handrail.replay.memory import PassingStore
from handrail.replay.playing import Played
from handrail.rules.catalog import catalog
from handrail.rules.programs import programs
from handrail.store import Store
from handrail.verdicts import Decision

_MAX_RULES = 5
_MAX_ENTRIES = 3  # for one rule, before the rule itself is switched off instead
_SHARE = 0.75  # of a rule's questions, which such entries must quiet
_FREQUENT = 2
# These are answered at their cause, or are Handrail's own protection.
_NEVER_QUIETED = ("check/", "self/", "injection/", "custom/")
_PLAIN = re.compile(r"[\w ./@+~-]+")


class Line(NamedTuple):
    table: str
    key: str
    entry: str = ""  # of a list; without one, `key` is a rule that turns silent


class Suggestion(Struct, frozen=True):
    rule: str
    questions: int
    quieted: int
    config: str


class _AmendedFiles(ConfigFiles):
    """The user's config as it would be with one more line."""

    def __init__(self, store: PassingStore, folders: Folders, line: Line) -> None:
        super().__init__(store)
        value = (line.entry,) if line.entry else Decision.SILENT
        self._added: Values = {(line.table, line.key): value}
        self._own_file = str(folders.config_file)

    def load(self, path: str) -> ConfigFile:
        file = super().load(path)
        return replace(file, values=overlay(file.values, self._added)) if path == self._own_file else file


class Trials:
    def __init__(self, folders: Folders, environment: Mapping[str, str]) -> None:
        self._folders = folders
        self._environment = environment
        self._store = PassingStore(Store(folders.state))
        self._settings_with = lru_cache(maxsize=256)(self._work_out_settings)

    def remedies_for(self, played: Played, context: Context) -> dict[str, list[Line]]:
        """For each rule that asks, the lines that do quiet it."""
        remedies: dict[str, list[Line]] = {finding.rule: [] for finding in played.verdict.findings}
        if played.verdict.decision is Decision.DENY or any(
            rule.startswith(_NEVER_QUIETED) for rule in remedies
        ):
            return {}
        for rule, lines in remedies.items():
            whole = Line("rules", rule)
            # An admin's or a project's file may keep the rule in force.
            settings = self._settings_with(whole, played.assessment.project)
            lines += [whole] * (decision_for(catalog()[rule], settings) is Decision.SILENT)
            narrow = next(_narrow_lines(rule, played.assessment.effects, context), None)
            if narrow and _is_fit_to_show(narrow.entry) and self._quiets(narrow, rule, played, context):
                lines.append(narrow)
        return remedies

    def _quiets(self, line: Line, rule: str, played: Played, context: Context) -> bool:
        settings = self._settings_with(line, played.assessment.project)
        trial = Context(played.event, settings, self._folders, context.deadline)
        try:
            return all(found.rule != rule for found in guards.judge_effects(played.assessment.effects, trial))
        except UncheckedError:
            return False

    def _work_out_settings(self, line: Line, project: str) -> Settings:
        sources = Sources(self._folders, self._store, typed=True)
        sources.files = _AmendedFiles(self._store, self._folders, line)
        return sources.config([project] if project else [], self._environment).settings


class Remedies:
    def __init__(self) -> None:
        self._questions: Counter[str] = Counter()
        self._quieted: dict[str, Counter[Line]] = defaultdict(Counter)

    def add(self, remedies: Mapping[str, list[Line]]) -> None:
        for rule, lines in remedies.items():
            self._questions[rule] += 1
            self._quieted[rule].update(lines)

    def suggestions(self) -> tuple[list[Suggestion], str]:
        """With all their lines as one piece of config."""
        suggestions, lines = [], []
        for rule, questions in self._questions.most_common(_MAX_RULES):
            counts = self._quieted[rule].most_common()
            chosen = [(line, count) for line, count in counts if line.entry and count >= _FREQUENT]
            chosen = chosen[:_MAX_ENTRIES]
            if sum(count for _, count in chosen) < _SHARE * questions:
                chosen = [(line, count) for line, count in counts if not line.entry] or chosen
            if (quieted := sum(count for _, count in chosen)) >= _FREQUENT:
                remarked = [(line, f"{count:,} of {questions:,} by {rule}") for line, count in chosen]
                suggestions.append(Suggestion(rule, questions, quieted, _as_toml(remarked)))
                lines += remarked
        return suggestions, _as_toml(lines)


def _narrow_lines(rule: str, effects: Iterable[Effect], context: Context) -> Iterator[Line]:
    """Those that name one folder, file, server or program, and leave the rule in force for all others."""
    program = ""
    for effect in effects:
        match rule, effect:
            case _, Run():
                program = effect.words[0]
            case "files/delete-outside", Delete() if folder := _outside_folder(effect.path, context):
                yield Line("paths", "scratch", folder)
            case "files/overwrite-outside" | "files/change-system", Write() | ChangeAccess():
                if context.places.zone(effect.path) in (Zone.OUTSIDE, Zone.SYSTEM):
                    yield Line("paths", "unprotected", _outside_folder(effect.path, context) or effect.path)
            case "credentials/show-file", Read() if effect.path.rpartition("/")[2].startswith(".env."):
                yield Line("paths", "not_credentials", effect.path)
            case "code/run-download", RunUnseen():
                yield from (Line("network", "trusted_hosts", source.name) for source in effect.sources)
            case _, Operation() if effect.kind == rule and program not in programs():
                yield Line("commands", "harmless", program)


def _outside_folder(path: str, context: Context) -> str:
    folder, places = os.path.dirname(path), context.places
    is_wide = places.holds_everything(folder) or places.holds_a_project(folder)
    return folder if places.zone(folder) is Zone.OUTSIDE and not is_wide else ""


def _is_fit_to_show(entry: str) -> bool:
    return bool(_PLAIN.fullmatch(entry)) and discreet(entry) == entry


def _as_toml(lines: Iterable[tuple[Line, str]]) -> str:
    tables: dict[str, dict[str, list[tuple[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for line, remark in lines:
        tables[line.table][line.key].append((line.entry, remark))
    text = []
    for table, keys in tables.items():
        text.append(f"[{table}]")
        for key, entries in keys.items():
            names = json.dumps(list(dict.fromkeys(entry for entry, _ in entries)), ensure_ascii=False)
            setting = f'"{key}" = "silent"' if table == "rules" else f"{key} = {names}"
            text.append(f"{setting}  # {'; '.join(remark for _, remark in entries)}")
    return "".join(f"{row}\n" for row in text)
