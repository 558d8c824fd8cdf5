"""Sums entries up, in memory that grows with the time covered and not with the calls."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import accumulate

from msgspec import Struct

from handrail.activity.entries import Answer, Entry
from handrail.events import Moment

CALLS = "calls"
LATENCY_STEPS_MS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)

_SLOT_SECONDS = 900  # every zone's hours begin on a quarter of an hour
_MOST_BARS = 62
_STEP_HOURS = (1, 3, 6, 24, 7 * 24)
_FEWEST_HOURS = 12
_TIMED = {Moment.BEFORE_TOOL: "before", Moment.AFTER_TOOL: "after", Moment.FAILED_TOOL: "after"}

Counts = Counter[str]  # of CALLS, and of each answer but silence


class Latency(Struct, frozen=True):
    events: int
    median_ms: float
    p95_ms: float
    p99_ms: float
    histogram: list[int]  # up to each of LATENCY_STEPS_MS, and beyond


class Summary(Struct, frozen=True, kw_only=True):
    first: float | None
    last: float | None
    sessions: int
    totals: Counts
    uninterrupted: int  # calls that were neither asked about nor denied
    observed: int  # answers that the `observe` preset held back
    snapshots: int
    step_hours: int
    timeline: dict[datetime, Counts]  # by the local start of each step, with no gaps
    rules: dict[str, Counts]  # most frequent first, as are the tools and hosts
    tools: dict[str, Counts]
    hosts: dict[str, Counts]
    latency: dict[str, Latency]  # "before" and "after" a tool


def summarise(entries: Iterable[Entry]) -> Summary:
    slots: defaultdict[int, Counts] = defaultdict(Counter)
    rules, tools, hosts = (defaultdict[str, Counts](Counter) for _ in range(3))
    timings: defaultdict[str, Counter[float]] = defaultdict(Counter)
    sessions = set()
    first, last, uninterrupted, observed, snapshots = math.inf, -math.inf, 0, 0, 0
    for entry in entries:
        seconds, answer, is_call = entry.time.timestamp(), entry.finding, entry.event is Moment.BEFORE_TOOL
        first, last = min(first, seconds), max(last, seconds)
        sessions.add((entry.host, entry.session))
        slot = slots[int(seconds // _SLOT_SECONDS)]
        for name in [CALLS] * is_call + [answer.value] * (answer is not Answer.SILENT):
            slot[name] += 1
            hosts[entry.host][name] += 1
            tools[entry.tool][name] += 1
        for rule in entry.rules if answer is not Answer.SILENT else ():
            rules[rule][answer.value] += 1
        if entry.latency_ms is not None and entry.event in _TIMED:
            timings[_TIMED[entry.event]][entry.latency_ms] += 1
        uninterrupted += is_call and answer not in (Answer.ASK, Answer.DENY)
        observed += entry.would is not None
        snapshots += bool(entry.snapshot)
    tools.pop("", None)
    step_hours, timeline = _timeline(slots)
    return Summary(
        first=first if slots else None,
        last=last if slots else None,
        sessions=len(sessions),
        totals=sum(hosts.values(), Counter()),
        uninterrupted=uninterrupted,
        observed=observed,
        snapshots=snapshots,
        step_hours=step_hours,
        timeline=timeline,
        rules=dict(sorted(rules.items(), key=lambda item: -item[1].total())),
        tools=dict(sorted(tools.items(), key=lambda item: -item[1][CALLS])),
        hosts=dict(sorted(hosts.items(), key=lambda item: -item[1][CALLS])),
        latency={moment: _latency(timings[moment]) for moment in ("before", "after") if moment in timings},
    )


def _timeline(slots: dict[int, Counts]) -> tuple[int, dict[datetime, Counts]]:
    if not slots:
        return 1, {}
    local = [(datetime.fromtimestamp(slot * _SLOT_SECONDS), counts) for slot, counts in slots.items()]
    end = max(moment for moment, _ in local)
    start = min(end - timedelta(hours=_FEWEST_HOURS - 1), *(moment for moment, _ in local))
    hours = (end - start) / timedelta(hours=1)
    fitting = (step for step in _STEP_HOURS if hours / step < _MOST_BARS)
    step_hours = next(fitting, 24 * math.ceil(hours / 24 / _MOST_BARS))
    step = timedelta(hours=step_hours)
    start = start.replace(hour=start.hour - start.hour % step_hours, minute=0)
    timeline = {start + step * number: Counts() for number in range((end - start) // step + 1)}
    for moment, counts in local:
        timeline[start + (moment - start) // step * step].update(counts)
    return step_hours, timeline


def _latency(timings: Counter[float]) -> Latency:
    ordered = sorted(timings)
    ranks = list(accumulate(timings[ms] for ms in ordered))
    histogram = [0] * (len(LATENCY_STEPS_MS) + 1)
    for ms, count in timings.items():
        histogram[bisect_left(LATENCY_STEPS_MS, ms)] += count
    median, p95, p99 = (ordered[bisect_left(ranks, ranks[-1] * percent / 100)] for percent in (50, 95, 99))
    return Latency(ranks[-1], median, p95, p99, histogram)
