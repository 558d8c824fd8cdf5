"""The admin's config: what it names, nothing else can lower."""

from collections.abc import Mapping
from typing import Any

from handrail.config.decisions import decision_for, override_for, whole_category
from handrail.config.layers import is_no_looser, is_user_only, to_settings, value_of
from handrail.config.reading import Key, Values, setting_types
from handrail.rules.catalog import catalog
from handrail.verdicts import Decision

# A setting is only as firm as the rules through which it acts. These are ids, or their beginnings.
_ACTS_THROUGH: dict[Key, tuple[str, ...]] = {
    ("commands", "deny"): ("custom/deny",),
    ("commands", "ask"): ("custom/ask",),
    ("paths", "protected"): ("files/protected",),
    ("paths", "credentials"): ("credentials/", "network/send-"),
    ("network", "blocked_hosts"): ("network/request-catcher",),
    ("secrets", "patterns"): ("secrets/",),
    ("git", "protected_branches"): ("git/force-push", "git/delete-remote-branch"),
    ("injection", "lockdown"): ("injection/",),
    ("injection", "watch"): ("injection/",),
    ("personal_data", "mode"): ("personal/",),
    ("personal_data", "tokenize_servers"): ("personal/",),
    ("personal_data", "ask_servers"): ("personal/",),
    ("budget", "daily_usd"): ("budget/daily",),
    ("budget", "project_daily_usd"): ("budget/project",),
    ("budget", "session_usd"): ("budget/session",),
    ("budget", "dispatch_usd"): ("budget/dispatch",),
    ("budget", "dispatch_rules"): ("budget/dispatch",),
}
# Without these, any other rule could be got round.
_KEYSTONES = ("self/", "check/", "secrets/placeholder")

_DESTROYING = (
    *("files/", "git/", "system/", "persistence/", "strict/", "publish/", "credentials/", "code/"),
    *("database/", "containers/", "cluster/", "cloud/", "backup/", "forge/"),
)
# The settings that excuse calls, and the rules from which they do.
_EXCUSES_FROM = {
    ("commands", "harmless"): (*_DESTROYING, "network/"),
    ("paths", "unprotected"): ("files/", "system/"),
    ("paths", "scratch"): _DESTROYING,
    ("paths", "project"): _DESTROYING,
    ("paths", "not_credentials"): ("credentials/", "network/", "secrets/", "injection/"),
    ("secrets", "not_secrets"): ("secrets/",),
    ("network", "trusted_hosts"): ("network/", "code/", "injection/", "audit/", "persistence/"),
    ("network", "unblocked_hosts"): ("network/",),
    ("git", "disposable_worktrees"): ("git/",),
    ("personal_data", "mode"): ("personal/",),
    ("personal_data", "pass_servers"): ("personal/",),
    ("budget", "dispatch_usd"): ("budget/dispatch",),
    ("budget", "built_in_rules"): ("budget/dispatch",),
    ("budget", "prices"): ("budget/",),
    ("budget", "fallback_price"): ("budget/",),
    ("budget", "timezone"): ("budget/daily", "budget/project"),
}
_OWN_LOGIN = ("export", "otlp_headers")


class Floor:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._settings = to_settings(values)
        named = self._named_rules()
        self.rules: Mapping[str, Decision] = named | (self._in_force(_KEYSTONES) if named else {})
        self._fixed = {key for key in values if key[0] != "rules"}
        self._fixed |= {
            key for key, rules in _EXCUSES_FROM.items() if any(rule.startswith(rules) for rule in named)
        }
        if any(key[0] == "export" for key in values):  # a proxy or a tiny outbox would defeat it
            self._fixed |= {key for key in setting_types() if key[0] == "export" and key != _OWN_LOGIN}

    def refuses(self, key: Key, value: Any) -> bool:
        """Whether another source's setting would lower the floor."""
        if key[0] == "rules":
            met = (held for rule, held in self.rules.items() if key[1] in (rule, whole_category(rule)))
            return any(value.strictness < held.strictness for held in met)
        return key in self._fixed and not is_no_looser(key, value, value_of(self._settings, key))

    def under(self, values: Values) -> Values:
        """`values`, with each rule at least as strict as the floor has it."""
        if not self.rules:
            return values
        settings = to_settings(values)
        return values | {
            ("rules", rule): held
            for rule, held in self.rules.items()
            if decision_for(catalog()[rule], settings).strictness < held.strictness
        }

    def alone(self, values: Values) -> Values:
        """What is left of `values` during a pause: the floor's rules, and what guards nothing."""
        kept = {key: value for key, value in values.items() if is_user_only(key)}
        own = {key: value for key, value in self._values.items() if key[0] not in ("rules", "preset")}
        return own | kept | {("rules", rule): self.rules.get(rule, Decision.SILENT) for rule in catalog()}

    def _named_rules(self) -> dict[str, Decision]:
        if self._values.get(("preset",), "observe") != "observe":
            return self._in_force(("",))
        named = [rule for rule in catalog() if override_for(rule, self._settings.rules)]
        for key, value in self._values.items():
            named += _ACTS_THROUGH.get(key, ()) if value and value != "pass" else ()
        return self._in_force(tuple(named))

    def _in_force(self, beginnings: tuple[str, ...]) -> dict[str, Decision]:
        rules = (rule for rule in catalog().values() if rule.id.startswith(beginnings))
        decisions = {rule.id: decision_for(rule, self._settings) for rule in rules}
        return {rule: decision for rule, decision in decisions.items() if decision is not Decision.SILENT}
