"""Personal data that its shape gives away."""

from itertools import chain

from handrail.scan.hits import Sensitive
from handrail.scan.personal.context import Context
from handrail.scan.personal.network import find_emails, find_public_ips
from handrail.scan.personal.numbers import find_numbers


def find_by_pattern(context: Context) -> list[Sensitive]:
    """Where two candidates overlap, the surer kind, which comes first, stays."""
    taken, kept = bytearray(len(context.text)), []
    for span in chain(find_emails(context), find_public_ips(context), find_numbers(context)):
        if not any(taken[span.start : span.end]):
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept, key=lambda span: span.start)
