"""The report's page."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import islice
from pathlib import Path

from handrail import __version__
from handrail.hosts import HOSTS
from handrail.report.charts import Column, columns, legend, row_bar
from handrail.report.markup import Content, Markup, tag
from handrail.report.spend import Spend
from handrail.report.summary import CALLS, LATENCY_STEPS_MS, Counts, Summary
from handrail.rules.catalog import catalog

_ANSWERS = {"deny": "Denied", "ask": "Asked", "mask": "Masked", "note": "Noted"}
_MOMENTS = {"before": "Before a tool", "after": "After a tool"}
_STEPS = {1: "hour", 24: "day", 168: "week"}
_TOP = 8
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)


def page(summary: Summary, spend: Spend, *, is_replay: bool) -> str:
    title = "Handrail replay" if is_replay else "Handrail report"
    style = Markup(Path(__file__).with_name("style.css").read_text())
    cards = [_spend(spend), _latency(summary, is_replay)]
    if summary.timeline:
        cards = [*_timelines(summary), *cards, _rules(summary), _usage(summary)]
    body = [
        tag("header", tag("h1", title), tag("p", _scope(summary))),
        (tag("p.notice", notice) for notice in _notices(summary, is_replay)),
        _tiles(summary),
        tag("div.cards", cards),
        tag("footer", f"Handrail {__version__}. This page holds no command, path, prompt or output."),
    ]
    head = tag("head", _HEAD, tag("title", title), tag("style", style))
    return f"<!doctype html>\n{tag('html', head, tag('body', tag('main', body)), lang='en')}\n"


def _scope(summary: Summary) -> str:
    if summary.first is None or summary.last is None:
        return "No calls"
    first, last = (datetime.fromtimestamp(seconds).astimezone() for seconds in (summary.first, summary.last))
    days = " to ".join(dict.fromkeys(f"{_day(each)} {each.year}" for each in (first, last)))
    return f"{days} ({last:%Z}) · {_counted(summary.sessions, 'session')}"


def _notices(summary: Summary, is_replay: bool) -> Iterator[str]:
    if not summary.timeline:
        yield (
            "No transcript holds a call in this period."
            if is_replay
            else "Nothing is recorded for this period."
        )
    elif is_replay:
        yield "This is what Handrail would have done in your past sessions, judged against today's files."
    elif summary.observed:
        yield (
            f"The observe preset held back {_counted(summary.observed, 'intervention')}. "
            "Each is counted here as if it had been made."
        )


def _tiles(summary: Summary) -> Markup:
    calls = summary.totals[CALLS]
    # Rounded down: 100% must mean that nothing was interrupted.
    share = f"{summary.uninterrupted * 1000 // calls / 10:g}%" if calls else "-"
    tiles = [("", "Tool calls", f"{calls:,}"), ("", "Uninterrupted", share)]
    tiles += [(f".{name}", text, f"{summary.totals[name]:,}") for name, text in _ANSWERS.items()]
    tiles += [("", "Saved for undo", f"{summary.snapshots:,}")] * bool(summary.snapshots)
    return tag(
        "dl.tiles",
        (
            tag("div", tag("dt", colour and tag(f"i{colour}"), text), tag("dd", value))
            for colour, text, value in tiles
        ),
    )


def _timelines(summary: Summary) -> Iterator[Markup]:
    hours = summary.step_hours
    step = _STEPS.get(hours) or (f"{hours} hours" if hours < 24 else f"{hours // 24} days")
    for title, names in (("Tool calls", {CALLS: "Calls"}), ("Interventions", _ANSWERS)):
        data = []
        for start, counts in summary.timeline.items():
            when = f"{_day(start)} {start:%H:%M}" if hours < 24 else f"{_day(start)} {start.year}"
            label = f"{start:%H:%M}" if hours == 1 and len(summary.timeline) <= 24 else _label(start, hours)
            hint = ", ".join(f"{counts[name]:,} {text.lower()}" for name, text in names.items())
            data.append(Column(label, {name: counts[name] for name in names}, f"{when}: {hint}"))
        key = legend(names) if len(names) > 1 else ""
        yield _card(title, [f"per {step}", key], columns(f"{title} per {step}", data))


def _label(start: datetime, step_hours: int) -> str:
    if step_hours < 24:
        return f"{start:%a %H:%M}" if step_hours < 6 else _day(start)
    return _day(start) if step_hours <= 168 else f"{start:%b %Y}"


def _spend(spend: Spend) -> Markup:
    total, budget = sum(spend.usd_by_day.values()), spend.daily_budget_usd
    if not total:
        reason = (
            "The costs could not be read." if spend.problems else "No transcript shows a cost in this period."
        )
        return _card("Spending", "", tag("p.empty", reason))
    over = [day for day, usd in spend.usd_by_day.items() if budget and usd > budget]
    data = [
        Column(_day(day), {"deny" if day in over else "usd": usd}, f"{_day(day)}: ${usd:,.2f}")
        for day, usd in spend.usd_by_day.items()
    ]
    chart = columns("Dollars per day", data, show=_dollars, limit=budget, smallest_step=0.01)
    against = (
        f"{_counted(len(over), 'day')} over the budget of {_dollars(budget)}" if budget else "no daily budget"
    )
    return _card("Spending", f"${total:,.2f} in {_counted(len(data), 'day')} at API prices, {against}", chart)


def _latency(summary: Summary, is_replay: bool) -> Markup:
    if not summary.latency:
        reason = "A replay runs no hook, so nothing was timed." if is_replay else "No call was timed."
        return _card("Hook latency", "", tag("p.empty", reason))
    labels = [*(f"≤{ms:g}" for ms in LATENCY_STEPS_MS), f">{LATENCY_STEPS_MS[-1]}"]
    data = []
    for number, label in enumerate(labels):
        parts = {moment: each.histogram[number] for moment, each in summary.latency.items()}
        data.append(Column(label, parts, f"{label} ms: {sum(parts.values()):,}"))
    while len(data) > 6 and not any(data[-1].parts.values()):
        data.pop()
    rows = [
        [
            [tag(f"i.{moment}"), _MOMENTS[moment]],
            *(f"{ms:,.1f} ms" for ms in (each.median_ms, each.p95_ms, each.p99_ms)),
        ]
        for moment, each in summary.latency.items()
    ]
    chart = columns("Checks by milliseconds", data, most_labels=8)
    return _card(
        "Hook latency",
        "checks by milliseconds from payload to verdict",
        tag("div.short", chart),
        _table(["", "Median", "95%", "99%"], rows),
    )


def _rules(summary: Summary) -> Markup:
    if not summary.rules:
        return _card("Top rules", "", tag("p.empty", "No rule was met."))
    longest = max(counts.total() for counts in summary.rules.values())
    rows: list[list[Content]] = [
        [
            [tag("code", rule), tag("small", catalog()[rule].reason) if rule in catalog() else ""],
            row_bar({name: counts[name] for name in _ANSWERS}, longest),
            f"{counts.total():,}",
        ]
        for rule, counts in islice(summary.rules.items(), _TOP)
    ]
    return _card("Top rules", _share_shown(summary.rules), tag("div.rules", _table([], rows)))


def _usage(summary: Summary) -> Markup:
    def rows(counted: Mapping[str, Counts], is_code: bool) -> list[list[Content]]:
        return [
            [tag("code", name) if is_code else name, *(f"{counts[key]:,}" for key in (CALLS, *_ANSWERS))]
            for name, counts in islice(counted.items(), _TOP)
        ]

    hosts = {HOSTS[name].title if name in HOSTS else name: counts for name, counts in summary.hosts.items()}
    table = _table(["", "Calls", *_ANSWERS.values()], rows(hosts, False), rows(summary.tools, True))
    return _card("Agents and top tools", _share_shown(summary.tools), table)


def _card(title: str, remark: Content, *content: Content) -> Markup:
    return tag("section", tag("div.heading", tag("h2", title), tag("div.remark", remark)), *content)


def _table(headings: Sequence[str], *groups: Sequence[Sequence[Content]]) -> Markup:
    head = tag("thead", tag("tr", (tag("th", heading) for heading in headings))) if headings else ""
    bodies = (tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows)) for rows in groups)
    return tag("table", head, bodies)


def _share_shown(counted: Mapping[str, Counts]) -> str:
    return f"{_TOP} of {len(counted):,}" if len(counted) > _TOP else ""


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _day(day: date) -> str:
    return f"{day.day} {day:%b}"


def _dollars(usd: float) -> str:
    return f"${usd:,.2f}".removesuffix(".00")
