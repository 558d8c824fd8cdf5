"""What the `observe` preset let through."""

from collections import Counter

from msgspec import Struct

from handrail.activity.entries import Answer, entries_in
from handrail.activity.journal import Reader
from handrail.activity.record import journal_of
from handrail.folders import Folders


class Observed(Struct, frozen=True):
    calls: int
    since: float | None
    would_ask: int
    would_deny: int
    would_mask: int
    rules: dict[str, int]  # most frequent first


def summarise_observed(folders: Folders) -> Observed:
    lines = (line for line in Reader(journal_of(folders)).new_lines() if b'"would"' in line)
    answers, rules, since = Counter[Answer](), Counter[str](), None
    for entry in entries_in(lines):
        if entry.would and entry.would is not Answer.NOTE:
            since = since or entry.time.timestamp()
            answers[entry.would] += 1
            rules.update(entry.rules)
    counts = (answers[Answer.ASK], answers[Answer.DENY], answers[Answer.MASK])
    return Observed(answers.total(), since, *counts, dict(rules.most_common()))
