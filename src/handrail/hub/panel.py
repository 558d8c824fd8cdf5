"""The chosen models at work: loaded in the background, given a share of the time, and never fatal."""

import os
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.config.settings import Models
from handrail.hub.choices import ModelError, chosen, files_in, folder_of, threshold_of
from handrail.limits import Deadline
from handrail.printable import printable
from handrail.scan.hits import Channel, Score
from handrail.store import ForgivingStore, Shelf

if TYPE_CHECKING:
    from handrail.hub.model import Model

_TOLD = Shelf("model-trouble", str, limit=100, lifetime=30 * 86_400)  # by model and kind of trouble
_MAX_ATTEMPTS = 3
_RETRY_SECONDS = 60
_SHARE_OF_TIME = 0.5

Files = tuple[tuple[str, int, int], ...]  # path, size and time of change
Judges = list[tuple[Files, float]]  # each model's files and threshold: all that decides its scores


def _version_of(file: str) -> tuple[str, int, int]:
    status = os.stat(file)
    return file, status.st_size, status.st_mtime_ns


class _Seat:
    """One attempt to load one version of a model."""

    def __init__(self, files: Files, attempt: int) -> None:
        self.files = files
        self.attempt = attempt
        self.started = time.monotonic()
        self.settled = threading.Event()
        self.model: Model | None = None

    def has_failed(self) -> bool:
        return self.settled.is_set() and self.model is None

    def deserves_retry(self) -> bool:
        return (
            self.has_failed()
            and self.attempt < _MAX_ATTEMPTS
            and time.monotonic() - self.started > _RETRY_SECONDS
        )


class Sitting:
    """The models' part in one scan."""

    def __init__(self, seconds: float) -> None:
        self.time = Deadline(seconds)
        self.opinions: list[Callable[[str], list[Score]]] = []
        self.judges: Judges = []
        self.is_complete = True  # each of them has read all that it was given


class Panel:
    def __init__(self, home: Path, store: ForgivingStore) -> None:
        self._home = home
        self._store = store
        self._seats: dict[str, _Seat] = {}
        self._troubles: dict[str, str] = {}
        self._lock = threading.Lock()

    def judges(self, models: Models, channel: Channel) -> Judges:
        """Those who would sit, found without loading any."""
        judges = []
        for name in chosen(models):
            files, seat = self._files(name), self._seats.get(name)
            if files and not (seat and seat.files == files and seat.has_failed()):
                judges.append((files, threshold_of(name, models, channel)))
        return judges

    def is_ready(self, models: Models) -> bool:
        """Starts loading what is not."""
        seats = [self._seat(name) for name in chosen(models)]
        return all(seat is None or seat.settled.is_set() for seat in seats)

    def convene(self, models: Models, channel: Channel, deadline: Deadline) -> Sitting:
        sitting = Sitting(deadline.remaining() * _SHARE_OF_TIME)
        names = chosen(models)
        with self._lock:
            self._seats = {name: seat for name, seat in self._seats.items() if name in names}
        seats = {name: seat for name in names if (seat := self._seat(name))}
        for position, (name, seat) in enumerate(seats.items()):
            if seat.settled.wait(sitting.time.remaining()) and seat.model:
                share = 1 / (len(seats) - position)
                threshold = threshold_of(name, models, channel)
                sitting.opinions.append(partial(self._opinion, name, seat.model, threshold, sitting, share))
                sitting.judges.append((seat.files, threshold))
        return sitting

    def take_notices(self) -> list[str]:
        with self._lock:
            troubles, self._troubles = self._troubles, {}
        news = {
            topic: notice for topic, notice in troubles.items() if self._store.get(_TOLD, topic) != notice
        }
        for topic, notice in news.items():
            self._store.put(_TOLD, topic, notice)
        return list(news.values())

    def troubles(self) -> list[str]:
        return list(self._troubles.values())

    def _opinion(
        self, name: str, model: "Model", threshold: float, sitting: Sitting, share: float, text: str
    ) -> list[Score]:
        try:
            scores, read_all = model.rate(text, threshold, Deadline(sitting.time.remaining() * share))
        except ModelError as error:
            self._report(name, error)
            scores, read_all = [], False
        else:
            if not read_all:
                self._tell(
                    f"{name} slow", f"the model {name} is too slow to read all of a long text in time."
                )
        sitting.is_complete &= read_all
        return scores

    def _files(self, name: str) -> Files:
        try:
            return tuple(map(_version_of, files_in(folder_of(name, self._home, self._store))))
        except (ModelError, OSError) as error:
            self._report(name, error)
            return ()

    def _seat(self, name: str) -> _Seat | None:
        if not (files := self._files(name)):
            return None
        with self._lock:
            seat = self._seats.get(name)
            if seat is None or seat.files != files or seat.deserves_retry():
                attempt = seat.attempt + 1 if seat and seat.files == files else 1
                seat = self._seats[name] = _Seat(files, attempt)
                threading.Thread(target=self._load, args=(name, seat), daemon=True).start()
            return seat

    def _load(self, name: str, seat: _Seat) -> None:
        try:
            from handrail.hub.model import Model  # imports numpy and its like

            seat.model = Model([file for file, _, _ in seat.files])
            if self._store.get(_TOLD, name):
                self._store.put(_TOLD, name, None)  # should it break again, that is news
        except (ModelError, ImportError) as error:
            self._report(name, error)
        finally:
            seat.settled.set()

    def _report(self, name: str, error: Exception) -> None:
        self._tell(name, f"the model {name} cannot be used: {error}.")

    def _tell(self, topic: str, trouble: str) -> None:
        with self._lock:
            self._troubles[topic] = (
                f"Handrail: {printable(trouble)} The bundled model still reads everything."
            )
