"""Runs the engine over past transcripts, and leaves no trace."""

from collections.abc import Callable, Iterator, Mapping

from handrail.activity.describing import describe
from handrail.activity.entries import Entry
from handrail.events import TOOL_MOMENTS
from handrail.folders import Folders
from handrail.replay.history import Selection
from handrail.replay.playing import Played, Player, Setup
from handrail.replay.running import Replay
from handrail.replay.summary import Summary, summarise

__all__ = ["Replay", "Selection", "Setup", "Summary", "entries", "summarise"]


def entries(folders: Folders, environment: Mapping[str, str], selection: Selection) -> Iterator[Entry]:
    """What the activity record would hold of the tool calls, session by session."""
    return Replay(Setup(folders, dict(environment), selection)).observe(_describer)


def _describer(_: Player) -> Callable[[Played], Entry | None]:
    def entry(played: Played) -> Entry | None:
        if played.event.moment not in TOOL_MOMENTS or not played.step.is_hooked:
            return None
        tool = played.step.payload.tool_name
        return describe(played.event, played.verdict, played.assessment, tool=tool, time=played.time)

    return entry
