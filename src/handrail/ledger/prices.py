"""What a reply costs."""

import re
from bisect import bisect_right

from msgspec import Struct

from handrail.config.settings import Budget, Price

USUAL_FAST_FACTOR = 2.0
USD_PER_SEARCH = 0.01
_PREFIX = re.compile(r".*/|(?:[a-z-]+\.)?anthropic\.")
_SUFFIX = re.compile(r"(?:[-@]\d{8}|-\d{4}-\d\d-\d\d)?(?:-v\d+:\d+)?(?:\[\w+\])?$")


class Rates(Struct, frozen=True, array_like=True):
    """Dollars per million tokens, for prompts of more than `above` tokens."""

    above: int
    input: float
    output: float
    cache_write: float
    cache_write_hour: float
    cache_read: float
    search: float = USD_PER_SEARCH  # for one

    def times(self, input_factor: float, output_factor: float, above: int | None = None) -> "Rates":
        cached = (rate * input_factor for rate in (self.cache_write, self.cache_write_hour, self.cache_read))
        write, hour, read = cached
        fresh, output = self.input * input_factor, self.output * output_factor
        return Rates(self.above if above is None else above, fresh, output, write, hour, read, self.search)


class Tariff(Struct, frozen=True):
    """One model's prices over time. Each period has its tiers, lowest first."""

    starts: list[float]
    standard: list[list[Rates]]
    fast: list[list[Rates]]
    window: int = 0
    is_guess: bool = False

    def cost(
        self,
        time: float,
        fast: bool,
        fresh: int,
        output: int,
        write: int,
        hour: int,
        read: int,
        searches: int,
    ) -> float:
        tiers = (self.fast if fast else self.standard)[max(bisect_right(self.starts, time) - 1, 0)]
        prompt, rates = fresh + write + hour + read, tiers[0]
        for tier in tiers:
            if prompt > tier.above:
                rates = tier
        cached = write * rates.cache_write + hour * rates.cache_write_hour + read * rates.cache_read
        return (fresh * rates.input + output * rates.output + cached) / 1e6 + searches * rates.search


def bare_name(model: str) -> str:
    """Without a provider's prefix, a date or a context mark such as [1m]."""
    model = model.lower()
    prefix = _PREFIX.match(model)
    return _SUFFIX.sub("", model[prefix.end() if prefix else 0 :], count=1)


def tariff_for(model: str, budget: Budget) -> Tariff:
    """Slow the first time, since it loads the library."""
    from handrail.ledger.library import listed_tariff

    listed = listed_tariff(model)
    by_bare_name = {bare_name(name): price for name, price in budget.prices.items()}
    own = budget.prices.get(model) or by_bare_name.get(bare_name(model))
    if listed and not own:
        return listed
    rates = _rates(own or budget.fallback_price)
    fast = rates.times(USUAL_FAST_FACTOR, USUAL_FAST_FACTOR)
    return Tariff([0], [[rates]], [[fast]], listed.window if listed else 0, is_guess=own is None)


def _rates(price: Price) -> Rates:
    write = price.input * 1.25 if price.cache_write is None else price.cache_write
    hour = price.input * 2 if price.cache_write_hour is None else price.cache_write_hour
    read = price.input * 0.1 if price.cache_read is None else price.cache_read
    return Rates(0, price.input, price.output, write, hour, read)
