"""The commented config that `handrail install` leaves for the user."""

from pathlib import Path

from handrail.folders import Folders


def write_starter(folders: Folders) -> bool:
    """Returns whether it wrote the file. Whatever is there already stays, a dangling link included."""
    folders.config.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        folders.config_file.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    folders.config_file.write_bytes(Path(__file__).with_name("starter.toml").read_bytes())
    return True
