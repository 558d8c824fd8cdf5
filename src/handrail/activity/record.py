"""Where the record is, and reading it."""

from collections.abc import Iterator

from handrail.activity.entries import Entry, entries_in
from handrail.activity.journal import Journal, Reader
from handrail.folders import Folders


def journal_of(folders: Folders) -> Journal:
    return Journal(folders.state / "activity.jsonl")


def recorded(folders: Folders, since: float = 0) -> Iterator[Entry]:
    """Oldest first."""
    lines = Reader(journal_of(folders), since).new_lines()
    return (entry for entry in entries_in(lines) if entry.time.timestamp() >= since)


def record_problems(folders: Folders) -> list[str]:
    journal = journal_of(folders)
    return [f"Nothing is recorded in {journal.file}: {obstacle}."] if (obstacle := journal.obstacle()) else []
