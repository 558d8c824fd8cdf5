"""How each export is doing, for `status`, `doctor` and `export`."""

import time

from msgspec import Struct

from handrail.activity.entries import entries_in
from handrail.activity.journal import DAY, Reader
from handrail.config.servers import shown
from handrail.config.settings import Export
from handrail.days import local_time
from handrail.export import targets
from handrail.export.destination import ExportError
from handrail.export.outbox import Outbox
from handrail.folders import Folders
from handrail.policy.sources import own_config

_OVERFLOW_NEWS_SECONDS = 7 * DAY
_GRACE_SECONDS = 120.0


class Standing(Struct, frozen=True, kw_only=True):
    name: str
    server: str
    waiting: int
    delivered_at: float | None
    problems: list[str]

    def describe(self) -> str:
        last = (
            f"last delivery {local_time(self.delivered_at)}" if self.delivered_at else "nothing delivered yet"
        )
        place = f" at {self.server}" if self.server else ""
        return f"{targets.TITLES[self.name]}{place}: {self.waiting:,} waiting, {last}"


def standings(folders: Folders) -> list[Standing]:
    """As the hook has them, whatever this process's variables say."""
    settings = own_config(Folders.for_hook(folders.home)).settings.export
    return [_standing(name, folders, settings) for name in targets.switched_on(settings, folders.home)]


def _standing(name: str, folders: Folders, settings: Export) -> Standing:
    outbox, server, troubles = Outbox(folders, name), "", []
    progress, waiting = outbox.progress(), outbox.waiting()
    try:
        server = shown(targets.destination(name, settings, folders.home).url)
    except ExportError as error:
        troubles.append(f"cannot run: {error}.")
    else:
        if waiting and progress.failing_since:
            troubles.append(f"is stuck since {local_time(progress.failing_since)}: {progress.error}.")
        elif waiting and _age_of_oldest(outbox) > settings.flush_seconds + _GRACE_SECONDS:
            troubles.append("has entries that are overdue. `handrail export` sends them.")
    if obstacle := outbox.journal.obstacle():
        troubles.append(f"cannot keep entries in {outbox.journal.file}: {obstacle}.")
    if (overflow := outbox.overflowed_at()) and time.time() - overflow < _OVERFLOW_NEWS_SECONDS:
        troubles.append(f"dropped its oldest entries at {local_time(overflow)}, past export.outbox_mb.")
    return Standing(
        name=name,
        server=server,
        waiting=waiting,
        delivered_at=progress.delivered_at,
        problems=[f"The {targets.TITLES[name]} export {trouble}" for trouble in troubles],
    )


def _age_of_oldest(outbox: Outbox) -> float:
    entries = entries_in(Reader(outbox.journal).new_lines())
    return next((time.time() - entry.time.timestamp() for entry in entries), 0)
