"""Picks entries from the record."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from handrail.activity.entries import Entry, entries_in
from handrail.activity.journal import DAY, Journal, Reader

_POLL_SECONDS = 0.2


class Filter(Struct, frozen=True, kw_only=True):
    """An entry must meet each condition that is given, and of a list any one."""

    since: float = 0
    until: float = math.inf
    hosts: Sequence[str] = ()
    sessions: Sequence[str] = ()  # their beginnings
    project: str = ""
    tools: Sequence[str] = ()  # globs, in lower case
    rules: Sequence[str] = ()  # globs
    verdicts: Sequence[str] = ()  # given, or held back

    def admits(self, entry: Entry) -> bool:
        return (
            self.since <= entry.time.timestamp() < self.until
            and (not self.verdicts or entry.finding in self.verdicts)
            and (not self.hosts or entry.host in self.hosts)
            and (not self.sessions or entry.session.startswith(tuple(self.sessions)))
            and self.project in ("", entry.project)
            and (not self.tools or any(fnmatchcase(entry.tool.lower(), glob) for glob in self.tools))
            and (
                not self.rules or any(fnmatchcase(rule, glob) for rule in entry.rules for glob in self.rules)
            )
        )


def select(journal: Journal, wanted: Filter, last: int | None, *, follow: bool) -> Iterator[Entry]:
    """Oldest first. With `follow` it goes on with new entries, and never ends."""

    def news(reader: Reader) -> Iterator[Entry]:
        return filter(wanted.admits, entries_in(reader.new_lines()))

    if last is None:
        yield from news(reader := Reader(journal, wanted.since))
    else:
        for since in (max(wanted.since, time.time() - DAY), wanted.since):  # older files only if need be
            latest = deque(news(reader := Reader(journal, since)), last)
            if len(latest) == last or since == wanted.since:
                break
        yield from latest
    while follow:
        time.sleep(_POLL_SECONDS)
        yield from news(reader)
