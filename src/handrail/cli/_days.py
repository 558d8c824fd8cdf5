"""Days and times as users type them."""

import math
import re
import time
from datetime import date, datetime, timedelta

import click

from handrail.days import start_of

_SECONDS = {"s": 1, "m": 60, "h": 3600}


def parse_day(text: str | None, today: date, option: str) -> date | None:
    if text is None:
        return None
    text = {"today": "1d", "yesterday": "2d"}.get(text.strip().lower(), text.strip())
    if days := re.fullmatch(r"([1-9]\d{0,3})d", text):
        return today - timedelta(int(days[1]) - 1)
    parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text) or re.fullmatch(
        r"(\d{4})(\d\d)(\d\d)", text
    )
    try:
        return min(
            max(date(*map(int, parts.groups() if parts else "000")), date(1970, 1, 2)), date(9000, 1, 1)
        )
    except ValueError:
        message = "it must be a day such as 2026-03-01 (year first), today, yesterday or 7d."
        raise click.BadParameter(message, param_hint=option) from None


def parse_time(text: str | None, option: str, *, at_end: bool = False) -> float | None:
    """In seconds since the epoch. A day stands for its start, or with `at_end` for its end."""
    if text is None:
        return None
    if ago := re.fullmatch(r"(\d{1,7}) ?([smh])", text.strip().lower()):
        return time.time() - int(ago[1]) * _SECONDS[ago[2]]
    try:
        if ":" in text:
            return datetime.fromisoformat(text.strip()).timestamp()
        day = parse_day(text, date.today(), option)
    except (ValueError, OverflowError, click.BadParameter):
        message = "it must be such as 10m, 2h, 7d, today, 2026-03-01 or 2026-03-01T14:30."
        raise click.BadParameter(message, param_hint=option) from None
    return start_of(day + timedelta(at_end), None) if day else None


def parse_period(since: str | None, until: str | None) -> tuple[float, float]:
    start, end = parse_time(since, "--since") or 0, parse_time(until, "--until", at_end=True) or math.inf
    if start >= end:
        raise click.UsageError("--since is after --until.")
    return start, end
