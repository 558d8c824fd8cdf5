"""Holds spending to the user's limits, and warns when it is fast."""

import math
import os
import time

from handrail.budget.manual import ManualCosts
from handrail.budget.payers import pays_by_key
from handrail.config.settings import USUAL_DAILY_USD
from handrail.content.visit import Visit
from handrail.days import day_of, start_of, zone_named
from handrail.events import Moment
from handrail.folders import Folders
from handrail.ledger.link import Link
from handrail.policy.records import is_news
from handrail.printable import printable
from handrail.rules.catalog import catalog
from handrail.store import Shelf

VELOCITY = "budget/velocity"
_HOUR = 3600
_CLOCK_SLACK_SECONDS = 300
_FRESH_SECONDS = 30
_PAYER_SECONDS = 60

_DOUBLINGS_TOLD = Shelf("velocity", int, limit=200, lifetime=_HOUR)  # by agent session


class SpendingGuard:
    def __init__(self, folders: Folders, link: Link) -> None:
        self._home = folders.home
        self._link = link
        self._manual = ManualCosts(folders)
        self._payers: dict[str, tuple[bool, float]] = {}  # by host: whether a key pays, and when we looked

    def judge(self, visit: Visit) -> None:
        event, budget = visit.event, visit.settings.budget
        awaited = self._link.nudge(event, budget) if visit.live else 0
        problems = self._manual.refresh(visit.project, budget)
        if budget.has_limit and self._link.trouble:
            problems.append(f"Spending limits are not being enforced. {printable(self._link.trouble)}")
        if visit.live:
            visit.result.user_notes += (
                f"Handrail: {text}" for text in problems if is_news(visit.store, text)
            )
        if event.moment is Moment.BEFORE_TOOL:
            if budget.has_limit and event.call:
                self._link.wait(awaited)
                self._hold_to_limits(visit)
        elif event.moment is not Moment.START and not event.by_sub_agent:
            self._watch_velocity(visit)

    def _hold_to_limits(self, visit: Visit) -> None:
        budget, totals, now = visit.settings.budget, self._link.totals, time.time()
        zone = zone_named(budget.timezone)
        day = day_of(now, zone)
        today = here = 0.0
        if totals.day == day.isoformat():
            project = os.fsencode(visit.project).decode(errors="replace")
            today, here = totals.today, totals.today_by_project.get(project, 0.0)
        for entry in self._manual.since(start_of(day, zone), now + _CLOCK_SLACK_SECONDS):
            today += entry.usd
            here += entry.usd if entry.project == visit.project else 0
        for rule, spent, limit in (
            ("budget/daily", today, budget.daily_usd),
            ("budget/project", here, budget.project_daily_usd),
            ("budget/session", totals.by_session.get(visit.event.session, 0.0), budget.session_usd),
        ):
            if limit and round(spent, 8) >= limit:
                guessed = ", partly at the fallback price" * bool(totals.guessed_models)
                visit.meet(rule, f"{_dollars(spent)} of {_dollars(limit)}, API-equivalent{guessed}")

    def _watch_velocity(self, visit: Visit) -> None:
        budget, totals, now = visit.settings.budget, self._link.totals, time.time()
        share = (budget.daily_usd or USUAL_DAILY_USD) * budget.hourly_percent / 100
        if not share or budget.velocity == "never":
            return
        spent = sum(entry.usd for entry in self._manual.since(now - _HOUR, now + _CLOCK_SLACK_SECONDS))
        by_host = totals.hour_by_host if now - totals.time < _FRESH_SECONDS else {}
        if spent + sum(by_host.values()) <= share or not visit.is_on(VELOCITY):
            return
        counts_all = budget.velocity == "always" or budget.daily_usd  # whoever sets a budget wants to know
        spent += sum(usd for host, usd in by_host.items() if counts_all or self._pays_by_key(host, visit))
        doublings = int(min(spent / share, 1e18)).bit_length() if round(spent, 8) > share else 0
        told = visit.store.get(_DOUBLINGS_TOLD, visit.session) or 0
        if doublings > told and _is_first(doublings, visit):
            note = (
                f"the last hour cost {_dollars(spent)} (API-equivalent), {spent / share:,.1f} times "
                f"its share of the daily budget ({_dollars(share)})."
            )
            visit.tell_user(VELOCITY, f"{note} `handrail costs --by session` shows where it went.")
            visit.tell_model(VELOCITY, f"{note} {catalog()[VELOCITY].safer}")

    def _pays_by_key(self, host: str, visit: Visit) -> bool:
        pays, when = self._payers.get(host, (False, -math.inf))
        if host == visit.event.host and time.monotonic() - when > _PAYER_SECONDS:
            pays = pays_by_key(visit.event, self._home)
            self._payers[host] = (pays, time.monotonic())
        return pays


def _is_first(doublings: int, visit: Visit) -> bool:
    """Of several calls at once, one tells."""
    told = [0]

    def raise_level(level: int | None) -> int:
        told[0] = level or 0
        return max(told[0], doublings)

    if visit.live:
        visit.store.update(_DOUBLINGS_TOLD, visit.session, raise_level)
    return doublings > told[0]


def _dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.01 else f"${usd:.4f}"
