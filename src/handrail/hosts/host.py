"""A runner that Handrail can install itself into: where its settings are, and what they need."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from handrail.events import Moment
from handrail.hosts.runner import Runner
from handrail.hosts.settings_files import lookup

# Longer than Handrail's own deadlines, so that it always answers first. Codex pins this value.
HOOK_TIMEOUT_SECONDS = 30

Handler = dict[str, Any]


class Entry(Struct, frozen=True):
    """One handler in a settings file."""

    file: Path
    event: str
    group_index: int
    index: int
    handler: Handler


class Obstacle(Struct, frozen=True):
    """Something that keeps an installed hook from running."""

    message: str
    certain: bool = True  # false where the host will ask the user when it starts


class Host(Runner, ABC):
    title: str
    folder_variable: str  # moves the folder that holds the user's settings
    user_file_name: str
    project_file_name: str
    shell_tool = "Bash"
    project_file_is_shared = True  # meant to be committed
    uses_posix_shell = False  # to start a hook, whatever the user's own shell is
    allows_comments = False
    allows_byte_order_mark = False
    schema: type = dict
    trusts_by_position = False  # a hook that moves within its list must be trusted again
    trust_step = ""  # what the user must do before a new hook runs

    def user_folder(self, home: Path, environment: Mapping[str, str]) -> Path:
        return Path(environment.get(self.folder_variable) or home / f".{self.name}").absolute()

    def user_file(self, home: Path, environment: Mapping[str, str]) -> Path:
        return self.user_folder(home, environment) / self.user_file_name

    def project_file(self, project: Path) -> Path:
        return project / f".{self.name}" / self.project_file_name

    def handler(self, command: str, moment: Moment) -> Handler:
        handler = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS}
        # On any other event the switch would block prompts, or do nothing.
        return handler | {"onFailure": "block"} if moment is Moment.BEFORE_TOOL else handler

    @abstractmethod
    def off_switches(self, settings: Any) -> Iterator[str]:
        """The keys in one settings file that keep Handrail's hook from running."""

    def hook_wrapper(self, settings: Any) -> object:
        """The program that the settings would start in place of each hook, if any."""
        return None

    def switch_files(self, user_folder: Path, project: Path) -> list[Path]:
        """The files that may hold an off switch."""
        return [self.project_file(project), user_folder / self.user_file_name]

    def obstacles(self, entries: list[Entry], user_folder: Path, project: Path) -> Iterator[Obstacle]:
        """Why these entries of Handrail's would not run in this project."""
        for file in dict.fromkeys(self.switch_files(user_folder, project)):
            for switch in self.off_switches(lookup(file)):
                yield Obstacle(f"The hook is switched off: remove {switch} from {file}.")
