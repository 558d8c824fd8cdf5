"""Codex CLI."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from handrail.events import Moment
from handrail.hosts.grants import absolute_folders, agent_arguments, option_values
from handrail.hosts.host import Entry, Host, Obstacle
from handrail.hosts.payload import Caller, Payload
from handrail.hosts.runner import Reply, permission
from handrail.hosts.schemas import CodexHooksFile
from handrail.hosts.settings_files import lookup, lookup_strings, value_at
from handrail.verdicts import Decision, Verdict

CONFIG = "config.toml"


class Codex(Host):
    name = "codex"
    title = "Codex CLI"
    folder_variable = "CODEX_HOME"
    user_file_name = "hooks.json"
    project_file_name = "hooks.json"
    schema = CodexHooksFile
    trusts_by_position = True
    trust_step = (
        "Codex skips a hook, with no warning, until you trust it. "
        'Start `codex` and trust Handrail\'s hooks at "Hooks need review".'
    )
    events: ClassVar[Mapping[Moment, str]] = {
        moment: Host.events[moment]
        for moment in (Moment.START, Moment.PROMPT, Moment.BEFORE_TOOL, Moment.AFTER_TOOL)
    }
    reports_shell_folder = False
    checks_typed_input = False

    def start_folder(self, cwd: str, payload: Payload, caller: Caller) -> str:
        """The payload's cwd is wherever the model runs the call. Hooks run where the session began."""
        # A saved payload that is sent again comes from some other folder.
        is_live = os.path.exists(payload.transcript_path or "") or agent_arguments(self.name, caller.pid)
        return payload.workspace_cwd or (caller.cwd if is_live else cwd)

    def granted_folders(self, start_folder: str, caller: Caller, home: Path) -> tuple[str, ...]:
        names = option_values(agent_arguments(self.name, caller.pid), "--add-dir")
        names += lookup_strings(
            self.user_folder(home, {}) / CONFIG, "sandbox_workspace_write", "writable_roots"
        )
        return absolute_folders(names, start_folder, home)

    def stop_call(self, verdict: Verdict) -> Reply:
        return permission(Decision.DENY, verdict.reason)  # Codex runs a call that a hook asks about

    def replace_input(self, arguments: Any) -> Reply:
        # Codex takes a rewrite only with "allow", which skips neither its approvals nor its sandbox.
        return {"permissionDecision": "allow", "updatedInput": arguments}

    def replace_output(self, verdict: Verdict, payload: Payload) -> Reply:
        return self.output_as_reason(verdict, payload)

    def off_switches(self, settings: Any) -> Iterator[str]:
        for feature in ("hooks", "codex_hooks"):  # the second is its earlier name
            if value_at(settings, "features", feature) is False:
                yield f"features.{feature}"

    def switch_files(self, user_folder: Path, project: Path) -> list[Path]:
        return [file.with_name(CONFIG) for file in super().switch_files(user_folder, project)]

    def obstacles(self, entries: list[Entry], user_folder: Path, project: Path) -> Iterator[Obstacle]:
        yield from super().obstacles(entries, user_folder, project)
        config = lookup(user_folder / CONFIG)
        if not all(is_enabled(entry, config) for entry in entries):
            yield Obstacle("The hook is switched off: switch it on with /hooks in Codex.")
        if not all(is_trusted(entry, config) for entry in entries):
            yield Obstacle(f"The hook is not trusted. {self.trust_step}")


def is_enabled(entry: Entry, config: Any) -> bool:
    return value_at(config, "hooks", "state", trust_key(entry), "enabled") is not False


def is_trusted(entry: Entry, config: Any) -> bool:
    saved: object = value_at(config, "hooks", "state", trust_key(entry), "trusted_hash")
    return saved == trust_hash(entry)


def trust_key(entry: Entry) -> str:
    return f"{entry.file}:{_event_label(entry)}:{entry.group_index}:{entry.index}"


def trust_hash(entry: Entry) -> str:
    """What Codex saves when the user trusts a handler that has no matcher."""
    identity = {"event_name": _event_label(entry), "hooks": [{"async": False, **entry.handler}]}
    return "sha256:" + hashlib.sha256(msgspec.json.encode(identity, order="sorted")).hexdigest()


def _event_label(entry: Entry) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", entry.event).lower()
