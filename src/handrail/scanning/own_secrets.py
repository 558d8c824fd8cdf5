"""The user's own patterns for what is a secret, and for what is not."""

from collections.abc import Iterator, Sequence

from handrail.config.patterns import SECONDS_PER_LIST, compile_pattern
from handrail.config.settings import Secrets
from handrail.limits import Deadline, UncheckedError
from handrail.scan.hits import Sensitive

_MARGIN = 100  # a pattern may take in the name before a value


def with_own_patterns(text: str, spans: list[Sensitive], secrets: Secrets) -> list[Sensitive]:
    """In order. What a pattern adds may overlap the rest."""
    if not (secrets.patterns or secrets.not_secrets):
        return spans
    deadline = Deadline(SECONDS_PER_LIST)

    def is_excused(span: Sensitive) -> bool:
        near = _matches(secrets.not_secrets, text, deadline, max(span.start - _MARGIN, 0), span.end + _MARGIN)
        return any(start < span.end and span.start < end for start, end in near)

    try:
        kept = [span for span in spans if not is_excused(span)]
        added = [
            Sensitive(*found, "SECRET", by_format=True)
            for found in _matches(secrets.patterns, text, deadline)
        ]
    except (TimeoutError, MemoryError):
        raise UncheckedError("the secret patterns in the config took too long") from None
    return sorted([*kept, *added], key=lambda span: span.start)


def _matches(
    patterns: Sequence[str], text: str, deadline: Deadline, start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int]]:
    for pattern in map(compile_pattern, patterns):
        found = pattern.finditer(text, start, end, timeout=deadline.remaining())
        yield from (match.span() for match in found if match[0])
