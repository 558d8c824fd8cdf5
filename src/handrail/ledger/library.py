"""Prices from the data that genai-prices bundles. Nothing is fetched."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices
from msgspec import Struct

from handrail.ledger.prices import USD_PER_SEARCH, USUAL_FAST_FACTOR, Rates, Tariff, bare_name
from handrail.rules.loading import load

_FAST = {"speed": "fast", "service_tier": "priority"}
_LONG_PROMPT = 200_000


class _Corrections(Struct, forbid_unknown_fields=True):
    flat: list[str]
    fast_factors: dict[str, float]
    long_factors: dict[str, dict[str, float]]


@cache
def _corrections() -> _Corrections:
    return load("prices.toml", _Corrections)


def listed_tariff(name: str) -> Tariff | None:
    model = _find(name)
    if model is None:
        return None
    starts = _changes_of_price(model)
    standard = [_tiers(model.get_prices(start), model.id) for start in starts]
    if not all(tiers[0].input or tiers[0].output for tiers in standard):
        return None  # listed, but not by the token
    factor = _corrections().fast_factors.get(model.id, USUAL_FAST_FACTOR)
    fast = []
    for start, usual in zip(starts, standard, strict=True):
        listed = _tiers(model.get_prices(start, _FAST), model.id)
        fast.append([tier.times(factor, factor) for tier in usual] if listed == usual else listed)
    return Tariff([start.timestamp() for start in starts], standard, fast, model.context_window or 0)


def _find(name: str) -> ModelInfo | None:
    for spelling in (name.rpartition("/")[2], bare_name(name)):
        try:
            return get_snapshot().find_provider_model(spelling, None, None, None)[1]
        except LookupError:
            continue
    return None


def _changes_of_price(model: ModelInfo) -> list[datetime]:
    conditions = [*(model.prices if isinstance(model.prices, list) else ()), *(model.price_variants or ())]
    days = {getattr(condition.constraint, "start_date", None) for condition in conditions} - {None}
    return [datetime.combine(day, time(), UTC) for day in sorted({date(1970, 1, 1), *filter(None, days)})]


def _tiers(price: ModelPrice, model_id: str) -> list[Rates]:
    tiered = [value for value in vars(price).values() if isinstance(value, TieredPrices)]
    steps = (
        set() if model_id in _corrections().flat else {tier.start for each in tiered for tier in each.tiers}
    )
    tiers = [_rates(price, above) for above in sorted({0, *steps})]
    if not steps and (factors := _corrections().long_factors.get(model_id)):
        tiers.append(tiers[0].times(factors["input"], factors["output"], _LONG_PROMPT))
    return tiers


def _rates(price: ModelPrice, above: int) -> Rates:
    def rate(key: str, otherwise: float) -> float:
        value: Decimal | TieredPrices | None = vars(price).get(key)
        if isinstance(value, TieredPrices):
            reached = [tier for tier in value.tiers if tier.start <= above]
            value = max(reached, key=lambda tier: tier.start).price if reached else value.base
        return otherwise if value is None else float(value)

    fresh = rate("input_mtok", 0)
    write, hour = rate("cache_write_mtok", fresh), rate("cache_write_1h_mtok", 2 * fresh)
    search = rate("web_searches_kcount", 1000 * USD_PER_SEARCH) / 1000
    return Rates(
        above, fresh, rate("output_mtok", 0), write, hour, rate("cache_read_mtok", fresh / 10), search
    )
