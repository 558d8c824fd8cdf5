"""The files and variables of claude-agent-guardrails and parry-guard, as our settings."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from handrail.config.reading import ConfigError, Key, Problem, Values, checked, line_of, nearest, parse_toml
from handrail.folders import Folders

GUARDRAILS_FILE = "guardrails.config.json"

Assignments = list[tuple[str, Any]]  # such as [("budget.daily_usd", 50)]
Meaning = (
    str | Callable[[Any], Assignments]
)  # our setting; or a function, whose ValueError says what is wanted
Parsed = tuple[Values, list[Problem]]


def _choice(meanings: dict[Any, Assignments]) -> Meaning:
    def choose(value: Any) -> Assignments:
        word = str(value).strip().lower()
        word = {"1": "true", "yes": "true", "on": "true", "0": "false", "no": "false", "off": "false"}.get(
            word, word
        )
        if word not in meanings:
            raise ValueError(f"one of {', '.join(meanings)}")
        return meanings[word]

    return choose


def _each(setting: str, convert: Callable[[Any], Any], wanted: str = "a list of strings") -> Meaning:
    def convert_all(entries: Any) -> Assignments:
        try:
            if isinstance(entries, list):
                return [(setting, [convert(entry) for entry in entries])]
        except (KeyError, TypeError, AttributeError):
            pass
        raise ValueError(wanted)

    return convert_all


def _or_no_warning(setting: str) -> Meaning:
    """To claude-agent-guardrails, 0 means silence."""
    return lambda value: [("budget.velocity", "never") if value in (0, "0") else (setting, value)]


def _cost_rule(rule: dict[str, Any]) -> dict[str, Any]:
    names = {"estimatedUSD": "usd", "perMatchGroupUSD": "usd_each", "label": "label"}
    given = {ours: rule[theirs] for theirs, ours in names.items() if rule.get(theirs) is not None}
    return {"pattern": rule["pattern"], "group": "guardrails", **given}


def _cost_rules(rules: Any) -> Assignments:
    if not isinstance(rules, list) or not all(isinstance(rule, dict) and "pattern" in rule for rule in rules):
        raise ValueError("a list of rules, each with a pattern")
    return [("budget.dispatch_rules", list(map(_cost_rule, rules))), ("budget.built_in_rules", False)]


def _sensitive_glob(entry: Any) -> str:
    pattern, kind = (entry, "") if isinstance(entry, str) else (entry["pattern"], entry.get("kind", ""))
    before, after = {"": ("", ""), "path_segment": ("", ""), "suffix": ("*", ""), "substring": ("*", "*")}[
        kind
    ]
    if not pattern.strip("/") or pattern.startswith("~/"):
        return str(pattern)
    return f"**{pattern}{after}" if pattern.startswith("/") else f"{before}{pattern}{after}"


def _models(entries: Any) -> Assignments:
    if not isinstance(entries, list) or not all(
        isinstance(e, dict) and isinstance(e.get("repo"), str) for e in entries
    ):
        raise ValueError("[[models]] tables, each with a repo")
    thresholds = {entry["repo"]: entry["threshold"] for entry in entries if "threshold" in entry}
    return [("models.custom", [entry["repo"] for entry in entries]), ("models.thresholds", thresholds)]


def _case_matters(pattern: str) -> str:
    return "(?-i:" + pattern + ")" if pattern and not pattern.startswith("(?i)") else pattern


_WRITES = "rules.injection/write-instructions"
_INJECTION_MODE = _choice(
    {"warn": [(_WRITES, "silent")], "ask": [(_WRITES, "ask")], "deny": [(_WRITES, "deny")]}
)
_SENSITIVE = "a list of { pattern, kind }, where kind is path_segment, suffix or substring"

_GUARDRAILS: dict[str, Meaning] = {
    "cost.maxPerDispatchUSD": "budget.dispatch_usd",
    "cost.dailyBudgetUSD": _or_no_warning("budget.daily_usd"),
    "cost.maxPerHourPctOfDaily": _or_no_warning("budget.hourly_percent"),
    "cost.ledgerPath": lambda path: [("budget.ledgers", [path])],
    "cost.rules": _cost_rules,
    "policy.denyPatterns": "commands.deny",
    "policy.askPatterns": "commands.ask",
    "policy.reason": "commands.reason",
    "injection.mode": _INJECTION_MODE,
    "injection.enabled": _choice(
        {"true": [], "false": [("injection.warn_on_input", False), (_WRITES, "silent")]}
    ),
    "injection.watchSubstrings": "injection.watch",
    "context.maxPromptChars": "context.max_prompt_chars",
    "context.maxTranscriptBytes": "context.max_transcript_bytes",
    "instructions.enabled": _choice({"true": [], "false": [("rules.instructions/unread", "silent")]}),
    "instructions.instructionFiles": "instructions.files",
    "instructions.promptPatterns": "instructions.prompt_patterns",
}
_PATTERNS: dict[str, Meaning] = {
    "sensitive_paths.add": _each("paths.credentials", _sensitive_glob, _SENSITIVE),
    "sensitive_paths.remove": _each("paths.not_credentials", _sensitive_glob),
    "exfil_domains.add": "network.blocked_hosts",
    "exfil_domains.remove": "network.unblocked_hosts",
    "secrets.add": _each("secrets.patterns", _case_matters),
    "secrets.remove": _each("secrets.not_secrets", _case_matters),
    "destructive_paths.add": "paths.protected",
    "destructive_paths.remove": "paths.unprotected",
    "destructive_commands.add": _each("commands.ask", lambda name: name and rf"^{re.escape(name)}(?!\S)"),
    "destructive_commands.remove": "commands.harmless",
}
VARIABLES: dict[str, Meaning] = {
    "CLAUDE_GUARDRAILS_MAX_PER_DISPATCH_USD": _GUARDRAILS["cost.maxPerDispatchUSD"],
    "CLAUDE_GUARDRAILS_DAILY_BUDGET_USD": _GUARDRAILS["cost.dailyBudgetUSD"],
    "CLAUDE_GUARDRAILS_MAX_PER_HOUR_PCT": _GUARDRAILS["cost.maxPerHourPctOfDaily"],
    "CLAUDE_GUARDRAILS_LEDGER_PATH": _GUARDRAILS["cost.ledgerPath"],
    "CLAUDE_GUARDRAILS_INJECTION_MODE": _INJECTION_MODE,
    "CLAUDE_GUARDRAILS_MAX_PROMPT_CHARS": "context.max_prompt_chars",
    "CLAUDE_GUARDRAILS_MAX_TRANSCRIPT_BYTES": "context.max_transcript_bytes",
    "CLAUDE_GUARDRAILS_DISABLE": lambda _: [("preset", "observe")],
    "PARRY_THRESHOLD": "models.threshold",
    "PARRY_CLAUDE_MD_THRESHOLD": "models.instruction_file_threshold",
    "PARRY_SCAN_MODE": lambda mode: [("models.mode", mode.lower())],
    "PARRY_ASK_ON_NEW_PROJECT": _choice(
        {word: [("projects.ask_first", word == "true")] for word in ("true", "false")}
    ),
    "PARRY_IGNORE_DIRS": lambda names: [
        ("projects.ignore_under", list(filter(None, map(str.strip, names.split(",")))))
    ],
    "PARRY_IDLE_TIMEOUT": "daemon.idle_timeout",
}
WITHOUT_EFFECT = ("PARRY_LOG", "PARRY_LOG_FILE", "PARRY_RUNTIME_DIR")


def parry_files(folders: Folders) -> list[str]:
    places = (folders.config.parent, folders.home / "Library" / "Application Support")
    return [
        str(place / "parry-guard" / name) for place in places for name in ("patterns.toml", "models.toml")
    ]


def guardrails_files(folder: str) -> tuple[str, str]:
    """The first that exists is used."""
    return f"{folder}/{GUARDRAILS_FILE}", f"{folder}/.claude/{GUARDRAILS_FILE}"


def parser_for(path: str) -> Callable[[str], Parsed] | None:
    parsers: dict[str, Callable[[str], Parsed]] = {
        GUARDRAILS_FILE: lambda text: _translate(_parse_json(text), _GUARDRAILS, text),
        "patterns.toml": lambda text: _translate(parse_toml(text), _PATTERNS, text),
        "models.toml": lambda text: _translate(parse_toml(text), {"models": _models}, text),
    }
    return parsers.get(os.path.basename(path))


def from_variable(name: str, text: str) -> Values:
    """A ValueError says what it must be."""
    values, faults = _apply(VARIABLES[name], text.strip())
    if faults:
        raise ValueError(f"a list of usable entries ({next(iter(faults.values()))})")
    return values


def _apply(meaning: Meaning, value: Any) -> tuple[Values, dict[str, str]]:
    values: Values = {}
    faults: dict[str, str] = {}
    for setting, given in [(meaning, value)] if isinstance(meaning, str) else meaning(value):
        key = tuple(setting.split("."))
        values[key], found = checked(key, given, strict=False)
        faults |= found
    return values, faults


def _translate(document: dict[str, Any], meanings: dict[str, Meaning], text: str) -> Parsed:
    given = {".".join(key): (key, value) for key, value in _leaves(document) if value is not None}
    values: Values = {}
    problems = []
    for name in (name for name in meanings if name in given):
        key, value = given.pop(name)
        try:
            found, faults = _apply(meanings[name], value)
        except ValueError as error:
            raise ConfigError(f"{name} must be {error}", line_of(key, text)) from error
        values |= found
        for entry, fault in list(faults.items())[:10]:
            fault = "write \\\\b, since \\b in double quotes is a backspace" if "\b" in entry else fault
            line = line_of(key, text, json.dumps(entry)[1:-1])
            problems.append(Problem(f'"{entry[:60]}" in {name} is skipped: {fault}', line))
    for name, (key, _) in list(given.items())[:10]:
        if not key[-1].startswith(("$", "_", "//")):  # how JSON files hold comments
            problems.append(
                Problem(
                    f'unknown key "{name[:60]}"; the nearest is "{nearest(name, meanings)}"',
                    line_of(key, text),
                )
            )
    return values, problems[:10]


def _leaves(document: dict[str, Any]) -> Iterator[tuple[Key, Any]]:
    for name, value in document.items():
        if isinstance(value, dict) and name != "models":
            yield from (((name, inner), inner_value) for inner, inner_value in value.items())
        else:
            yield (name,), value


def _parse_json(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text) if text.strip() else {}
        json.dumps(document, ensure_ascii=False).encode()  # refuses half of a surrogate pair
    except json.JSONDecodeError as error:
        raise ConfigError(f"not valid JSON ({error.msg})", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise ConfigError("it is nested too deeply, or holds a value that cannot be used") from error
    if not isinstance(document, dict):
        raise ConfigError("it must hold one JSON object", 1)
    return document
