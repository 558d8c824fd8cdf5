"""What passes between the engine and the process that follows the transcripts, as lines of JSON."""

from msgspec import Struct, field

from handrail.config.settings import Budget


class Nudge(Struct, frozen=True):
    """An agent's session is at work."""

    number: int
    host: str
    session: str
    transcript: str
    budget: Budget


class Totals(Struct, frozen=True):
    answers: int = 0  # the number of the latest nudge
    day: str = ""
    today: float = 0.0
    hour_by_host: dict[str, float] = field(default_factory=dict)
    today_by_project: dict[str, float] = field(default_factory=dict)
    by_session: dict[str, float] = field(default_factory=dict)  # only those at work
    windows: dict[str, int] = field(default_factory=dict)  # by model; 0 where it is not known
    guessed_models: int = 0  # of those in use today
    time: float = 0.0
    importing: bool = False  # a long history is being read, so answers are slow
    trouble: str = ""
