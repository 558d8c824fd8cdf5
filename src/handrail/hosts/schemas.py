"""What a settings file must look like, or its host ignores all of it without a word.

These are not the hosts' whole schemas: each constraint was seen to matter in a real run.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct, field


class _Handler(Struct, tag_field="type"):
    pass


class _Prompt(_Handler, tag="prompt"):
    pass


class _Agent(_Handler, tag="agent"):
    pass


class _McpTool(_Handler, tag="mcp_tool"):
    pass


class _Http(_Handler, tag="http"):
    pass


class _ClaudeCommand(_Handler, tag="command"):
    command: str
    timeout: Annotated[float, Meta(gt=0)] = 600


class _ClaudeGroup(Struct):
    hooks: list[_ClaudeCommand | _Prompt | _Agent | _McpTool | _Http]
    matcher: str = ""


class _ClaudeHooks(Struct, rename="pascal"):
    pre_tool_use: list[_ClaudeGroup] = []


class _Permissions(Struct, rename="camel"):
    ask: list[Any] = []
    deny: list[Any] = []
    additional_directories: list[Any] = []


class ClaudeSettings(Struct, rename="camel"):
    hooks: _ClaudeHooks = field(default_factory=_ClaudeHooks)
    permissions: _Permissions = field(default_factory=_Permissions)
    env: dict[str, Any] = {}
    status_line: dict[str, Any] = {}
    enabled_plugins: dict[str, Any] = {}
    sandbox: dict[str, Any] = {}
    model: str = ""
    output_style: str = ""
    api_key_helper: str = ""
    cleanup_period_days: float = 0
    disable_all_hooks: bool = False
    include_co_authored_by: bool = False


class _CodexCommand(_Handler, tag="command"):
    command: str
    timeout: int | None = None


class _CodexGroup(Struct):
    hooks: list[_CodexCommand | _Prompt | _Agent | _McpTool] = []
    matcher: str | None = None


class CodexHooksFile(Struct, forbid_unknown_fields=True):
    hooks: dict[str, list[_CodexGroup]] = {}
    description: str | None = None
