"""Creating and changing files."""

import os
import re
from collections.abc import Iterator

from handrail.disk import is_within
from handrail.effects.model import REMOTE, THROWAWAY, Write, WriteMode
from handrail.effects.paths import is_glob, is_on_disk
from handrail.effects.values import Origin
from handrail.guards import agent_settings
from handrail.guards.context import Context, Met
from handrail.guards.exposure import credential_in
from handrail.guards.places import Zone, bare, exists, resolved
from handrail.guards.unsaved import is_rebuildable
from handrail.projects import working_tree
from handrail.rules.paths import matches, special_paths

_GIT_INTERNALS = re.compile(r"/\.git/(?:objects/|refs/|(?:HEAD|index|packed-refs)$)")


def judge(effect: Write, context: Context) -> Iterator[Met]:
    if effect.path.startswith(THROWAWAY):
        return
    real = resolved(effect.path)
    yield from _judge(effect, real, context)
    if is_on_disk(real) and not exists(real) and not is_glob(real) and effect.mode is not WriteMode.EDIT:
        context.created.add(real)


def _judge(effect: Write, real: str, context: Context) -> Iterator[Met]:
    for path in dict.fromkeys((effect.path, real, context.linked_files.get(real, real))):
        if matches(path, context.settings.paths.protected, context.home):
            yield Met("files/protected")
        if met := _special_file(path, effect, context):
            yield met
            return
        if matches(bare(path), special_paths().agent_settings, context.home):
            yield from agent_settings.judge(path, effect, context)
            return
    zone = context.places.zone(real)
    if zone is Zone.SYSTEM and not (effect.mode is WriteMode.CREATE and real.startswith(REMOTE)):
        if effect.mode is not WriteMode.CREATE or not exists(real):
            yield Met("files/change-system")
    elif zone is Zone.PROJECT and (met := _in_project(real, effect, context)):
        yield met
    elif zone is Zone.OUTSIDE and _loses_content(real, effect, context):
        yield Met("files/overwrite-outside")


def _special_file(path: str, effect: Write, context: Context) -> Met | None:
    if matches(bare(path), special_paths().disks):
        return Met("system/disk")
    makes_nothing = effect.mode is WriteMode.CREATE and effect.content.text == ""
    if makes_nothing or context.places.zone(path) is Zone.SCRATCH:
        return None
    guarded = special_paths().guarded.items()
    return next((Met(rule) for rule, globs in guarded if matches(bare(path), globs, context.home)), None)


def _in_project(path: str, effect: Write, context: Context) -> Met | None:
    if _GIT_INTERNALS.search(path):
        return Met("git/delete-repository")
    if effect.mode is not WriteMode.OVERWRITE or not os.path.isfile(path) or not os.path.getsize(path):
        return None
    if matches(path, special_paths().databases) and not is_rebuildable(path, working_tree(path) or ""):
        return Met("database/destroy")
    if any(source.origin is Origin.HISTORY and source.name == path for source in effect.content.sources):
        edits = context.repository(os.path.dirname(path)).status(f":(literal){path}")
        return Met("git/discard-changes") if edits else None
    inputs = [source.name for source in effect.content.sources if source.origin is Origin.FILE]
    # A copy that fails overwrites nothing, and a file that is made from itself keeps its values.
    is_kept = path in inputs or (bool(effect.content.file) and not exists(effect.content.file))
    is_kept |= any(credential_in(name, context) for name in inputs)
    return Met("credentials/overwrite") if credential_in(path, context) and not is_kept else None


def _loses_content(path: str, effect: Write, context: Context) -> bool:
    if effect.mode is WriteMode.CREATE or path in context.created or path.startswith("/dev/"):
        return False
    if credential_in(path, context):
        return True
    if effect.mode is WriteMode.APPEND:
        return False
    if not exists(path):
        # Emptying a file makes sense only if it is there, so here the disk excuses nothing.
        return effect.mode is WriteMode.OVERWRITE and effect.content.text == ""
    if os.path.isdir(path) or matches(path, special_paths().memory_files, context.home):
        return False
    tree = working_tree(os.path.dirname(path))
    if tree is None or is_within(resolved(context.home), tree) or "/.git/" in path:
        return True
    # Another checkout is worked on like this one, as far as git can give its files back.
    if effect.mode is WriteMode.EDIT:
        return False
    entries = context.repository(tree).status(f":(literal){path}", untracked=True)
    return entries is None or any(status in ("??", "!!") for status, _ in entries)
