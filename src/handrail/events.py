"""What an agent is doing, in terms that are the same for every host."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from msgspec import Struct


class Moment(StrEnum):
    START = "start"
    PROMPT = "prompt"
    BEFORE_TOOL = "before-tool"
    AFTER_TOOL = "after-tool"
    FAILED_TOOL = "failed-tool"
    CONFIG_CHANGE = "config-change"
    OTHER = "other"


AFTER_TOOL = (Moment.AFTER_TOOL, Moment.FAILED_TOOL)
TOOL_MOMENTS = (Moment.BEFORE_TOOL, *AFTER_TOOL)


class ShellCall(Struct, frozen=True, tag=True):
    command: str
    folder: str = ""  # where it runs, if not the event's cwd; may be relative


class ReadCall(Struct, frozen=True, tag=True):
    paths: tuple[str, ...]  # may be relative, or globs


class WriteCall(Struct, frozen=True, tag=True):
    path: str
    content: str


class EditCall(Struct, frozen=True, tag=True):
    """Replacements within one file or notebook."""

    path: str
    replacements: tuple[tuple[str, str], ...]  # (old, new); old is empty where the tool gives none


class PatchCall(Struct, frozen=True, tag=True):
    patch: str  # Codex's patch format, or a unified diff


class SearchCall(Struct, frozen=True, tag=True):
    path: str = "."
    pattern: str = ""
    glob: str = ""
    shows_lines: bool = False  # false when only names or counts come back


class WebCall(Struct, frozen=True, tag=True):
    urls: tuple[str, ...] = ()
    query: str = ""


class AgentCall(Struct, frozen=True, tag=True):
    prompt: str


class OtherCall(Struct, frozen=True, tag=True):
    """An MCP tool, or one that Handrail does not know. It is judged by its name and arguments."""

    tool: str
    arguments: Any
    server: str = ""  # set for MCP tools


ToolCall = (
    ShellCall | ReadCall | WriteCall | EditCall | PatchCall | SearchCall | WebCall | AgentCall | OtherCall
)


class Event(Struct, frozen=True, kw_only=True):
    moment: Moment
    cwd: str
    environment: Mapping[str, str]  # the caller's; a project may have added to it
    host: str = ""
    session: str = ""
    call: ToolCall | None = None
    arguments: Any = None  # the tool's input as the host gave it
    output: tuple[str, ...] = ()  # the texts in the tool's result that the model would see
    output_labels: Mapping[str, str] = {}  # for those that are the value of a field: its name
    output_can_be_replaced: bool = True
    output_instructs: bool = False  # it is meant to instruct the model, as a tool's description is
    is_proxied: bool = False  # it comes from the MCP proxy, not from a hook
    call_id: str = ""  # the same for every hook that sees one call
    prompt: str = ""  # as the user gave it; empty if the host or another agent wrote it
    is_fork: bool = False  # for START: the session begins with another one's history
    is_compacted: bool = False  # for START: the session goes on, with a summary in place of its history
    by_sub_agent: bool = False  # where the host says so
    transcript: str = ""  # the path of the session's log
    changed_file: str = ""  # for CONFIG_CHANGE
    start_folder: str = ""  # where the agent was started, if the host says
    granted_folders: tuple[str, ...] = ()  # further folders that the user gave the agent
    can_ask: bool = True  # a question would reach a person
    cwd_is_certain: bool = True  # false where the host leaves a shell call's folder out
    typed_input_is_checked: bool = True  # false where text typed into a running program fires no hook
