"""The hosts' tools as typed calls. Their names do not collide, so one table serves every runner."""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from handrail.events import (
    AgentCall,
    EditCall,
    OtherCall,
    PatchCall,
    ReadCall,
    SearchCall,
    ShellCall,
    ToolCall,
    WebCall,
    WriteCall,
)
from handrail.hosts.payload import Payload
from handrail.limits import UncheckedError

Arguments = Mapping[str, Any]

_URL = re.compile(r"\b[a-z][a-z0-9+.-]{1,15}://\S+", re.IGNORECASE)

# What these hold stays inside the agent: plans, lists, questions and reports.
_PROSE_TOOLS = frozenset(
    {
        *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ProposeGoal", "ReportFindings", "Skill"),
        *("TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite"),
        *("ToolSearch", "StructuredOutput"),
        *("close_agent", "request_user_input", "update_plan", "wait_agent"),
        *("activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode"),
        *("get_internal_docs", "tracker_add_dependency", "tracker_create_task", "tracker_get_task"),
        *("tracker_list_tasks", "tracker_update_task", "tracker_visualize", "update_topic", "write_todos"),
    }
)


def _first(arguments: Arguments, *names: str) -> Any:
    return next((arguments[name] for name in names if arguments.get(name) is not None), None)


def _required(arguments: Arguments, *names: str) -> str:
    return msgspec.convert(_first(arguments, *names), str)


def _optional(arguments: Arguments, *names: str) -> str:
    return msgspec.convert(_first(arguments, *names), str | None) or ""


def _shell(arguments: Arguments) -> ShellCall:
    command = msgspec.convert(_first(arguments, "command", "cmd"), str | list[str])
    text = command if isinstance(command, str) else shlex.join(command)
    return ShellCall(text, _optional(arguments, "dir_path", "workdir", "directory"))


def _monitor(arguments: Arguments) -> ToolCall:
    return _shell(arguments) if "command" in arguments else OtherCall("Monitor", arguments)


def _read(arguments: Arguments) -> ReadCall:
    return ReadCall((_required(arguments, "file_path", "notebook_path", "absolute_path", "path"),))


def _read_many(arguments: Arguments) -> ReadCall:
    return ReadCall(msgspec.convert(_first(arguments, "include", "paths"), tuple[str, ...]))


def _write(arguments: Arguments) -> WriteCall:
    return WriteCall(_required(arguments, "file_path", "path"), _optional(arguments, "content"))


def _edit(arguments: Arguments) -> EditCall:
    edits = msgspec.convert(arguments.get("edits", [arguments]), list[dict[str, Any]])
    return EditCall(
        _required(arguments, "file_path", "notebook_path", "path"),
        tuple((_optional(edit, "old_string"), _optional(edit, "new_string", "new_source")) for edit in edits),
    )


def _patch(arguments: Arguments) -> PatchCall:
    return PatchCall(_required(arguments, "command", "patch", "input"))


def _folder(arguments: Arguments) -> str:
    return _optional(arguments, "dir_path", "path") or "."


def _find_names(arguments: Arguments) -> SearchCall:
    return SearchCall(_folder(arguments), glob=_optional(arguments, "pattern"))


def _find_text(arguments: Arguments, shows_lines: bool) -> SearchCall:
    glob = _optional(arguments, "glob", "include_pattern", "include")
    return SearchCall(_folder(arguments), _optional(arguments, "pattern"), glob, shows_lines)


def _fetch(arguments: Arguments) -> WebCall:
    if url := _optional(arguments, "url"):
        return WebCall((url,))
    prompt = _required(arguments, "prompt")
    return WebCall(tuple(_URL.findall(prompt)), prompt)


def _web_search(arguments: Arguments) -> WebCall:
    return WebCall(query=_optional(arguments, "query"))


def _agent(arguments: Arguments) -> AgentCall:
    return AgentCall(_optional(arguments, "prompt", "message"))


_TOOLS: Mapping[str, Callable[[Arguments], ToolCall]] = {
    **dict.fromkeys(("Bash", "run_shell_command", "exec_command", "shell", "shell_command"), _shell),
    "Monitor": _monitor,
    **dict.fromkeys(("Read", "NotebookRead", "read_file", "view_image"), _read),
    "read_many_files": _read_many,
    **dict.fromkeys(("Write", "write_file"), _write),
    **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit", "replace"), _edit),
    "apply_patch": _patch,
    **dict.fromkeys(("Glob", "LS", "glob", "list_directory"), _find_names),
    "Grep": lambda arguments: _find_text(arguments, arguments.get("output_mode") == "content"),
    **dict.fromkeys(
        ("grep_search", "search_file_content"),
        lambda arguments: _find_text(arguments, arguments.get("names_only") is not True),
    ),
    **dict.fromkeys(("WebFetch", "web_fetch"), _fetch),
    **dict.fromkeys(("WebSearch", "google_web_search"), _web_search),
    **dict.fromkeys(
        ("Agent", "Task", "CronCreate", "ScheduleWakeup", "spawn_agent", "send_input", "invoke_agent"), _agent
    ),
}


def tool_call(payload: Payload) -> ToolCall | None:
    """The call that a tool event is about, or None for a tool that only holds prose."""
    name, arguments = payload.tool_name, payload.tool_input
    if not name:
        raise UncheckedError("the payload names no tool")
    try:
        if context := payload.mcp_context:
            return OtherCall(_required(context, "tool_name"), arguments, _required(context, "server_name"))
        if name.startswith("mcp__"):
            server, _, tool = name.removeprefix("mcp__").partition("__")
            return OtherCall(tool, arguments, server)
        if name in _TOOLS:
            return _TOOLS[name](msgspec.convert(arguments, dict[str, Any]))
    except msgspec.ValidationError:
        raise UncheckedError("an argument of the tool is missing or has the wrong type") from None
    return None if name in _PROSE_TOOLS else OtherCall(name, arguments)
