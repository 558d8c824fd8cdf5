"""What the settings make of a rule."""

from collections.abc import Mapping

from handrail.config.settings import Settings
from handrail.rules.catalog import Rule
from handrail.verdicts import Decision


def decision_for(rule: Rule, settings: Settings) -> Decision:
    """Under `observe` this is what would have been decided."""
    by_preset = rule.strict if settings.preset == "strict" and rule.strict else rule.decision
    return override_for(rule.id, settings.rules) or by_preset


def override_for(rule_id: str, overrides: Mapping[str, Decision]) -> Decision | None:
    return overrides.get(rule_id) or overrides.get(whole_category(rule_id))


def whole_category(rule_id: str) -> str:
    return rule_id.partition("/")[0] + "/*"
