"""Lays one source of settings over another, either fully or only where that tightens."""

import math
import os
from typing import Any, get_args

import msgspec

from handrail.config.decisions import decision_for, override_for, whole_category
from handrail.config.reading import Key, Values
from handrail.config.settings import USUAL_DAILY_USD, Preset, Settings
from handrail.rules.catalog import catalog

UNTRUSTED_RULES = "untrusted"

# A setting that is in none of these tables needs trust, so a new one is safe until it is listed.
_TIGHTENING_LISTS = {
    ("commands", "deny"),
    ("commands", "ask"),
    ("paths", "protected"),
    ("paths", "credentials"),
    ("network", "blocked_hosts"),
    ("git", "protected_branches"),
    ("injection", "watch"),
    ("personal_data", "ask_servers"),
    ("secrets", "patterns"),
    ("instructions", "files"),
    ("instructions", "prompt_patterns"),
}
# The lower the tighter. Each has the value that 0 stands for.
_LIMITS: dict[Key, float] = {
    ("budget", "daily_usd"): USUAL_DAILY_USD,  # a higher one would raise the hourly share
    ("budget", "project_daily_usd"): math.inf,
    ("budget", "session_usd"): math.inf,
    ("budget", "hourly_percent"): math.inf,
    ("budget", "dispatch_usd"): 0,
    ("context", "max_prompt_chars"): math.inf,
    ("context", "max_transcript_bytes"): math.inf,
    ("context", "warn_percent"): math.inf,
    ("models", "threshold"): 0,
    ("models", "instruction_file_threshold"): 0,
}
_LOOSE_TO_TIGHT: dict[Key, tuple[Any, ...]] = {
    ("preset",): get_args(Preset),
    ("git", "disposable_worktrees"): (True, False),
    ("injection", "lockdown"): (False, True),
    ("injection", "warn_on_input"): (False, True),
    ("personal_data", "mode"): ("pass", "tokenize", "ask"),
    ("budget", "velocity"): ("never", "api-key", "always"),
    ("budget", "built_in_rules"): (False, True),
    ("projects", "ask_first"): (False, True),
}
_USER_ONLY = ("trust_env", "projects", "snapshots", "activity", "export", "daemon", "models")
_USER_ONLY_KEYS = {("budget", "prices"), ("budget", "fallback_price"), ("budget", "timezone")}


def to_settings(values: Values) -> Settings:
    document: dict[str, Any] = {}
    for key, value in values.items():
        table = document.setdefault(key[0], {}) if len(key) == 2 else document
        table[key[-1]] = value
    return msgspec.convert(document, Settings)


def is_user_only(key: Key) -> bool:
    """Not even a trusted project may set it."""
    return key[0] in _USER_ONLY or key in _USER_ONLY_KEYS


def overlay(base: Values, layer: Values) -> Values:
    """Lists add up, the base's entries first. Otherwise the layer wins, also by "category/*" over an id."""
    merged = {
        key: value
        for key, value in base.items()
        if not (key[0] == "rules" and ("rules", whole_category(key[1])) in layer)
    }
    for key, value in layer.items():
        merged[key] = (*base.get(key, ()), *value) if isinstance(value, tuple) else value
    return merged


def tighten(base: Values, layer: Values) -> tuple[Values, list[Key]]:
    """Returns the result, and the layer's keys that were refused, wholly or in part."""
    current = to_settings(base)
    accepted: Values = {}
    refused: list[Key] = []
    for key, value in layer.items():
        if key[0] == "rules" or value == () or value == value_of(current, key):
            continue
        if not _is_tighter(key, value, value_of(current, key)):
            refused.append(key)
        elif key == ("budget", "dispatch_rules"):  # apart, or a copy of a rule would double its price
            accepted[key] = tuple(msgspec.structs.replace(rule, group=UNTRUSTED_RULES) for rule in value)
        elif isinstance(value, tuple) and key not in base:  # the default list stays
            accepted[key] = tuple(dict.fromkeys((*value_of(current, key), *value)))
        else:
            accepted[key] = value
    merged = overlay(base, accepted)
    if overrides := to_settings(layer).rules:
        current = to_settings(merged)
        for rule in catalog().values():
            wanted = override_for(rule.id, overrides)
            if wanted and wanted.strictness >= decision_for(rule, current).strictness:
                # Equal decisions are left alone: pinned, they would hide a later layer's stricter preset.
                if wanted != decision_for(rule, current):
                    merged["rules", rule.id] = wanted
            elif wanted:
                refused.append(("rules", rule.id if rule.id in overrides else whole_category(rule.id)))
    return merged, list(dict.fromkeys(refused))


def is_no_looser(key: Key, value: Any, floor: Any) -> bool:
    if key[0] in ("snapshots", "activity"):  # keeping more
        return bool(value >= floor)
    is_unlimited = bool(_LIMITS.get(key)) and not floor
    adds_nothing = isinstance(value, tuple) and set(value) <= set(floor)
    return value == floor or is_unlimited or adds_nothing or _is_tighter(key, value, floor)


def _is_tighter(key: Key, value: Any, current: Any) -> bool:
    if order := _LOOSE_TO_TIGHT.get(key):
        return order.index(value) > order.index(current)
    if key in _LIMITS:
        return bool((value or not _LIMITS[key]) and value <= (current or _LIMITS[key]))
    if key == ("budget", "ledgers"):
        return not any(os.path.normpath(name).startswith(("/", "~", "..")) for name in value)
    if key == ("models", "mode"):
        return bool(current == "fast")
    return key in _TIGHTENING_LISTS or key == ("budget", "dispatch_rules")


def value_of(settings: Settings, key: Key) -> Any:
    value = getattr(settings, key[0])
    return getattr(value, key[1]) if len(key) == 2 else value
