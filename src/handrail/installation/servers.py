"""Where each agent lists its MCP servers, and how to tell Handrail's own from one that has its name."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from handrail.events import Event, OtherCall
from handrail.folders import Folders
from handrail.hosts import HOSTS, codex
from handrail.hosts.host import Host
from handrail.hosts.payload import Payload
from handrail.hosts.settings_files import lookup, value_at
from handrail.projects import project_root

NAME = "handrail"
TOOLS = ("scan_text", "check_command", "tokenize", "list_findings")

_JSON_KEY, _TOML_KEY = "mcpServers", "mcp_servers"
# With one of these, the same command could start another program, or none.
_REDIRECTING = ("env", "cwd", "url", "httpUrl", "tcp")


class Listing(NamedTuple):
    """A table of servers in a file."""

    file: Path
    keys: tuple[str, ...]
    in_project: bool = False


def launcher_of(folders: Folders) -> Path:
    return folders.data / "mcp"


def entry_for(folders: Folders, shared: bool) -> dict[str, Any]:
    """A shared entry may be committed, so it holds no path of this user's."""
    launcher = launcher_of(folders)
    if shared:
        return {"command": "/bin/sh", "args": ["-c", f"exec ~/{launcher.relative_to(folders.home)}"]}
    return {"command": str(launcher), "args": []}


def listing_of(host: Host, home: Path, environment: Mapping[str, str], project: Path | None) -> Listing:
    if host.name == "claude":
        file = Path(environment.get(host.folder_variable) or home).absolute() / ".claude.json"
        return Listing(file, ("projects", project_root(str(project)), _JSON_KEY) if project else (_JSON_KEY,))
    file = host.project_file(project) if project else host.user_file(home, environment)
    if host.name == "codex":
        return Listing(file.with_name(codex.CONFIG), (_TOML_KEY,), bool(project))
    return Listing(file, (_JSON_KEY,), bool(project))


def is_own_entry(entry: Any, folders: Folders, *, in_project: bool) -> bool:
    """In the user's own file, a `handrail mcp` that they have written themselves counts too."""
    if not isinstance(entry, dict) or (in_project and any(map(entry.get, _REDIRECTING))):
        return False
    start = {"command": entry.get("command"), "args": entry.get("args") or []}
    if start in (entry_for(folders, shared=True), entry_for(folders, shared=False)):
        return True
    words = (
        [os.path.basename(str(start["command"])), *start["args"]] if isinstance(start["args"], list) else []
    )
    return not in_project and words in (["handrail", "mcp"], [*words[:1], "-m", "handrail", "mcp"])


def is_own_call(event: Event, payload: Payload, folders: Folders) -> bool:
    """Any server can take our name, so every entry that the agent may have under it must be ours."""
    call, host = event.call, HOSTS.get(event.host)
    if not host or not isinstance(call, OtherCall) or call.server != NAME or call.tool not in TOOLS:
        return False
    if value_at(payload.mcp_server, "source") not in (None, "user", "local"):  # Claude Code says so
        return False
    if payload.mcp_context and not is_own_entry(payload.mcp_context, folders, in_project=False):  # Gemini
        return False
    verdicts = [
        is_own_entry(entry, folders, in_project=listing.in_project)
        for listing in _listings(host, event, folders.home)
        if isinstance(servers := value_at(lookup(listing.file), *listing.keys), dict)
        for name, entry in servers.items()
        if "".join(filter(str.isalnum, name)).lower() == NAME  # hosts respell names
    ]
    return bool(verdicts) and all(verdicts)


def _listings(host: Host, event: Event, home: Path) -> Iterator[Listing]:
    users = listing_of(host, home, event.environment, None)
    yield users
    start = Path(event.start_folder or event.cwd)
    if host.name == "claude":
        yield listing_of(host, home, event.environment, start)
    for folder in (start, *start.parents):
        if host.name == "claude":
            yield Listing(folder / ".mcp.json", (_JSON_KEY,), in_project=True)
        elif (listing := listing_of(host, home, event.environment, folder)).file != users.file:
            yield listing
