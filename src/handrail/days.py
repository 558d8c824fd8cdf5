"""Days in the user's time zone. A zone of None is the machine's own."""

from datetime import date, datetime, time, tzinfo


def zone_named(name: str) -> tzinfo | None:
    """A ValueError says what the name must be."""
    if not name:
        return None
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo("UTC" if name.lower() == "utc" else name)
    except (KeyError, ValueError, OSError):
        raise ValueError("an IANA time zone, such as Europe/Berlin or UTC") from None


def day_of(seconds: float, zone: tzinfo | None) -> date:
    return datetime.fromtimestamp(seconds, zone).date()


def start_of(day: date, zone: tzinfo | None) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def local_time(epoch_seconds: float) -> str:
    return datetime.fromtimestamp(epoch_seconds).strftime("%Y-%m-%d %H:%M:%S")
