"""Makes one list of what several rules found."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from handrail.scan.hits import Sensitive
from handrail.scan.secrets.values import is_random


def without_overlaps(text: str, found: list[Sensitive], encoded: list[Sensitive]) -> list[Sensitive]:
    """A format decides its own span, so that a value is masked alike wherever it stands."""
    shaped = _joined(span for span in [*found, *encoded] if span.by_format)
    placed = _joined(span for span in [*found, *encoded] if not span.by_format)
    ends = [span.end for span in shaped]
    pieces = [
        piece for span in placed for piece in _outside(text, span, shaped, bisect_right(ends, span.start))
    ]
    return sorted([*shaped, *pieces], key=lambda span: span.start)


def _joined(spans: Iterable[Sensitive]) -> list[Sensitive]:
    """Of equal spans, one that names a service is kept."""
    result: list[Sensitive] = []
    for span in sorted(
        spans, key=lambda span: (span.start, -span.end, not span.service, span.kind == "API_KEY")
    ):
        if not result or span.start >= result[-1].end:
            result.append(span)
        elif span.end > result[-1].end:
            result[-1] = replace(result[-1], end=span.end)
    return result


def _outside(text: str, span: Sensitive, shaped: list[Sensitive], index: int) -> Iterator[Sensitive]:
    """The parts of a span that no format covers, if they still look like part of a secret."""
    if index == len(shaped) or shaped[index].start >= span.end:
        yield span
        return
    position = span.start
    while position < span.end:
        following = shaped[index] if index < len(shaped) else replace(span, start=span.end)
        end = min(following.start, span.end)
        if end > position and text[position] not in "%/" and is_random(text[position:end]):
            yield replace(span, start=position, end=end)
        position, index = following.end, index + 1
