"""Charts made of plain elements, so that they need no script and fit any width."""

import math
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from handrail.report.markup import Markup, tag


class Column(Struct, frozen=True):
    label: str
    parts: Mapping[str, float]  # by colour, from the bottom up
    hint: str


def columns(
    title: str,
    data: Sequence[Column],
    *,
    show: Callable[[float], str] = "{:,.0f}".format,
    limit: float = 0,
    smallest_step: float = 1,
    most_labels: int = 5,
) -> Markup:
    """`limit` is drawn as a line across."""
    step, steps = _scale(max([limit, *(sum(column.parts.values()) for column in data)]), smallest_step)
    top, every = step * steps, math.ceil(len(data) / most_labels)
    grid = [
        tag("div.line", tag("span", show(step * n)), style=f"bottom:{n / steps:.2%}")
        for n in range(steps + 1)
    ]
    if limit:
        grid.append(tag("div.limit", style=f"bottom:{limit / top:.2%}"))
    bars = (
        tag(
            "div.column",
            (
                tag(f"i.{name}", style=f"height:{size / top:.2%}")
                for name, size in column.parts.items()
                if size
            ),
            tag("span", column.label) if number % every == 0 else "",
            title=column.hint,
        )
        for number, column in enumerate(data)
    )
    return tag("div.chart", grid, tag("div.columns", bars), role="img", aria_label=title)


def row_bar(parts: Mapping[str, int], longest: int) -> Markup:
    return tag(
        "div.bar",
        (tag(f"i.{name}", style=f"width:{size / longest:.2%}") for name, size in parts.items() if size),
    )


def legend(names: Mapping[str, str]) -> Markup:
    return tag("ul.legend", (tag("li", tag(f"i.{name}"), text) for name, text in names.items()))


def _scale(highest: float, smallest_step: float) -> tuple[float, int]:
    """A round step, and how many of them reach the highest value."""
    least = max(highest / 4, smallest_step)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return step, max(1, math.ceil(highest / step))
