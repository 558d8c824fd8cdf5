"""Where Handrail keeps its files.

Only the config folder follows an XDG variable. The rest depends on the home folder alone, so that
the hook, which must distrust its environment, and the commands that the user types always agree.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct


def trusted_path(home: str) -> str:
    """Where programs are looked for. Not the caller's PATH, which a project can set."""
    return (
        f"/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin:{home}/.nix-profile/bin"
    )


def with_home(path: str, home: Path | str) -> str:
    """A path from the config, which may start with `~`."""
    return f"{home}{path[1:]}" if path.startswith("~") else path


class Folders(Struct, frozen=True):
    home: Path
    config: Path

    @classmethod
    def for_user(cls, environment: Mapping[str, str] = os.environ) -> "Folders":
        """For commands that the user types, which honour the environment."""
        home = Path(environment.get("HOME") or Path.home())
        chosen = Path(environment.get("XDG_CONFIG_HOME", ""))
        return cls(home, (chosen if chosen.is_absolute() else home / ".config") / "handrail")

    @classmethod
    def for_hook(cls, home: Path) -> "Folders":
        """For the hook: the config folder is the one that `handrail install` saw."""
        default = cls(home, home / ".config" / "handrail")
        try:
            return cls(home, default.config_link.readlink())
        except OSError:
            return default

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def state(self) -> Path:
        return self.home / ".local" / "state" / "handrail"

    @property
    def data(self) -> Path:
        """Holds the launcher and the private Python environment."""
        return self.home / ".local" / "share" / "handrail"

    @property
    def launcher(self) -> Path:
        return self.data / "hook"

    @property
    def config_link(self) -> Path:
        return self.data / "config"
