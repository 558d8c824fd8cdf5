"""Snapshots as the engine uses them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from handrail.config.settings import Settings
from handrail.effects.model import Delete, Effect, GitDiscard, Write
from handrail.guards.context import Context
from handrail.snapshots.planning import Plan
from handrail.snapshots.saving import save
from handrail.snapshots.vault import Vault
from handrail.store import StoreError
from handrail.verdicts import Finding

RULE = "files/no-snapshot"
_SECONDS_TO_ANSWER = 1.5  # of the call's time, kept for finishing the copy and for the reply


class Keeper:
    def __init__(self, state_folder: Path) -> None:
        self._vault = Vault(state_folder)

    def plan(self, effects: Sequence[Effect], context: Context) -> Plan | None:
        if not context.settings.snapshots.max_mb:
            return None
        if not any(isinstance(effect, Delete | Write | GitDiscard) for effect in effects):
            return None
        context.deadline = context.deadline.leaving(_SECONDS_TO_ANSWER)
        plan = Plan(context)
        plan.cover(effects)
        return plan

    def save(self, plan: Plan, project: str) -> tuple[int, list[Finding]]:
        """The snapshot's id, or 0; and a finding if the call would lose something after all."""
        number, shortfall = save(plan, project, self._vault)
        return number, findings_for(shortfall)

    def expire(self, settings: Settings) -> None:
        with suppress(StoreError):
            self._vault.expire(settings.snapshots)


def findings_for(shortfall: str) -> list[Finding]:
    return [Finding(RULE, shortfall)] if shortfall else []
