"""Secrets on their way into git's history: in a commit, or in a file that git would track."""

import os
import re
from collections.abc import Iterator

from handrail.disk import read_text
from handrail.effects.model import Commit, Write
from handrail.effects.paths import is_glob, is_on_disk
from handrail.effects.values import is_known
from handrail.guards.context import Context, Met
from handrail.guards.exposure import Kind, credential_in, secrets_in
from handrail.guards.known import SHORTEST_SCANNED_TEXT, keys_in, known_secrets, occurrences
from handrail.guards.places import Zone, resolved
from handrail.projects import working_tree
from handrail.rules.paths import credential_at

_ADDED_LINE = re.compile(r"(?m)^\+(?!\+\+ )(.*)")
_NEW_FILE = re.compile(r"(?m)^--- /dev/null\n\+\+\+ b/(.*?)\t?$")
_MAX_NEW_FILES = 500


def unmistakable_secrets(text: str, context: Context) -> set[str]:
    if len(text) < SHORTEST_SCANNED_TEXT:
        return set()
    spans = keys_in(text, context.deadline)
    spans += [span for span, _ in occurrences(text, known_secrets(context))]
    return {text[span.start : span.end] for span in spans}


def judge_write(effect: Write, context: Context) -> Iterator[Met]:
    sources = (source for source in effect.content.sources if source.legible)
    holds_variable = any(secret.kind in (Kind.TOKEN, Kind.STORED) for secret in secrets_in(sources, context))
    values = unmistakable_secrets(effect.written, context)
    if not (values or holds_variable) or not is_on_disk(effect.path):
        return
    path = resolved(effect.path)
    tree, old = working_tree(path), read_text(path) or ""
    if not tree or context.places.zone(path) is not Zone.PROJECT or credential_at(path):
        return
    if (holds_variable or any(value not in old for value in values)) and not context.repository(tree).ignores(
        path
    ):
        yield Met("secrets/tracked-file")


def judge_commit(effect: Commit, context: Context) -> Iterator[Met]:
    tree = working_tree(effect.folder) if is_on_disk(effect.folder) else None
    if tree is None:
        return
    repository = context.repository(effect.folder)
    changes, untracked = repository.changes(staged=True), []
    if added := [name for name in effect.added if _needs_git(os.path.join(effect.folder, name), context)]:
        changes += repository.changes(*added)
        if effect.takes_new_files:
            untracked = repository.untracked(*added, ignored_too=effect.forced)[:_MAX_NEW_FILES]
    new_files = (os.path.join(tree, name) for name in [*_NEW_FILE.findall(changes), *untracked])
    kinds = (credential_in(file, context) for file in new_files if not os.path.islink(file))
    texts = [
        *_ADDED_LINE.findall(changes),
        *(read_text(os.path.join(tree, name)) or "" for name in untracked),
    ]
    if any(kind and not kind.private and not kind.settings for kind in kinds):
        yield Met("secrets/commit", "a credential file")
    elif unmistakable_secrets("\n".join(texts), context):
        yield Met("secrets/commit")


def _needs_git(pathspec: str, context: Context) -> bool:
    """A named file with no secret in it needs no further look, which saves three git processes."""
    if not is_known(pathspec):
        return False
    if os.path.isdir(pathspec) or is_glob(pathspec) or "/:" in pathspec or credential_at(pathspec):
        return True
    return bool(unmistakable_secrets(read_text(pathspec) or "", context))
