"""Names, addresses and places. Importing this loads numpy and onnxruntime."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path

from handrail.limits import Deadline
from handrail.rules.personal import personal_rules
from handrail.rules.secrets import name_words
from handrail.scan.hits import Sensitive
from handrail.scan.personal.spans import find_spans
from handrail.scan.personal.tagger import Tagger
from handrail.scan.personal.words import split

WEIGHTS = Path(__file__).parent / "weights"
_LONGEST_BARE_VALUE = 200  # characters
_LONGEST_LABEL = 40


@cache
def _tagger() -> Tagger:
    return Tagger(WEIGHTS)


def find_names(
    text: str, field: str, found: Sequence[Sensitive], deadline: Deadline | None
) -> list[Sensitive]:
    """Spans outside those `found` by pattern. A short value is read as a line of a form: `field: text`."""
    if text.isalpha() and personal_rules().category_fields.intersection(name_words(field)[-1:]):
        return []
    is_bare = field and len(text) <= _LONGEST_BARE_VALUE and field not in personal_rules().prose_fields
    label = f"{field[-_LONGEST_LABEL:]}: " if is_bare else ""
    label_words = [(start - len(label), end - len(label), word) for start, end, word in split(label)]
    rated = _tagger().rate(chain(label_words, split(text, found)), deadline)
    return list(find_spans(text, islice(rated, len(label_words), None)))
