"""`handrail costs`: what agents have spent."""

import atexit
import csv
import gc
import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

import click
import msgspec

from handrail.cli._days import parse_day
from handrail.cli._shared import json_option, print_json, say, warn
from handrail.config.settings import USUAL_DAILY_USD, Budget
from handrail.days import day_of, start_of, zone_named
from handrail.folders import Folders
from handrail.ledger import entries
from handrail.ledger.report import GROUPS, Item, Sum, grouped, spending
from handrail.policy.sources import Sources
from handrail.printable import printable
from handrail.projects import project_root
from handrail.store import ForgivingStore, Store

_BAR_WIDTH = 20
_TABLE_DAYS = 30
_ALL_TIME = (0.0, float("inf"))


@click.group(invoke_without_command=True)
@click.option(
    "--by", "groups", multiple=True, type=click.Choice(["day", *GROUPS[1:]]), help="May be repeated."
)
@click.option(
    "--since", metavar="DATE", help="The first day: 2026-03-01, today, yesterday, or 7d for a week."
)
@click.option("--until", metavar="DATE", help="The last day.")
@click.option("--timezone", metavar="ZONE", help="Where days begin, such as Europe/Berlin.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--line", "as_line", is_flag=True, help="Print one line, for a status line.")
@click.pass_context
def command(
    context: click.Context,
    groups: Sequence[str],
    since: str | None,
    until: str | None,
    timezone: str | None,
    as_json: bool,
    as_csv: bool,
    as_line: bool,
) -> None:
    """Show what agents have spent, at API prices.

    The table shows 30 days, by day. JSON and CSV hold all days, by day and model.

    \b
    Examples:
      handrail costs --since 7d --by model
      handrail costs add 1.25 nightly evaluation
    """
    if context.invoked_subcommand:
        return
    if as_json + as_csv + as_line > 1:
        raise click.UsageError("Choose one of --json, --csv and --line.")
    gc.disable()  # an import makes many objects and no cycles
    context.call_on_close(gc.enable)
    atexit.register(gc.freeze)  # else leaving would search them all once more
    folders, project, budget, problems = _surroundings()
    try:
        zone = zone_named(timezone or budget.timezone)
    except ValueError as error:
        raise click.BadParameter(f"it must be {error}.", param_hint="--timezone") from None
    now, is_table = time.time(), not (as_json or as_csv or as_line)
    today = day_of(now, zone)
    first, last = (
        parse_day(since or (f"{_TABLE_DAYS}d" if is_table else None), today, "--since"),
        parse_day(until, today, "--until"),
    )
    if last and not since:
        first = None
    if first and last and first > last:
        raise click.UsageError("--since is after --until.")
    span = (
        start_of(first, zone) if first else 0,
        start_of(last + timedelta(1), zone) if last else _ALL_TIME[1],
    )
    names = list(dict.fromkeys("date" if group == "day" else group for group in groups))
    with spending(folders, project, budget, os.environ) as spent:
        so_far = list(spent.items((start_of(today, zone), start_of(today + timedelta(1), zone)), zone))
        if as_line:
            say(_line(so_far, _usd(spent.items((now - 3600, now + 3600), zone)), budget))
            return
        items = list(spent.items(span, zone))
    warn([*problems, *spent.problems, *_guesses(items, budget)])
    if is_table:
        _print_table(grouped(items, names or ["date"]), names or ["date"], first)
        _print_budget(so_far, project, budget)
    else:
        _print_rows(items, names or ["date", "model"], as_json)


@command.command(context_settings={"ignore_unknown_options": True})
@click.argument("amount")
@click.argument("words", metavar="[LABEL]", nargs=-1)
@click.option("--label", default="", help="What it was for.")
def add(amount: str, words: Sequence[str], label: str) -> None:
    """Record a cost that no transcript shows, in dollars."""
    if unknown := [word for word in words if word.startswith("--")]:
        raise click.NoSuchOption(unknown[0])
    if not re.fullmatch(r"\$?(?:\d{1,9}(?:\.\d*)?|\.\d+)", amount):
        raise click.BadParameter(
            "it must be a number of dollars, 0 or more, such as 1.25.", param_hint="AMOUNT"
        )
    folders, project, budget, _ = _surroundings()
    path = entries.ledger_to_write(project, budget, folders)
    entry = entries.Entry(time.time(), float(amount.lstrip("$")), project, (label or " ".join(words))[:200])
    entries.append_entry(path, entry, name_project=path == entries.own_ledger(folders))
    say(f"Added ${entry.usd:,.2f} to {path}.")


def _surroundings() -> tuple[Folders, str, Budget, Sequence[str]]:
    folders, project = Folders.for_user(), project_root(".")
    sources = Sources(folders, ForgivingStore(Store(folders.state)), typed=True)
    config = sources.config([project], os.environ, os.getcwd())
    return folders, project, config.settings.budget, config.problems


def _usd(items: Iterable[Item]) -> float:
    return sum(item.sum.usd for item in items)


def _guesses(items: Sequence[Item], budget: Budget) -> list[str]:
    price = budget.fallback_price
    return [
        f"{model} has no known price, so it is charged the fallback of ${price.input:g} in and "
        f"${price.output:g} out per million tokens. Set its own in budget.prices."
        for model in sorted({item.model for item in items if item.is_guess})
    ]


def _line(today: Sequence[Item], hour: float, budget: Budget) -> str:
    limit = f" of ${budget.daily_usd:,.2f}" if budget.daily_usd else ""
    return f"${_usd(today):,.2f}{limit} today | ${hour:,.2f} last hour | API-equivalent"


def _print_rows(items: Sequence[Item], names: Sequence[str], as_json: bool) -> None:
    rows = [
        dict(zip(names, key, strict=True)) | msgspec.structs.asdict(total) | {"usd": round(total.usd, 8)}
        for key, total in grouped(items, names).items()
    ]
    if as_json:
        print_json(rows)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([*names, *Sum.__struct_fields__])
    for row in rows:
        writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in row.values()])


def _as_text(cell: str) -> str:
    """A spreadsheet would take it for a formula."""
    return "'" * cell.startswith(("=", "+", "-", "@")) + printable(cell)


def _print_table(sums: dict[tuple[str, ...], Sum], names: Sequence[str], first: date | None) -> None:
    if not sums:
        say(f"Nothing was spent{f' since {first}' if first else ''}.")
        return
    rows = list(sums.items()) if names[0] == "date" else sorted(sums.items(), key=lambda row: -row[1].usd)
    total, dearest = Sum(), max(each.usd for each in sums.values())
    table = [
        [*(name.capitalize() for name in names), "Input", "Output", "Cache write", "Cache read", "USD", ""]
    ]
    for key, each in rows:
        total.add(each)
        bar = "█" * round(_BAR_WIDTH * each.usd / dearest) if dearest else ""
        table.append([*(printable(part) or "-" for part in key), *_figures(each), bar])
    table.append(["Total", *[""] * (len(names) - 1), *_figures(total), ""])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for *cells, bar in table:
        aligned = (
            cell.ljust(width) if column < len(names) else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(cells, widths, strict=False))
        )
        say("  ".join([*aligned, bar]).rstrip())


def _figures(total: Sum) -> list[str]:
    tokens = (total.input, total.output, total.cache_write, total.cache_read)
    return [*(f"{count:,}" for count in tokens), f"${total.usd:,.2f}"]


def _print_budget(today: Sequence[Item], project: str, budget: Budget) -> None:
    def left(spent: float, limit: float) -> str:
        return f"${spent:,.2f} of ${limit:,.2f}, ${max(limit - spent, 0):,.2f} left"

    say()
    remark = "" if budget.daily_usd else " (a guide only: no daily limit is set)"
    say(f"Today: {left(_usd(today), budget.daily_usd or USUAL_DAILY_USD)}{remark}.")
    if limit := budget.project_daily_usd:
        say(f"This project today: {left(_usd(item for item in today if item.project == project), limit)}.")
    say("Dollars are API-equivalent: list prices for the tokens. On a subscription they are not a bill.")
