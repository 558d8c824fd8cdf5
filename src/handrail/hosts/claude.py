"""Claude Code."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from handrail.events import Moment
from handrail.git import glance
from handrail.hosts.grants import absolute_folders, agent_arguments, option_values
from handrail.hosts.host import Host
from handrail.hosts.payload import Caller, Payload
from handrail.hosts.runner import Reply, block, output_in_place, permission
from handrail.hosts.schemas import ClaudeSettings
from handrail.hosts.settings_files import lookup_strings, value_at
from handrail.verdicts import Verdict

_OFF_VARIABLES = ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE")  # what --safe-mode and --bare set
_GRANT_KEYS = ("permissions", "additionalDirectories")
_SHAPE_KEYS = frozenset({"type", "mode", "status", "filePath"})
# For when the payload was too broken to show the shape of the output.
_USUAL_OUTPUT = {
    "Bash": {"stdout": "", "stderr": "", "interrupted": False, "isImage": False},
    "Read": {
        "type": "text",
        "file": {"filePath": "", "content": "", "numLines": 1, "startLine": 1, "totalLines": 1},
    },
}


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    folder_variable = "CLAUDE_CONFIG_DIR"
    user_file_name = "settings.json"
    project_file_name = "settings.local.json"
    project_file_is_shared = False
    uses_posix_shell = True
    allows_byte_order_mark = True
    schema = ClaudeSettings

    def can_ask(self, payload: Payload, caller: Caller) -> bool:
        if payload.permission_mode == "dontAsk":
            return False
        attended = caller.environment.get("CLAUDE_CODE_SESSION_ATTENDED")
        if attended is None:
            # Versions too old to set the variable approved a hook's question unseen in bypass mode.
            return payload.permission_mode != "bypassPermissions"
        return attended == "1"

    def start_folder(self, cwd: str, payload: Payload, caller: Caller) -> str:
        # Claude Code sets this after a project's own variables, so a project cannot choose it.
        folder = caller.environment.get("CLAUDE_PROJECT_DIR", "")
        return folder if folder.startswith("/") else ""

    def granted_folders(self, start_folder: str, caller: Caller, home: Path) -> tuple[str, ...]:
        names = option_values(agent_arguments(self.name, caller.pid), "--add-dir", takes_many=True)
        names += lookup_strings(self.user_file(home, {}), *_GRANT_KEYS)
        local_file = self.project_file(Path(start_folder))  # where /add-dir saves its folders
        local_names = lookup_strings(local_file, *_GRANT_KEYS)
        if local_names and _is_users_own(local_file, local_file.stat().st_ctime_ns):
            names += local_names
        return absolute_folders(names, start_folder, home)

    def stop_call(self, verdict: Verdict) -> Reply:
        return permission(verdict.decision, verdict.reason)

    def withhold_output(self, reason: str, moment: Moment, payload: Payload) -> Reply:
        if moment is Moment.FAILED_TOOL:  # a failed call's output cannot be replaced
            return {"hookSpecificOutput": {"additionalContext": reason}}
        # A block alone leaves the output visible, and so does a replacement of another shape.
        output = payload.tool_response or _USUAL_OUTPUT.get(payload.tool_name)
        is_built_in = isinstance(output, dict) and not payload.tool_name.startswith("mcp__")
        replacement = _without_text(output) if is_built_in else reason
        return block(reason) | {"hookSpecificOutput": {"updatedToolOutput": replacement}}

    def replace_output(self, verdict: Verdict, payload: Payload) -> Reply:
        return output_in_place(verdict, payload)

    def off_switches(self, settings: Any) -> Iterator[str]:
        if value_at(settings, "disableAllHooks") is True:
            yield "disableAllHooks"
        for name in _OFF_VARIABLES:
            if str(value_at(settings, "env", name) or "").lower() not in ("", "0", "false"):
                yield f"env.{name}"

    def hook_wrapper(self, settings: Any) -> object:
        return value_at(settings, "env", "CLAUDE_CODE_SHELL_PREFIX") or None

    def switch_files(self, user_folder: Path, project: Path) -> list[Path]:
        shared_file = self.project_file(project).with_name("settings.json")
        return [shared_file, *super().switch_files(user_folder, project)]


def _without_text(output: Any) -> Any:
    if isinstance(output, dict):
        return {key: value if key in _SHAPE_KEYS else _without_text(value) for key, value in output.items()}
    if isinstance(output, list):
        return []
    return "" if isinstance(output, str) else output


@lru_cache(maxsize=64)
def _is_users_own(file: Path, _changed_at: int) -> bool:
    """Whether the file is in a repository and yet did not come with it."""
    listed = glance(file.parents[1], "ls-files", "--", ":(icase).claude")
    return listed is not None and {".claude", f".claude/{file.name}"}.isdisjoint(listed.lower().splitlines())
