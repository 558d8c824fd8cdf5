"""The process that keeps the ledger current while agents work.

It reads nudges from its standard input and writes totals to its output. It ends when that input closes or
falls silent, so it never outlives the daemon. The daemon thus never holds the price library or an import.
"""

import os
import select
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from handrail.days import day_of, start_of, zone_named
from handrail.folders import Folders
from handrail.ledger.book import Book, open_book
from handrail.ledger.importing import is_far_behind, steps
from handrail.ledger.messages import Nudge, Totals
from handrail.store import StoreError
from handrail.transcripts.finding import Transcript, archives, sub_agents_of, transcript_at, transcripts_in
from handrail.transcripts.lines import Records

IDLE_SECONDS = 120
_POLL_SECONDS = 1.0  # Claude Code may write a reply after the hook has run
_SWEEP_SECONDS = 60
_RECOUNT_SECONDS = 10  # with no new reply, the hour's total still falls
_NICENESS = 5
_HOUR = 3600
_DONE = object()

_NUDGES = Records(Nudge)

_SPENT = "SELECT {}, sum(usd) FROM replies JOIN files ON file = id WHERE time >= ? AND time < ? GROUP BY 1"
_SPENT_IN_SESSION = "SELECT total(usd) FROM files JOIN replies ON file = id WHERE session = ?"


class Follower:
    def __init__(self, book: Book, home: Path) -> None:
        self._book = book
        self._home = home
        self._archives = set(archives(home, {}))
        self._at_work: dict[Transcript, tuple[str, float]] = {}  # its session, and when it was last named
        self._latest: Nudge | None = None
        self._unread = b""
        self._sweep: Iterator[None] | None = None
        self._next_sweep = 0.0
        self._counted: tuple[object, Totals] | None = None  # the latest totals, and what they depend on

    def run(self) -> None:
        heard = time.monotonic()
        while self._sweep or time.monotonic() - heard < IDLE_SECONDS:
            if select.select([0], [], [], 0 if self._sweep else _POLL_SECONDS)[0]:
                if not self._listen():
                    return
                heard = time.monotonic()
            if self._latest:
                self._follow(self._latest)
                self._sweep_on()

    def _listen(self) -> bool:
        received = os.read(0, 1 << 16)
        *lines, self._unread = (self._unread + received).split(b"\n")
        for nudge in filter(None, map(_NUDGES.decode, lines)):
            self._latest = nudge
            if transcript := transcript_at(nudge.host, nudge.transcript, self._home):
                self._at_work[transcript] = (nudge.session, time.monotonic())
                if transcript.archive not in self._archives:
                    self._archives.add(transcript.archive)
                    self._next_sweep = 0
        return bool(received)

    def _follow(self, nudge: Nudge) -> None:
        oldest = time.monotonic() - IDLE_SECONDS
        self._at_work = {transcript: work for transcript, work in self._at_work.items() if work[1] > oldest}
        is_first = not self._counted
        if is_first and is_far_behind(self._book, self._all_transcripts()):
            self._tell_totals(nudge, importing=True)  # at once, so that nobody waits
        self._book.use_prices(nudge.budget)
        for transcript, (session, _) in self._at_work.items():
            # One step only: a long history must not hold up the answer. The next round reads on.
            next(steps(self._book, [transcript, *sub_agents_of(transcript, session)]), None)
        if is_first:
            self._sweep_on()  # the first answer should know what other sessions have spent today
            os.nice(_NICENESS)
        self._tell_totals(nudge, importing=bool(self._sweep))

    def _tell_totals(self, nudge: Nudge, *, importing: bool) -> None:
        changes = (self._book.connection.total_changes, self._book.rows("PRAGMA data_version"))
        basis = (changes, nudge.budget.timezone, set(self._at_work), time.time() // _RECOUNT_SECONDS)
        if not self._counted or self._counted[0] != basis:
            self._counted = (basis, self._totals(nudge))
        _tell(msgspec.structs.replace(self._counted[1], answers=nudge.number, importing=importing))

    def _all_transcripts(self) -> Iterator[Transcript]:
        return (transcript for archive in list(self._archives) for transcript in transcripts_in(archive))

    def _sweep_on(self) -> None:
        if not self._sweep and time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            self._sweep = steps(self._book, self._all_transcripts())
        if self._sweep and next(self._sweep, _DONE) is _DONE:
            self._sweep = None

    def _totals(self, nudge: Nudge) -> Totals:
        book, now, zone = self._book, time.time(), zone_named(nudge.budget.timezone)
        day = day_of(now, zone)
        midnight, end = start_of(day, zone), now + _HOUR  # an agent's clock may run ahead
        projects = book.rows(_SPENT.format("project"), midnight, end)
        models = book.rows("SELECT DISTINCT model FROM replies WHERE time >= ?", midnight)
        sessions = {session for session, _ in self._at_work.values()}
        return Totals(
            day=day.isoformat(),
            today=sum(usd for _, usd in projects),
            hour_by_host=dict(book.rows(_SPENT.format("host"), now - _HOUR, end)),
            today_by_project={project.decode(errors="replace"): usd for project, usd in projects},
            by_session={session: book.rows(_SPENT_IN_SESSION, session)[0][0] for session in sessions},
            windows={model: tariff.window for model, tariff in book.tariffs.items()},
            guessed_models=sum(book.tariff(model).is_guess for (model,) in models),
            time=now,
        )


def _tell(totals: Totals) -> None:
    with open(1, "wb", closefd=False) as output:
        output.write(msgspec.json.encode(totals) + b"\n")


def main(home: str) -> None:
    with suppress(BrokenPipeError):
        try:
            with open_book(Folders.for_hook(Path(home)).state) as book:
                Follower(book, Path(home)).run()
        except (StoreError, ImportError, PermissionError) as error:
            _tell(Totals(trouble=str(error).encode(errors="replace").decode()))
