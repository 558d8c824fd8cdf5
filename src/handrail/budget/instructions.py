"""Names the repository's instruction files that the agent has not seen, when real work begins."""

import os
import re
from collections.abc import Iterator

from handrail.config.patterns import SECONDS_PER_PATTERN, compile_pattern
from handrail.content.visit import Visit
from handrail.disk import is_within, lineage, read_text
from handrail.effects.model import Read
from handrail.guards.exposure import credential_in
from handrail.limits import Deadline
from handrail.projects import working_tree
from handrail.rules.catalog import catalog

RULE = "instructions/unread"

# Each host takes the first of a group that exists, in the folder where it starts and in those above.
_LOADED = {
    "claude": [
        ["CLAUDE.md", "AGENTS.md"],
        [".claude/CLAUDE.md"],
        ["CLAUDE.local.md"],
        [".claude/settings.json"],
    ],
    "codex": [["AGENTS.override.md", "AGENTS.md"]],
    "gemini": [["GEMINI.md"]],
}
_FOLLOWS_IMPORTS = ("claude", "gemini")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_PLAIN_NAME = re.compile(r"[\w./-]{1,60}", re.ASCII)  # a project chooses it, and the note has authority
_MAX_NAMED = 8
_MAX_LOADED = 50
_PROMPT_CHARS = 20_000


def note_reads(visit: Visit) -> None:
    endings = tuple("/" + name.rpartition("/")[2] for name in visit.settings.instructions.files)
    for effect in visit.effects:
        if isinstance(effect, Read) and effect.path.endswith(endings) and not visit.has_heard(RULE):
            visit.is_news(_was_read(effect.path))


def remind(visit: Visit) -> None:
    if not visit.project or visit.has_heard(RULE) or not visit.is_on(RULE):
        return
    start = os.path.realpath(visit.event.start_folder or visit.event.cwd)
    top = working_tree(start) or start
    present = {
        os.path.realpath(path): os.path.relpath(path, start)
        for folder in dict.fromkeys((top, start))
        for name in reversed(visit.settings.instructions.files[:100])
        if _PLAIN_NAME.fullmatch(name) and os.path.isfile(path := os.path.join(folder, name))
    }
    if not present or not _asks_for_work(visit):
        return
    loaded = set(_loaded_by_host(visit, start, top))
    texts = {read_text(path) for path in loaded} - {None} | {""}  # a copy of a loaded file says nothing new
    unseen = [
        name
        for path, name in reversed(present.items())
        if is_within(path, top) and path not in loaded and not visit.has_heard(_was_read(path))
        if not credential_in(path, visit.context) and read_text(path) not in texts
    ]
    if unseen and visit.is_news(RULE):
        names = ", ".join(unseen[:_MAX_NAMED])
        visit.tell_model(RULE, f"you have not seen this repository's {names}. {catalog()[RULE].safer}")


def _was_read(path: str) -> str:
    return f"read {os.path.realpath(path)}"


def _asks_for_work(visit: Visit) -> bool:
    prompt, deadline = visit.event.prompt[:_PROMPT_CHARS], Deadline(SECONDS_PER_PATTERN)
    patterns = map(compile_pattern, visit.settings.instructions.prompt_patterns)
    try:
        return any(pattern.search(prompt, timeout=deadline.remaining()) for pattern in patterns)
    except (TimeoutError, MemoryError):
        if visit.is_news("slow prompt patterns"):
            visit.tell_user(RULE, "a pattern in instructions.prompt_patterns took too long and was skipped.")
        return False


def _loaded_by_host(visit: Visit, start: str, top: str) -> Iterator[str]:
    host = visit.event.host
    paths = [os.path.join(start, name) for name in _IMPORT.findall(visit.event.prompt[:_PROMPT_CHARS])]
    paths = paths[:_MAX_NAMED] if host in _FOLLOWS_IMPORTS else []
    for folder in (folder for folder in lineage(start) if is_within(folder, top)):
        for group in _LOADED.get(host, ()):
            paths += [path for name in group if os.path.isfile(path := f"{folder}/{name}")][:1]
    for path in paths:
        yield os.path.realpath(path)
        if host in _FOLLOWS_IMPORTS and len(paths) < _MAX_LOADED:
            imported = _IMPORT.findall(read_text(path) or "")[:_MAX_LOADED]
            paths += [os.path.join(os.path.dirname(path), name) for name in imported]
