"""What agents spent on the days that a report covers."""

import time
from collections.abc import Mapping
from datetime import date, timedelta

from msgspec import Struct

from handrail.config.settings import Budget
from handrail.days import day_of, start_of, zone_named
from handrail.folders import Folders
from handrail.ledger.report import grouped, spending
from handrail.projects import project_root
from handrail.report.summary import Summary
from handrail.store import StoreError

_FEWEST_DAYS, _MOST_DAYS = 14, 92


class Spend(Struct, frozen=True):
    usd_by_day: dict[date, float]  # with no gaps
    daily_budget_usd: float  # 0 is none
    problems: list[str]


def spend_in(
    summary: Summary, since: float, folders: Folders, budget: Budget, environment: Mapping[str, str]
) -> Spend:
    zone, now = zone_named(budget.timezone), time.time()
    last = day_of(min(summary.last or now, now), zone)
    first = day_of(since or summary.first or now, zone)
    count = min(max((last - first).days + 1, 1 if since else _FEWEST_DAYS), _MOST_DAYS)
    days = [last - timedelta(back) for back in reversed(range(count))]
    try:
        with spending(folders, project_root("."), budget, environment) as spent:
            span = (start_of(days[0], zone), start_of(last + timedelta(1), zone))
            sums = grouped(spent.items(span, zone), ["date"])
    except (StoreError, OSError) as error:
        return Spend({}, budget.daily_usd, [f"Spending is left out. {error}"])
    usd = {date.fromisoformat(day): each.usd for (day,), each in sums.items()}
    return Spend({day: usd.get(day, 0.0) for day in days}, budget.daily_usd, spent.problems)
