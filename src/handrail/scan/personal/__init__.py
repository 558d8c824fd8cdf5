"""Personal data in text: some kinds by pattern, and names, addresses and places by a small model."""

from handrail.limits import Deadline
from handrail.scan.hits import Sensitive
from handrail.scan.personal.context import Context
from handrail.scan.personal.patterns import find_by_pattern


def find_personal_data(
    text: str, deadline: Deadline | None = None, *, field: str = "", names: bool = True
) -> list[Sensitive]:
    """Sorted spans that do not overlap. `field` is the key that the text stood under.

    Without `names`, only the patterns run and no model loads.
    """
    found = find_by_pattern(Context(text, field, deadline))
    if not names:
        return found
    from handrail.scan.personal.names import find_names  # loads numpy and onnxruntime

    return sorted(found + find_names(text, field, found, deadline), key=lambda span: span.start)


def warm_up() -> None:
    find_personal_data("Call 555-0100.")
