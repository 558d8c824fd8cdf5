"""The bundled classifier of planted instructions. Importing it loads no model and no heavy library."""

import threading
from functools import cache
from typing import TYPE_CHECKING

from handrail.limits import Deadline
from handrail.scan.classifier.calibration import WEIGHTS, read_calibration
from handrail.scan.hits import Channel, Score

if TYPE_CHECKING:
    from handrail.scan.classifier.cascade import Cascade

__all__ = ["VERSION", "classify", "warm_up"]

VERSION: str = read_calibration(WEIGHTS).version

_loading = threading.Lock()


def classify(text: str, channel: Channel, deadline: Deadline, *, skims: bool = False) -> list[Score]:
    """The passages that read as planted instructions, in order and not overlapping.

    Skimming leaves out the slow second stage where the first finds the whole text ordinary.
    """
    return _cascade().classify(text, channel, deadline, skims)


def warm_up() -> None:
    """Load the model now, so that the first scan need not."""
    _cascade()


def _cascade() -> "Cascade":
    with _loading:
        return _load()


@cache
def _load() -> "Cascade":
    from handrail.scan.classifier.cascade import Cascade

    return Cascade(WEIGHTS, read_calibration(WEIGHTS))
