"""Plays all sessions, on several cores where that pays, and hands on each step's outcome once."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing
from typing import Any, Generic, NamedTuple, TypeVar

from handrail.replay.history import History, Log
from handrail.replay.playing import Mishaps, Played, Player, Setup
from handrail.replay.seen import Seen

T = TypeVar("T")

# Given a player, it makes the function that says what to keep of a step. That may cross processes.
Observer = Callable[[Player], Callable[[Played], T | None]]
Advance = Callable[[int], None]

_USUAL_JOBS = 4  # each holds about 200 MB
_BYTES_FOR_A_JOB = 1_000_000  # less is done before another process has loaded the rules
_SESSIONS_AHEAD = 64


class _Outcome(NamedTuple, Generic[T]):
    key: str
    may_be_copy: bool
    value: T


class _Task(NamedTuple):
    session: Sequence[Log]
    is_first_in_folder: bool


class _Worker(Generic[T]):
    def __init__(self, setup: Setup, observer: Observer[T]) -> None:
        self.player = Player(setup)
        self._observe = observer(self.player)

    def outcomes(self, task: _Task, mishaps: Mishaps, advance: Advance) -> Iterator[_Outcome[T]]:
        self.player.engine.begin_session(audits=task.is_first_in_folder)
        for played in self.player.play(task.session, mishaps, advance):
            if (value := self._observe(played)) is not None:
                log, step = played.log, played.step
                yield _Outcome(f"{log.host} {step.moment} {step.key}", log.may_hold_copies, value)


class Replay:
    def __init__(self, setup: Setup, jobs: int = 0) -> None:
        self.history = History(setup.folders.home, setup.environment, setup.selection)
        self.mishaps = Mishaps(self.history.skipped_lines, dict.fromkeys(self.history.problems))
        self._setup = setup
        self._jobs = jobs or min(os.cpu_count() or 1, _USUAL_JOBS, self.history.size // _BYTES_FOR_A_JOB)

    def observe(self, observer: Observer[T], advance: Advance = lambda _: None) -> Iterator[T]:
        """A fork plays the history that it has copied, and so inherits its state, but that counts once."""
        sessions, worker = self.history.sessions, _Worker(self._setup, observer)
        first = {session[0].folder: session for session in reversed(sessions)}
        tasks = (_Task(session, first[session[0].folder] is session) for session in sessions)
        jobs = min(self._jobs, len(sessions))
        if jobs > 1 and not worker.player.engine.ties_sessions(first, self._setup.environment):
            outcomes = self._in_processes(tasks, jobs, observer, advance)
        else:
            outcomes = (each for task in tasks for each in worker.outcomes(task, self.mishaps, advance))
        with closing(Seen()) as seen:
            yield from (each.value for each in outcomes if seen.is_new(each.key) or not each.may_be_copy)

    def _in_processes(
        self, tasks: Iterable[_Task], jobs: int, observer: Observer[T], advance: Advance
    ) -> Iterator[_Outcome[T]]:
        pool = ProcessPoolExecutor(jobs, initializer=_start, initargs=(self._setup, observer))
        started: deque[tuple[_Task, Future[tuple[list[_Outcome[T]], Mishaps]]]] = deque()

        def oldest() -> list[_Outcome[T]]:
            task, future = started.popleft()
            outcomes, mishaps = future.result()
            self.mishaps.add(mishaps)
            advance(sum(log.size for log in task.session))
            return outcomes

        try:
            for task in tasks:
                started.append((task, pool.submit(_work, task)))
                if len(started) >= _SESSIONS_AHEAD:
                    yield from oldest()
            while started:
                yield from oldest()
        except BrokenExecutor:
            raise OSError("A process of the replay was killed. If memory is short, try --jobs 1.") from None
        finally:
            pool.shutdown(cancel_futures=True)


_worker: _Worker[Any]  # in a process of the pool


def _start(setup: Setup, observer: Observer[Any]) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _worker
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback
    threading.Thread(target=end_with_parent, daemon=True).start()
    _worker = _Worker(setup, observer)


def _work(task: _Task) -> tuple[list[_Outcome[Any]], Mishaps]:
    mishaps = Mishaps()
    return list(_worker.outcomes(task, mishaps, lambda _: None)), mishaps
