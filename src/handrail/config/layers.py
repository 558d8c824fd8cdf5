"""Lays one source of settings over another, either fully or only where that tightens."""

from typing import Any, get_args

import msgspec

from handrail.config.decisions import decision_for, override_for, whole_category
from handrail.config.reading import Key, Values
from handrail.config.settings import Preset, Settings
from handrail.rules.catalog import catalog

# A setting that is in neither table needs trust, so a new one is safe until it is listed.
_TIGHTENING_LISTS = {
    ("commands", "deny"),
    ("commands", "ask"),
    ("paths", "protected"),
    ("paths", "credentials"),
    ("network", "blocked_hosts"),
    ("git", "protected_branches"),
    ("injection", "watch"),
    ("personal_data", "ask_servers"),
}
_LOOSE_TO_TIGHT: dict[Key, tuple[Any, ...]] = {
    ("preset",): get_args(Preset),
    ("git", "disposable_worktrees"): (True, False),
    ("injection", "lockdown"): (False, True),
    ("injection", "warn_on_input"): (False, True),
    ("personal_data", "mode"): ("pass", "tokenize", "ask"),
}
_USER_ONLY = ("trust_env", "projects", "daemon", "models")


def to_settings(values: Values) -> Settings:
    document: dict[str, Any] = {}
    for key, value in values.items():
        table = document.setdefault(key[0], {}) if len(key) == 2 else document
        table[key[-1]] = value
    return msgspec.convert(document, Settings)


def is_user_only(key: Key) -> bool:
    """Not even a trusted project may set it."""
    return key[0] in _USER_ONLY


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
        if key[0] == "rules" or value == () or value == _value_of(current, key):
            continue
        order = _LOOSE_TO_TIGHT.get(key)
        if key in _TIGHTENING_LISTS or (order and order.index(value) > order.index(_value_of(current, key))):
            accepted[key] = value
        else:
            refused.append(key)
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


def _value_of(settings: Settings, key: Key) -> Any:
    value = getattr(settings, key[0])
    return getattr(value, key[1]) if len(key) == 2 else value
