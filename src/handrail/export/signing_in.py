"""Saves VeriSwarm credentials where its own tools keep them."""

from collections.abc import Mapping
from pathlib import Path

from handrail.disk import read_text
from handrail.export import veriswarm
from handrail.export.destination import ExportError
from handrail.folders import Folders, with_home
from handrail.installation.atomic import write_atomically
from handrail.policy.sources import own_config


def save_credentials(folders: Folders, changes: Mapping[str, str]) -> Path:
    """Raises ExportError, and changes nothing, unless the result is usable."""
    if not (name := own_config(folders).settings.export.veriswarm_file):
        raise ExportError("export.veriswarm_file is empty, which switches that export off")
    file = Path(with_home(name, folders.home))
    text = read_text(str(file))
    if text is None and file.exists():
        raise ExportError(f"{file} cannot be read")
    credentials = veriswarm.read_credentials(file) | dict(changes)
    if not veriswarm.has_key(credentials):
        raise ExportError("there is no key; give --api-key or --agent-key")
    veriswarm.destination(credentials)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(file, veriswarm.with_credentials(text or "", changes).encode(), 0o600)
    return file
