"""Which exports are switched on. Only the admin's and the user's own files decide, never a variable."""

import os
from functools import lru_cache
from pathlib import Path

from handrail.config.settings import Export
from handrail.export import otlp, veriswarm
from handrail.export.destination import Destination
from handrail.folders import with_home
from handrail.stamps import MISSING, stamp

OTLP, VERISWARM = "otlp", "veriswarm"
TITLES = {OTLP: "OpenTelemetry", VERISWARM: "VeriSwarm"}


def switched_on(settings: Export, home: Path) -> list[str]:
    """Every hook call asks this."""
    names = [OTLP] if settings.otlp_endpoint else []
    if settings.veriswarm_file:
        file = with_home(settings.veriswarm_file, home)
        if (seen := stamp(file)) != MISSING and _holds_key(file, seen or os.urandom(8)):
            names.append(VERISWARM)
    return names


def destination(name: str, settings: Export, home: Path, instance: str = "") -> Destination:
    """Raises ExportError if the settings are unusable."""
    if name == OTLP:
        return otlp.destination(settings, instance)
    return veriswarm.destination(veriswarm.read_credentials(Path(with_home(settings.veriswarm_file, home))))


@lru_cache(maxsize=4)
def _holds_key(file: str, _stamp: object) -> bool:
    return veriswarm.has_key(veriswarm.read_credentials(Path(file)))
