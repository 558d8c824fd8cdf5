"""`handrail config`: the settings in force, and where each came from."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

import click
import msgspec

from handrail.cli._shared import json_option, print_json, project_argument, say, warn
from handrail.config.layers import value_of
from handrail.config.predecessors import WITHOUT_EFFECT
from handrail.config.reading import Key, setting_types
from handrail.folders import Folders
from handrail.policy import sources as policy_sources
from handrail.policy.sources import Config, Sources
from handrail.store import ForgivingStore, Store

_DEFAULT = "default"
_LISTED_APART = " can only tighten, | is overruled by "


@click.group()
def command() -> None:
    """Look at the settings.

    \b
    Example:
      handrail config show --changed
    """


@command.command()
@project_argument()
@click.option("--changed", is_flag=True, help="Leave out the defaults.")
@json_option
def show(root: str, changed: bool, as_json: bool) -> None:
    """Show each setting as the hook would have it here, its source, and what was ignored.

    \b
    Example:
      handrail config show --changed
    """
    folders = Folders.for_user()
    sources = Sources(folders, ForgivingStore(Store(folders.state)), typed=False)
    config = sources.config([root], os.environ, os.getcwd() if os.getcwd().startswith(root) else "")
    settings = [row for row in _settings(config) if not changed or row["from"] != [_DEFAULT]]
    ignored = [
        _row(key, layer.values[key], [layer.name]) | {"why": f"It is not trusted. {layer.remedy}"}
        for layer in config.layers
        for key in layer.ignored
    ]
    overruled = [
        _row(key, layer.values[key], [layer.name]) for layer in config.layers for key in layer.overruled
    ]
    problems = [problem for problem in config.problems if not re.search(_LISTED_APART, problem)]
    problems += (f"{name} has no effect in Handrail." for name in WITHOUT_EFFECT if os.environ.get(name))
    if as_json:
        print_json({"settings": settings, "ignored": ignored, "overruled": overruled, "problems": problems})
        return
    for row in settings:
        say(_line(row))
    for heading, rows in (
        (f"Overruled by {policy_sources.ADMIN_FILE}:", overruled),
        ("Ignored as untrusted:", ignored),
    ):
        if rows:
            say()
            say(heading)
        for row in rows:
            say(f"  {_line(row)}")
    for remedy in dict.fromkeys(layer.remedy for layer in config.layers if layer.ignored):
        say(remedy)
    warn(problems)


def _settings(config: Config) -> Iterator[dict[str, Any]]:
    used = [
        (key, layer)
        for layer in config.layers
        for key in layer.values
        if key not in (*layer.ignored, *layer.overruled)
    ]
    for key in dict.fromkeys([*setting_types(), *(key for key, _ in used)]):
        layers = [layer for used_key, layer in used if used_key == key]
        value = layers[-1].values[key] if key[0] == "rules" else value_of(config.settings, key)
        if not isinstance(value, tuple):  # the first to give the value that holds
            layers = [layer for layer in layers if layer.values[key] == value][:1]
        yield _row(key, value, [layer.name for layer in layers] or [_DEFAULT])


def _row(key: Key, value: Any, sources: list[str]) -> dict[str, Any]:
    if key == ("export", "otlp_headers"):
        value = dict.fromkeys(value, "(hidden)")
    elif key in (("export", "otlp_endpoint"), ("export", "proxy")):
        value = re.sub(r"(?<=://)[^/]*(?=@)|(?<=\?).+", "(hidden)", value)
    return {"key": ".".join(key), "value": msgspec.to_builtins(value), "from": sources}


def _line(row: dict[str, Any]) -> str:
    assignment = f"{row['key']} = {json.dumps(row['value'], ensure_ascii=False)}"
    return f"{assignment:<48}  # {', '.join(row['from'])}"
