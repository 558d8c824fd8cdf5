"""Predicts what a command would cost, and holds it to the cap."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from handrail.config.layers import UNTRUSTED_RULES
from handrail.config.patterns import SECONDS_PER_LIST, compile_own_pattern, compile_pattern
from handrail.config.settings import CostRule
from handrail.content.visit import Visit
from handrail.effects.model import Run
from handrail.events import ShellCall
from handrail.guards.custom import line_without_data, text_without_data
from handrail.limits import Deadline
from handrail.rules.loading import load
from handrail.verdicts import Span

RULE = "budget/dispatch"
_MAX_COUNT_DIGITS = 9
_MAX_LINE_CHARS = 4000
_MAX_CHARGES_SHOWN = 6


class _BuiltIn(Struct, forbid_unknown_fields=True):
    marks: list[str]
    rule: list[CostRule]


class _Charge(Struct):
    name: str
    usd: float
    units: float  # runs, times each run's own count


@cache
def _built_in() -> _BuiltIn:
    return load("dispatch.toml", _BuiltIn)


def judge(visit: Visit) -> None:
    budget, call = visit.settings.budget, visit.event.call
    runs = [effect for effect in visit.effects if isinstance(effect, Run) and effect.words and effect.times]
    marked = [run for run in runs if budget.built_in_rules and _is_marked(" ".join(run.words).lower())]
    if not (marked or budget.dispatch_rules) or not visit.is_on(RULE):
        return
    groups: dict[str, list[_Charge]] = defaultdict(list)
    deadline = Deadline(SECONDS_PER_LIST)
    try:
        lines = _lines(marked)
        for rule in _built_in().rule:
            groups[""] += _charges(rule, rule.label, lines, "", deadline, built_in=True)
        lines = _lines(runs) if budget.dispatch_rules else []
        text = text_without_data(call.command, runs) if lines and isinstance(call, ShellCall) else ""
        for number, rule in enumerate(budget.dispatch_rules, 1):
            # A label from a file that the user has not trusted would speak with the hook's authority.
            label = rule.label[:80] if rule.label and rule.group != UNTRUSTED_RULES else f"cost rule {number}"
            groups[rule.group] += _charges(rule, label, lines, text, deadline, built_in=False)
    except (TimeoutError, MemoryError):
        visit.meet("check/unfinished", "the cost rules took too long")
    charges = max(groups.values(), key=_total, default=[])
    if _total(charges) > budget.dispatch_usd:
        parts = ", ".join(map(_describe, charges[:_MAX_CHARGES_SHOWN]))
        visit.meet(RULE, f"${_total(charges):,.2f} against a cap of ${budget.dispatch_usd:,.2f}: {parts}")


def _is_marked(line: str) -> bool:
    return any(mark in line for mark in _built_in().marks)


def _lines(runs: Sequence[Run]) -> list[tuple[Run, str]]:
    """The middle of a long line is a prompt or data. Options stand at either end."""
    half = _MAX_LINE_CHARS // 2
    lines = ((run, line_without_data(run).replace("\n", " ")) for run in runs)
    return [(run, f"{line[:half]} {line[-half:]}" if line[_MAX_LINE_CHARS:] else line) for run, line in lines]


def _charges(
    rule: CostRule,
    name: str,
    lines: Sequence[tuple[Run, str]],
    text: str,
    deadline: Deadline,
    *,
    built_in: bool,
) -> list[_Charge]:
    """The text as written is tried only if no command matches, since it alone shows pipes and assignments."""
    pattern = compile_own_pattern(rule.pattern) if built_in else compile_pattern(rule.pattern)

    def charge(line: str, times: float) -> list[_Charge]:
        if not (match := pattern.search(line, timeout=deadline.remaining())):
            return []
        digits = (match[1] or "") if pattern.groups else ""
        count = int(digits.lstrip("0")[:_MAX_COUNT_DIGITS] or 0) if digits.isdecimal() else 0
        times = 1 if rule.once else times
        return [_Charge(name, times * (rule.usd + rule.usd_each * count), times * (count or 1))]

    # A wrapper and the command inside it may both match. They stand in one place, and are one charge.
    places: dict[Span | None, dict[str, list[_Charge]]] = defaultdict(lambda: defaultdict(list))
    for run, line in lines:
        for found in charge(line, run.times):
            places[run.span][run.words[0]].append(found)
    charges = [each for programs in places.values() for each in max(programs.values(), key=_total)]
    charges = charges or (charge(text, 1) if text else [])
    if rule.once or not charges:
        return sorted(charges, key=lambda each: -each.usd)[:1]
    return [_Charge(name, sum(each.usd for each in charges), sum(each.units for each in charges))]


def _total(charges: Sequence[_Charge]) -> float:
    return round(sum(charge.usd for charge in charges), 2)


def _describe(charge: _Charge) -> str:
    units = max(round(charge.units), 1)
    each = round(charge.usd / units, 2)
    is_product = units > 1 and round(units * each, 2) == round(charge.usd, 2)
    return f"{charge.name} {f'{units:,} x ${each:,.2f} = ' * is_product}${charge.usd:,.2f}"
