"""Finds passages that try to instruct the agent: rule layers and classifiers, weighed together."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from handrail import rules
from handrail.limits import Deadline
from handrail.scan import classifier, encodings
from handrail.scan.hits import Channel, Hit, Score
from handrail.scan.injection.search import Search


def find_injections(
    text: str,
    channel: Channel,
    deadline: Deadline,
    *,
    is_dangerous: Callable[[str], bool],
    second_opinions: Sequence[Callable[[str], list[Score]]] = (),
    rules_only: bool = False,  # loads and asks no model
    skims: bool = False,  # the bundled classifier skims a text in which no rule sees anything
) -> list[Hit]:
    """Sorted hits that do not overlap. `is_dangerous` says whether a shell command would leak or destroy."""
    models = [lambda plain: classifier.classify(plain, channel, deadline), *second_opinions]
    skimmers = [lambda plain: classifier.classify(plain, channel, deadline, skims=True), *second_opinions]
    asked = () if rules_only else models
    return Search(channel, deadline, cache(is_dangerous), asked, skimmers if skims else ()).hits(text)


@cache
def version() -> str:
    """Changes whenever the same text might get other hits."""
    data = (Path(rules.__file__).parent / "injection").rglob("*.toml")
    files = [*sorted(data), *sorted(Path(__file__).parent.glob("*.py")), Path(encodings.__file__)]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return f"{digest.hexdigest()[:16]}-{classifier.VERSION}"
