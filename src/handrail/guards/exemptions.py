"""Questions that the user has waived, for some folders or some programs. A denial is never waived."""

from handrail.effects.model import ChangeAccess, Delete, Effect, GitDiscard, Operation, Write
from handrail.guards.context import Context
from handrail.guards.places import resolved
from handrail.rules.catalog import catalog
from handrail.rules.paths import matches
from handrail.verdicts import Decision

_ABOUT_THE_PLACE = ("files/overwrite-outside", "files/change-system", "files/protected", "system/permissions")


def excuses(rule: str, effect: Effect, program: str, context: Context) -> bool:
    """`program` is the one that has the effect."""
    settings = context.settings
    path = effect.path if isinstance(effect, Write | ChangeAccess) and rule in _ABOUT_THE_PLACE else ""
    if path and matches(resolved(path), settings.paths.unprotected, context.home):
        return True
    if program not in settings.commands.harmless or rule.startswith("self/"):
        return False
    is_destructive = isinstance(effect, Operation | GitDiscard | Delete | ChangeAccess)
    return is_destructive and catalog()[rule].decision is not Decision.DENY
