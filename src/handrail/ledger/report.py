"""Sums the ledger by day, model, project, host or session."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import tzinfo
from functools import cache

from msgspec import Struct

from handrail.config.settings import Budget
from handrail.days import day_of
from handrail.folders import Folders
from handrail.ledger.book import Book, open_book
from handrail.ledger.entries import ledger_files, own_ledger, read_entries
from handrail.ledger.importing import catch_up
from handrail.transcripts.finding import archives, transcripts_in

GROUPS = ("date", "model", "project", "host", "session")
MANUAL = "manual"
_SLOT_SECONDS = 900  # every zone's midnight falls on a quarter of an hour

_SUMS = f"""
    SELECT CAST(time / {_SLOT_SECONDS} AS INTEGER), model, fast, file, sum(input), sum(output),
        sum(cache_write + cache_write_hour), sum(cache_read), sum(usd)
    FROM replies WHERE time >= ? AND time < ? GROUP BY 1, 2, 3, 4
"""


class Sum(Struct):
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0
    usd: float = 0.0

    def add(self, other: "Sum") -> None:
        self.input += other.input
        self.output += other.output
        self.cache_write += other.cache_write
        self.cache_read += other.cache_read
        self.usd += other.usd


class Item(Struct):
    date: str
    model: str
    project: str
    host: str
    session: str
    sum: Sum
    is_guess: bool = False


class Spending:
    """The transcripts' replies and the entries made by hand."""

    def __init__(self, book: Book, moved: Mapping[str, str], ledgers: Iterable[tuple[str, str]]) -> None:
        self._book = book
        query = "SELECT id, project, host, session, archive FROM files"
        self._files = {
            file: (os.fsdecode(project), host, session)
            for file, project, host, session, archive in book.rows(query)
            if host not in moved or moved[host] == os.fsdecode(archive)
        }
        read = [read_entries(path, project) for path, project in ledgers]
        self._entries = [entry for file in read for entry in file.entries]
        self.problems = [problem for file in read for problem in file.problems]

    def items(self, span: tuple[float, float], zone: tzinfo | None) -> Iterator[Item]:
        date_of = cache(lambda slot: day_of(slot * _SLOT_SECONDS, zone).isoformat())
        guessed = {model for model, tariff in self._book.tariffs.items() if tariff.is_guess}
        for slot, model, fast, file, *counts in self._book.connection.execute(_SUMS, span):
            if owner := self._files.get(file):
                yield Item(date_of(slot), model + "-fast" * fast, *owner, Sum(*counts), model in guessed)
        for entry in self._entries:
            if span[0] <= entry.time < span[1]:
                day = day_of(entry.time, zone).isoformat()
                yield Item(day, MANUAL, entry.project, MANUAL, entry.label or MANUAL, Sum(usd=entry.usd))


@contextmanager
def spending(
    folders: Folders, project: str, budget: Budget, environment: Mapping[str, str]
) -> Iterator[Spending]:
    """Reads what is new first. Where a variable moves a host's folder, only that folder counts."""
    found = archives(folders.home, environment)
    with open_book(folders.state) as book:
        book.use_prices(budget)
        catch_up(book, [transcript for archive in found for transcript in transcripts_in(archive)])
        others = {os.fsdecode(name) for (name,) in book.rows("SELECT DISTINCT project FROM files")}
        ledgers = {own_ledger(folders): ""}
        for root in (project, *filter(os.path.isabs, sorted(others))):
            for path in ledger_files(root, budget.ledgers, folders.home):
                ledgers.setdefault(os.path.realpath(path), root)
        moved = {archive.host: archive.folder for archive in found if not archive.is_usual}
        yield Spending(book, moved, ledgers.items())


def grouped(found: Iterable[Item], groups: Sequence[str]) -> dict[tuple[str, ...], Sum]:
    sums: dict[tuple[str, ...], Sum] = {}
    for item in found:
        sums.setdefault(tuple(getattr(item, group) for group in groups), Sum()).add(item.sum)
    return dict(sorted(sums.items()))
