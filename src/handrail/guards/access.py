"""Changing who may read, write or run a file."""

import re
from collections.abc import Iterator

from handrail.effects.model import REMOTE, ChangeAccess
from handrail.guards.context import Context, Met
from handrail.guards.exposure import credential_in
from handrail.guards.places import Zone, resolved
from handrail.guards.unsaved import is_rebuildable
from handrail.rules.paths import matches

_RUNS_AS_OWNER = re.compile(r"0?[4-7][0-7]{3}|(?:.*,)?(?:[go]*[ua][ugoa]*)?[+=][rwxXt]*s.*")
_ANYONE_WRITES = re.compile(r"[0-7]*[2367]|(?:.*,)?[ug]*[oa][ugoa]*[+=][rxX]*w.*")
_ANYONE_READS = re.compile(r"[0-7]*[4-7]|(?:.*,)?(?:[ug]*[oa][ugoa]*)?[+=][wxX]*r.*")
_OWNER_LOCKED_OUT = re.compile(r"0{1,4}|0?[0-3][0-7]{2}|[ua]?-[wx]*r[wx]*|[ua]=")


def judge(effect: ChangeAccess, context: Context) -> Iterator[Met]:
    path, mode = resolved(effect.path), effect.mode
    zone = context.places.zone(path)
    is_reckless = _ANYONE_WRITES.fullmatch(mode) or _OWNER_LOCKED_OUT.fullmatch(mode)
    if matches(path, context.settings.paths.protected, context.home):
        yield Met("files/protected")
    if _RUNS_AS_OWNER.fullmatch(mode):
        yield Met("system/permissions", "set-user-ID")
    elif context.places.holds_everything(path) and (effect.recursive or is_reckless):
        yield Met("system/permissions")
    elif zone is Zone.SCRATCH or is_rebuildable("/" + path.rpartition("/")[2]):
        return
    elif zone is not Zone.PROJECT and credential_in(path, context):
        if is_reckless or _ANYONE_READS.fullmatch(mode) or zone is Zone.SYSTEM:
            yield Met("system/permissions", "a credential file")
    elif _reaches_far(effect, zone, bool(is_reckless)):
        yield Met("system/permissions")


def _reaches_far(effect: ChangeAccess, zone: Zone, is_reckless: bool) -> bool:
    if zone is Zone.SYSTEM and effect.mode not in ("+x", "a+x", "755"):
        return True
    if zone in (Zone.OUTSIDE, Zone.SYSTEM):
        return is_reckless or (effect.recursive and not effect.path.startswith(REMOTE))
    return is_reckless and effect.recursive
