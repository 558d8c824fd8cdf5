"""Personal data in text."""

from handrail.limits import Deadline
from handrail.scan.hits import Sensitive
from handrail.scan.personal.patterns import find_by_pattern


def find_personal_data(
    text: str, deadline: Deadline | None = None, *, field: str = "", names: bool = True
) -> list[Sensitive]:
    """Sorted spans that do not overlap. `field` is the key that the text stood under."""
    if deadline:
        deadline.check()
    return find_by_pattern(text, field)


def warm_up() -> None:
    find_personal_data("Call 555-0100.")
