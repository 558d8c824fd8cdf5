"""What a scan finds. Offsets count characters in the text as it was given."""

from enum import StrEnum

from msgspec import Struct


class Channel(StrEnum):
    """Where a text comes from, which decides how much instructing is normal in it."""

    TOOL_OUTPUT = "tool output"
    INSTRUCTION_FILE = "instruction file"


class Score(Struct, frozen=True):
    """A passage that a classifier rates above its threshold."""

    start: int
    end: int
    probability: float
    strong: bool = False  # it is also above the stricter threshold at which it may corroborate a rule


class Hit(Struct, frozen=True):
    """A passage that tries to instruct the agent."""

    start: int
    end: int
    rules: tuple[str, ...]  # ids that start with "injection/", the most telling first
    sure: bool = False  # two independent signals agree, or one has no innocent reading


class Sensitive(Struct, frozen=True):
    """A secret, or a piece of personal data."""

    start: int
    end: int
    kind: str  # the TYPE of its placeholder, such as GITHUB_TOKEN or EMAIL
    service: str = ""  # whom a secret is for: a key of `services` in hosts.toml, "nobody", or empty
    by_format: bool = False  # its own shape shows what it is, not just the place where it stands
