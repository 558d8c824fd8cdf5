"""Gemini CLI."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from handrail.events import Moment
from handrail.hosts.grants import absolute_folders, agent_arguments, option_values
from handrail.hosts.host import HOOK_TIMEOUT_SECONDS, Entry, Handler, Host, Obstacle
from handrail.hosts.payload import Caller, Payload
from handrail.hosts.runner import Reply, block
from handrail.hosts.settings_files import lookup, lookup_strings, value_at
from handrail.verdicts import Verdict

_HOOK_NAME = "handrail"


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    folder_variable = "GEMINI_CLI_HOME"
    user_file_name = "settings.json"
    project_file_name = "settings.json"
    shell_tool = "run_shell_command"
    allows_comments = True
    replaces_failed_output = True
    trust_step = (
        "Gemini runs no hook in a folder that you have not trusted, though it still runs tools. "
        "Trust each project when `gemini` asks, or with /permissions."
    )
    events: ClassVar[Mapping[Moment, str]] = {
        Moment.START: "SessionStart",
        Moment.PROMPT: "BeforeAgent",
        Moment.BEFORE_TOOL: "BeforeTool",
        Moment.AFTER_TOOL: "AfterTool",
    }

    def moment(self, payload: Payload, caller: Caller) -> Moment:
        moment = super().moment(payload, caller)
        failed = isinstance(payload.tool_response, dict) and payload.tool_response.get("error")
        return Moment.FAILED_TOOL if moment is Moment.AFTER_TOOL and failed else moment

    def call_id(self, payload: Payload) -> str:
        return str(payload.timestamp or "")  # calls have no id, but every hook of one gets the same time

    def start_folder(self, cwd: str, payload: Payload, caller: Caller) -> str:
        return cwd

    def granted_folders(self, start_folder: str, caller: Caller, home: Path) -> tuple[str, ...]:
        lists = option_values(agent_arguments(self.name, caller.pid), "--include-directories")
        names = [name.strip() for text in lists for name in text.split(",")]
        names += lookup_strings(self.user_file(home, {}), "context", "includeDirectories")
        return absolute_folders(names, start_folder, home)

    def stop_call(self, verdict: Verdict) -> Reply:
        return block(verdict.reason)  # a question would hang a headless run

    def shown(self, payload: Payload) -> Any:
        response = payload.tool_response
        if isinstance(response, dict) and "llmContent" in response:  # the rest is for the user's screen
            return [response["llmContent"], value_at(response, "error", "message")]
        return response

    def replace_input(self, arguments: Any) -> Reply:
        return {"tool_input": arguments}

    def replace_output(self, verdict: Verdict, payload: Payload) -> Reply:
        return self.output_as_reason(verdict, payload)

    def user_folder(self, home: Path, environment: Mapping[str, str]) -> Path:
        return Path(environment.get(self.folder_variable) or home).absolute() / ".gemini"

    def handler(self, command: str, moment: Moment) -> Handler:
        timeout_ms = HOOK_TIMEOUT_SECONDS * 1000
        return {"name": _HOOK_NAME, "type": "command", "command": command, "timeout": timeout_ms}

    def off_switches(self, settings: Any) -> Iterator[str]:
        if value_at(settings, "hooksConfig", "enabled") not in (None, True):
            yield "hooksConfig.enabled"
        disabled = value_at(settings, "hooksConfig", "disabled")
        if _HOOK_NAME in (disabled if isinstance(disabled, list) else [disabled]):
            yield f'"{_HOOK_NAME}" in hooksConfig.disabled'

    def obstacles(self, entries: list[Entry], user_folder: Path, project: Path) -> Iterator[Obstacle]:
        yield from super().obstacles(entries, user_folder, project)
        user_file = user_folder / self.user_file_name
        if lookup(user_file, "security", "folderTrust", "enabled") is not False:
            trusted = _is_trusted(project, user_folder / "trustedFolders.json")
            if not trusted:
                yield Obstacle(f"This folder is not trusted. {self.trust_step}", certain=trusted is False)


def _is_trusted(project: Path, trust_file: Path) -> bool | None:
    """The longest rule that covers the folder decides. None if the user has not been asked."""
    rules = lookup(trust_file) or {}
    for name in sorted(rules, key=len, reverse=True):
        folder = Path(name).parent if rules[name] == "TRUST_PARENT" else Path(name)
        if project.resolve().is_relative_to(folder.resolve()):
            return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
    return None
