"""Adds Handrail's MCP server to an agent's list of servers, and takes it out again."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from handrail import client
from handrail.folders import Folders
from handrail.hosts.host import Host
from handrail.hosts.settings_files import (
    BYTE_ORDER_MARK,
    SettingsError,
    blank_comments,
    lookup,
    parse,
    read_text,
    value_at,
)
from handrail.installation import json_edits
from handrail.installation.atomic import write_atomically
from handrail.installation.hooking import Change, save, settings_file
from handrail.installation.servers import NAME, Listing, entry_for, is_own_entry, launcher_of, listing_of


def write_server_launcher(folders: Folders) -> None:
    """Entries name this script, so they stay right when Handrail moves to another Python."""
    command = [sys.executable, "-I", *client.python_arguments("mcp.server", "serve"), str(folders.home)]
    script = f"#!/bin/sh\n# Written by `handrail install`.\nexec {shlex.join(command)}\n"
    write_atomically(launcher_of(folders), os.fsencode(script), 0o700)


def add_server(host: Host, folders: Folders, project: Path | None) -> Change:
    listing = _listing(host, folders, project)
    file, keys = listing.file, listing.keys
    text = read_text(file)
    settings = parse(text, file, host.allows_comments)
    for depth in range(len(keys)):
        owner = value_at(settings, *keys[:depth]) or {}
        if not isinstance(owner.get(keys[depth], {}), dict):
            raise SettingsError(f'"{keys[depth]}" in {file} is not an object')
    if NAME in (value_at(settings, *keys) or {}):
        if not _is_registered(listing, folders):
            raise SettingsError(f'{file} has another server named "{NAME}"')
        return Change(file, changed=False)
    entry = entry_for(folders, shared=listing.in_project)
    new = (
        _toml_with(text, listing, entry)
        if file.suffix == ".toml"
        else _json_with(text, settings, keys, entry)
    )
    return _save(listing, new, host, folders, project)


def is_registered(host: Host, folders: Folders, project: Path | None) -> bool:
    return _is_registered(_listing(host, folders, project), folders)


def remove_server(host: Host, folders: Folders, project: Path | None) -> Change:
    """For a host that `is_registered`."""
    listing = _listing(host, folders, project)
    file, path = listing.file, (*listing.keys, NAME)
    text = read_text(file)
    if file.suffix == ".toml":
        new = _toml_with(text, listing, None)
    else:
        settings = parse(text, file, host.allows_comments)
        # Each enclosing object that holds nothing else goes too.
        while path[1:] and len(value_at(settings, *path[:-1])) == 1:
            if json_edits.holds_comment(text, path[:-1]):
                break
            path = path[:-1]
        new = json_edits.remove(text, path)
    if new.strip() in ("", "{}") and not file.is_symlink() and file != settings_file(host, folders, project):
        file.unlink()
        return Change(file, changed=True)
    return _save(listing, new, host, folders, project)


def _listing(host: Host, folders: Folders, project: Path | None) -> Listing:
    return listing_of(host, folders.home, os.environ, None if project == folders.home.resolve() else project)


def _is_registered(listing: Listing, folders: Folders) -> bool:
    return is_own_entry(lookup(listing.file, *listing.keys, NAME), folders, in_project=listing.in_project)


def _save(listing: Listing, text: str, host: Host, folders: Folders, project: Path | None) -> Change:
    """The hook's own change makes the backup of a file that holds both."""
    parse(text, listing.file, host.allows_comments)
    return save(
        listing.file, text, listing.in_project, back_up=listing.file != settings_file(host, folders, project)
    )


def _json_with(text: str, settings: dict[str, Any], keys: tuple[str, ...], entry: Any) -> str:
    if not blank_comments(text.removeprefix(BYTE_ORDER_MARK)).strip():
        text = (f"{text}\n" if text.strip() else "") + "{}\n"
    path, key = keys, NAME
    while value_at(settings, *path) is None:
        path, key, entry = path[:-1], path[-1], {key: entry}
    return json_edits.append(text, path, entry, key=key)


def _toml_with(text: str, listing: Listing, entry: dict[str, Any] | None) -> str:
    """None removes the entry."""
    import tomlkit

    (key,), bare = listing.keys, text.removeprefix(BYTE_ORDER_MARK)
    expected = parse(text, listing.file, True)
    servers = {name: old for name, old in expected.pop(key, {}).items() if name != NAME}
    newline = "\r\n" if "\r\n" in text else "\n"
    written = tomlkit.dumps({key: {NAME: entry or lookup(listing.file, key, NAME)}}).replace("\n", newline)
    # As text where that works, since the library moves comments and blank lines with a table.
    if entry:
        servers[NAME] = entry
        simple = bare + newline * bool(bare) + written
    else:
        simple = (
            bare.replace(newline + written, "", 1)
            if newline + written in bare
            else bare.replace(written, "", 1)
        )

    def is_right(candidate: str) -> bool:
        try:
            settings = parse(candidate, listing.file, True)
        except SettingsError:
            return False
        return bool(settings.pop(key, {}) == servers and settings == expected)

    if not is_right(simple):
        document: Any = tomlkit.parse(bare)
        if entry:
            document[key][NAME] = entry
        else:
            del document[key][NAME]
        if not is_right(simple := tomlkit.dumps(document)):
            raise SettingsError(f"[{key}] in {listing.file} is written in a way that Handrail cannot edit")
    return text[: len(text) - len(bare)] + simple
