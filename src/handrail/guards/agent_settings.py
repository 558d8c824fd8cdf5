"""Changes to the settings of agents and editors, which can remove Handrail or start commands."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from handrail.disk import read_text
from handrail.effects.model import Write, WriteMode
from handrail.effects.paths import is_on_disk
from handrail.guards.context import Context, Met
from handrail.guards.places import Zone
from handrail.hosts.settings_files import blank_comments
from handrail.installation.tampering import settings_harm
from handrail.rules.tables import tables

_SWITCHES_HOOKS_OFF = re.compile(r'disableAllHooks\\?"?\s*[:=]\s*true')


def judge(path: str, effect: Write, context: Context) -> Iterator[Met]:
    if context.places.zone(path) is Zone.SCRATCH or (
        effect.mode is WriteMode.CREATE and not effect.content.text
    ):
        return
    old = (read_text(path) if is_on_disk(path) else None) or ""
    new = _text_after(old, effect)
    written = new if new is not None else "\n".join(text for _, text in effect.replacements)

    def harms_hook(text: str) -> bool:
        return is_on_disk(path) and settings_harm(Path(path), text, context.folders)

    if _SWITCHES_HOOKS_OFF.search(written) or (new is not None and harms_hook(new)):
        yield Met("self/hook")
    elif new is None and harms_hook(""):
        yield Met("self/settings")
    elif new is None and not effect.replacements:
        if not path.endswith(".vscode/settings.json"):
            yield Met("persistence/agent-settings", "its new content cannot be read")
    elif _powers(written, path) - _powers(old, path):
        yield Met("persistence/agent-settings")


def _text_after(old: str, effect: Write) -> str | None:
    content = effect.content
    if effect.mode is WriteMode.EDIT:
        for before, after in effect.replacements:
            if not before or before not in old:
                return None
            old = old.replace(before, after)
        return old if effect.replacements else None
    text = content.text if content.known else read_text(content.file) if is_on_disk(content.file) else None
    return None if text is None else old * (effect.mode is WriteMode.APPEND) + text


def _powers(text: str, path: str) -> set[str]:
    """The settings that start a command or lift a safeguard, each as `key.key=value`."""
    try:
        lines = set(
            flatten(tomllib.loads(text) if path.endswith(".toml") else json.loads(blank_comments(text)), "")
        )
    except (ValueError, RecursionError):  # a piece of a file
        lines = {
            re.sub(r'(?:(?<!\s)\s+)?"?\b(\w+)"?\s*[:=]\s*"?', r".\1=", line) for line in text.splitlines()
        }
    powers = re.compile("|".join(tables().agent_powers), re.IGNORECASE)
    is_editor = "/.vscode/" in path and not path.endswith("mcp.json")
    return {line for line in lines if powers.search(line) and not (is_editor and ".command=" in line)}


def flatten(value: object, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from flatten(item, f"{key}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from flatten(item, key)
    else:
        yield f"{key}={value}"
