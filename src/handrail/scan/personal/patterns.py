"""Personal data that its shape gives away."""

from collections.abc import Iterable
from itertools import chain

from handrail.scan.hits import Sensitive
from handrail.scan.personal.context import Context
from handrail.scan.personal.network import find_emails, find_public_ips
from handrail.scan.personal.numbers import find_numbers


def find_by_pattern(text: str, field: str = "") -> list[Sensitive]:
    context = Context(text, field)
    return first_come(chain(find_emails(context), find_public_ips(context), find_numbers(context)), len(text))


def first_come(candidates: Iterable[Sensitive], length: int) -> list[Sensitive]:
    """The candidates that overlap no earlier one, in the order of the text."""
    taken, kept = bytearray(length), []
    for span in candidates:
        if not any(taken[span.start : span.end]):
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept, key=lambda span: span.start)
