"""Handrail's own commands, files and hook."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from handrail import flags
from handrail.config.predecessors import GUARDRAILS_FILE, guardrails_files, parry_files
from handrail.disk import is_within, lineage
from handrail.effects.model import Delete, Run, Write, WriteMode
from handrail.effects.paths import is_on_disk
from handrail.effects.values import UNKNOWN
from handrail.guards.context import Context, Met, once_per_call
from handrail.guards.places import Zone, resolved
from handrail.installation.tampering import settings_harm
from handrail.ledger.entries import FILE_NAME as LEDGER_FILE
from handrail.ledger.entries import ledger_files
from handrail.policy.sources import ADMIN_FILE
from handrail.rules.paths import special_paths

_FOR_AGENTS = {"check", "scan", "diff", "audit", "status", "doctor", "rules", "costs", "log", "help"}
_PROJECT_CONFIG = ".handrail.toml"
_LIMIT_FILES = (GUARDRAILS_FILE, LEDGER_FILE, "patterns.toml", "models.toml")
_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))


def judge_run(effect: Run) -> Iterator[Met]:
    name, *arguments = effect.words
    if name != "handrail" and not name.startswith("handrail."):
        return
    arguments = flags.split(arguments)[1]  # a flag's value must not pass for the command
    subcommand = next((word for word in arguments if not word.startswith("-")), "")
    if name == "handrail" and (subcommand in ("", *_FOR_AGENTS) or "--help" in arguments[:2]):
        return
    yield Met("self/undo" if subcommand == "undo" and "--forget" not in arguments else "self/command")


@once_per_call
def _own_folders(context: Context) -> list[str]:
    folders = context.folders
    own = [str(folder) for folder in (folders.config, folders.config_file, folders.state, folders.data)]
    own.append(os.path.dirname(ADMIN_FILE))
    if context.places.zone(_PACKAGE) is not Zone.PROJECT or "site-packages" in _PACKAGE:
        own.append(_PACKAGE)  # unless it is the very thing being worked on
    return [*own, *map(os.path.realpath, own)]


@once_per_call
def _ledgers(context: Context) -> list[str]:
    named, home = context.settings.budget.ledgers, context.folders.home
    return [path for root in context.places.roots for path in ledger_files(root, named, home)]


@once_per_call
def _inherited_config(context: Context) -> list[str]:
    """The predecessors' files, which are Handrail's config too."""
    folders = dict.fromkeys((*context.places.roots, context.event.cwd))
    return [*parry_files(context.folders), *(path for folder in folders for path in guardrails_files(folder))]


def _holds_limits(path: str, real: str, context: Context, *, appends: bool) -> bool:
    names = {path.lower(), real.lower()}
    if context.settings.budget.ledgers or any(name.endswith(_LIMIT_FILES) for name in names):
        files = [*_inherited_config(context), *(() if appends else _ledgers(context))]
        return any(name.lower() in names for file in files for name in (file, resolved(file)))
    return False


def _chooses_export(path: str, real: str, context: Context) -> bool:
    """VeriSwarm's file names the server that the activity record goes to."""
    name = context.settings.export.veriswarm_file
    is_namesake = os.path.basename(name) in (os.path.basename(path), os.path.basename(real))
    return bool(name) and is_namesake and real == context.places.configured(name)


def judge_write(effect: Write, context: Context) -> Iterator[Met]:
    """A line added to a ledger can only raise what it counts."""
    return judge_change(effect.path, context, appends=effect.mode is WriteMode.APPEND)


def judge_change(path: str, context: Context, *, appends: bool = False) -> Iterator[Met]:
    real = resolved(path)
    if _holds_limits(path, real, context, appends=appends) or _chooses_export(path, real, context):
        yield Met("self/files")
    if "handrail" not in real.lower() + path.lower() and real != context.config_file:
        return
    in_own_folder = any(is_within(name, folder) for folder in _own_folders(context) for name in (path, real))
    if in_own_folder or os.path.basename(real) == _PROJECT_CONFIG:
        yield Met("self/files")


def judge_delete(effect: Delete, context: Context) -> Iterator[Met]:
    path = effect.path
    yield from judge_change(path, context)
    if not is_on_disk(path) or context.places.holds_everything(path) or path in context.places.roots:
        return  # other rules say more about these

    def is_hit(target: str) -> bool:
        if effect.matching and not any(fnmatch(name, effect.matching) for name in target.split("/")):
            return False
        goes_deep = effect.recursive or effect.contents_only or effect.matching
        return target == path or bool(goes_deep and is_within(target, path))

    if any(map(is_hit, _own_folders(context))):
        yield Met("self/files")
    if any(
        is_hit(file) and os.path.lexists(file) for file in (*_inherited_config(context), *_ledgers(context))
    ):
        yield Met("self/files")
    if any(
        is_hit(place) and settings_harm(Path(file), "", context.folders)
        for place, file in _hook_files(path, context)
    ):
        yield Met("self/hook")


def judge_unpacking(path: str, context: Context) -> Iterator[Met]:
    """An archive's files are written to `folder/<unknown>`."""
    folder, name = os.path.split(path)
    if name != UNKNOWN or not is_on_disk(folder):
        return
    files = (file for _, file in _hook_files(folder, context) if os.path.dirname(file) == folder)
    if any(settings_harm(Path(file), "", context.folders) for file in files):
        yield Met("self/settings")


def _hook_files(near: str, context: Context) -> Iterator[tuple[str, str]]:
    """Where each really is, and the name by which the agent knows it."""
    for folder in dict.fromkeys((context.home, *context.places.roots, *islice(lineage(near), 3))):
        yield from ((f"{folder}/{name}", f"{folder}/{name}") for name in special_paths().hook_files)
    yield from (pair for pair in context.linked_files.items() if pair[1].endswith((".json", ".toml")))
