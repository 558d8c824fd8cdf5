"""Finds the secrets in a tool's output, and remembers what placeholders stand for while the daemon runs."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice

from handrail import aside
from handrail.content.placeholders import WITHHELD, merged
from handrail.content.visit import Visit, tally
from handrail.guards.known import Known, known_secrets, occurrences
from handrail.rules.secrets import is_secret_name
from handrail.scan.hits import Sensitive
from handrail.scan.secrets import find_secrets, is_unmistakable
from handrail.scanning.own_secrets import with_own_patterns

RULE = "secrets/mask"
_MAX_REMEMBERED = 500
_MAX_SEARCHED = 50
_LONGEST_FIELD = 500
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40,}=*")
_EDITING_ADVICE = (
    "The real text is intact where it stands. Edit around a placeholder, not through it. Written back to "
    "the same file it is restored; anywhere else it is refused. Refer to a secret by its variable or file."
)


class Memory:
    """Never saved. A secret known by its place is then also known where it turns up without that place."""

    def __init__(self) -> None:
        self._values: dict[str, Known] = {}

    def note(self, placeholder_id: str, value: str, kind: str) -> None:
        self._values[placeholder_id] = Known((value,), "", kind, "")
        if len(self._values) > _MAX_REMEMBERED:
            self._values = dict(list(self._values.items())[_MAX_REMEMBERED // 2 :])

    def value(self, placeholder_id: str) -> str | None:
        known = self._values.get(placeholder_id)
        return known.spellings[0] if known else None

    def secrets(self) -> list[Known]:
        latest = (known for known in reversed(list(self._values.values())) if known.kind != WITHHELD)
        return [
            part
            for known in islice(latest, _MAX_SEARCHED)
            for part in _recognisable(known.spellings[0], known.kind)
        ]


@lru_cache(maxsize=256)
def _recognisable(value: str, kind: str) -> list[Known]:
    """Of a private key, each line: a tool may show only some of them."""
    parts = _KEY_LINE.findall(value) if "\n" in value else [value] * is_unmistakable(value)
    return [Known(tuple(parts), "", kind, "")] if parts else []


def secret_spans(text: str, visit: Visit, memory: Memory, file_name: str = "") -> list[Sensitive]:
    spans = aside.if_long(find_secrets, text, visit.deadline, file_name=file_name)
    by_place = dict.fromkeys((text[span.start : span.end], span.kind) for span in spans if not span.by_format)
    again = (part for value, kind in islice(by_place, _MAX_SEARCHED) for part in _recognisable(value, kind))
    known = [*known_secrets(visit.context), *memory.secrets(), *again]
    spans = [*spans, *(span for span, _ in occurrences(text, known))]
    return merged(with_own_patterns(text, spans, visit.settings.secrets))


def labelled_secrets(labels: Mapping[str, str], visit: Visit) -> Iterator[tuple[str, str]]:
    """The values that only their field's name shows to be secret, with their kinds."""
    for value, label in labels.items():
        if is_secret_name(label[:100]) and len(value) < _LONGEST_FIELD:
            line = json.dumps({label: value}, ensure_ascii=False)
            yield from ((value, span.kind) for span in find_secrets(line, visit.deadline)[:1])


def report(spans: list[Sensitive], visit: Visit) -> None:
    kinds = tally(span.kind for span in spans)
    visit.result.noted_rules.append(RULE)
    if not visit.event.output_can_be_replaced:
        report_exposure(
            kinds, "the output of a failed call, which this agent does not let a hook change", visit
        )
        visit.tell_model(RULE, "this output holds a secret. Do not repeat it or use it.")
    elif visit.is_news(RULE):
        visit.tell_model(RULE, f"secrets in this output were replaced by placeholders. {_EDITING_ADVICE}")


def report_exposure(kinds: str, place: str, visit: Visit) -> None:
    visit.tell_user(RULE, f"the model has seen secrets ({kinds}) in {place}. Rotate them if they are real.")
