"""Which settings are in force for a call: the admin's, the user's, the project's and the environment's."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from handrail.config import predecessors
from handrail.config.floor import Floor
from handrail.config.layers import is_user_only, overlay, tighten, to_settings
from handrail.config.reading import Key, Values
from handrail.config.settings import Preset, Settings
from handrail.flags import FROM_FLAG, VARIABLES
from handrail.folders import Folders
from handrail.policy.files import ConfigFile, ConfigFiles
from handrail.printable import printable
from handrail.store import ForgivingStore, Shelf, Store

ADMIN_FILE = "/etc/handrail/config.toml"
PROJECT_FILE = ".handrail.toml"

TRUSTED = Shelf("trusted", str, limit=10_000)  # the digest of a project's files, by the project's root

_PRESET = "HANDRAIL_PRESET"
_FLAGS = {FROM_FLAG + name: flag for flag, name in VARIABLES.items() if name in predecessors.VARIABLES}
_VARIABLES = (*predecessors.VARIABLES, _PRESET, *_FLAGS)
# Every starter file of claude-agent-guardrails sets these, and doing without them is no news.
_QUIETLY_IGNORED = {("budget", "built_in_rules"), ("commands", "reason")}

_OWN_FILE_ONLY = ("activity", "export")  # no variable moves these, even a trusted one

_TRUST_ENV = "To let the environment loosen, set trust_env = true in your config."
_TRUST_PROJECT = "To accept the file as it is now, read it and run `handrail trust`."
_OTHER_PROJECT = "Only the files at the root of the project where the agent started can be trusted."


class Layer(Struct, frozen=True):
    """One source of settings."""

    name: str
    values: Values
    remedy: str = ""  # how to trust it; empty if it is trusted
    ignored: tuple[Key, ...] = ()  # as untrusted
    overruled: tuple[Key, ...] = ()  # by the admin's file


class Config(Struct, frozen=True, eq=False):
    """Compared by identity: it stays the same object until a source changes."""

    settings: Settings
    files: tuple[ConfigFile, ...]
    problems: tuple[str, ...]  # sentences for the user
    layers: tuple[Layer, ...] = ()  # in the order in which they apply
    floor_only: "Config | None" = None  # what a pause leaves in force, if the admin's file holds any rule


class Sources:
    def __init__(self, folders: Folders, store: ForgivingStore, *, typed: bool) -> None:
        self.files = ConfigFiles(store)
        self._user_file = str(folders.config_file)
        self._parry_files = predecessors.parry_files(folders)
        self._store = store
        self._typed = typed

    def config(self, roots: Sequence[str], environment: Mapping[str, str], cwd: str = "") -> Config:
        """Only the first root can be trusted, so an agent gains nothing by moving to another project."""
        own = project_files(self.files, roots[0]) if roots else ()
        others = tuple(file for root in roots[1:] for file in project_files(self.files, root))
        if cwd and cwd not in roots and (nearby := _guardrails_file(self.files, cwd)):
            others += tuple(file for file in nearby if all(file.text != known.text for known in own))
        trusted = any(file.values for file in own) and self._store.get(TRUSTED, roots[0]) == digest_of(own)
        return _combine(
            self.files.load(ADMIN_FILE),
            (*filter(_exists, map(self.files.load, self._parry_files)), self.files.load(self._user_file)),
            self._chosen_by(environment),
            own,
            others,
            trusted,
            tuple((name, environment[name]) for name in _VARIABLES if environment.get(name)),
            self._typed,
        )

    def _chosen_by(self, environment: Mapping[str, str]) -> ConfigFile | None:
        folder = environment.get("XDG_CONFIG_HOME", "")
        if not folder.startswith("/"):
            return None
        path = os.path.normpath(f"{folder}/handrail/config.toml")
        return None if path == self._user_file else self.files.load(path)


def own_config(folders: Folders) -> Config:
    """From the admin's and the user's files alone."""
    return Sources(folders, ForgivingStore(Store(folders.state)), typed=False).config([], {})


def project_files(files: ConfigFiles, root: str) -> tuple[ConfigFile, ...]:
    """Those that are trusted together. Our own comes last, even if it is absent."""
    return (*_guardrails_file(files, root), files.load(os.path.join(root, PROJECT_FILE)))


def present(files: Sequence[ConfigFile]) -> list[ConfigFile]:
    return list(filter(_exists, files))


def digest_of(files: Sequence[ConfigFile]) -> str:
    digests = [file.digest for file in files]
    return hashlib.sha256("".join(digests).encode()).hexdigest() if digests[1:] else digests[0]


def _exists(file: ConfigFile) -> bool:
    return file.text is not None or file.error is not None


def _guardrails_file(files: ConfigFiles, folder: str) -> list[ConfigFile]:
    return present([files.load(path) for path in predecessors.guardrails_files(folder)])[:1]


@lru_cache(maxsize=256)
def _combine(
    admin: ConfigFile,
    users: tuple[ConfigFile, ...],
    chosen: ConfigFile | None,
    own: tuple[ConfigFile, ...],
    others: tuple[ConfigFile, ...],
    trusted: bool,
    variables: tuple[tuple[str, str], ...],
    typed: bool,
) -> Config:
    files = (*present([admin]), *users, *([chosen] if chosen else []), *own, *others)
    problems = [problem for file in files for problem in file.problems()]
    trusts_env = admin.values.get(("trust_env",), True) and (admin.values | users[-1].values).get(
        ("trust_env",)
    )
    env_remedy = "" if typed or trusts_env else _TRUST_ENV
    layers = [Layer(file.path, file.values) for file in (admin, *users)]
    if chosen and chosen.text is not None and chosen.text != users[-1].text:
        if not env_remedy:
            kept = {key: value for key, value in users[-1].values.items() if key[0] in _OWN_FILE_ONLY}
            layers[-1] = Layer(users[-1].path, kept)
        moved = {key: value for key, value in chosen.values.items() if key[0] not in _OWN_FILE_ONLY}
        layers.append(Layer(chosen.path, moved, env_remedy))
    for file in (*own, *others):
        allowed = {key: value for key, value in file.values.items() if not is_user_only(key)}
        if misplaced := [key for key in file.values if key not in allowed]:
            problems.append(f"{printable(file.path)}: only your own config can set {_names(misplaced)}.")
        remedy = _OTHER_PROJECT if file in others else "" if trusted else _TRUST_PROJECT
        layers.append(Layer(file.path, allowed, remedy))
    layers += _from_variables(variables, env_remedy, problems)
    floor = Floor(admin.values)
    values, applied = _apply(layers, floor, problems)
    config = Config(to_settings(values), files, tuple(problems), applied)
    if not floor.rules:
        return config
    floor_only = replace(config, settings=to_settings(floor.alone(values)))
    if config.settings.preset == "observe":
        problem = (
            f"{ADMIN_FILE} keeps its rules in force under observe. The others are off, and not recorded."
        )
        return replace(floor_only, problems=(*problems, problem), floor_only=floor_only)
    return replace(config, floor_only=floor_only)


def _apply(layers: Sequence[Layer], floor: Floor, problems: list[str]) -> tuple[Values, tuple[Layer, ...]]:
    values: Values = {}
    applied = []
    for layer in sorted((layer for layer in layers if layer.values), key=lambda layer: bool(layer.remedy)):
        refused: list[Key] = []
        overruled: list[Key] = []
        if layer.remedy:
            values, refused = tighten(values, layer.values)
        else:
            if layer.name != ADMIN_FILE:
                overruled = [key for key, value in layer.values.items() if floor.refuses(key, value)]
            # An override for a category still holds for those of its rules that the floor leaves free.
            allowed = {k: v for k, v in layer.values.items() if k not in overruled or k[0] == "rules"}
            values = floor.under(overlay(values, allowed))
        applied.append(replace(layer, ignored=tuple(refused), overruled=tuple(overruled)))
        if news := [key for key in refused if key not in _QUIETLY_IGNORED]:
            refusal = f"{printable(layer.name)} can only tighten, so it cannot loosen {_names(news)}."
            problems.append(f"{refusal} {layer.remedy}")
        if overruled:
            problems.append(f"{printable(layer.name)} is overruled by {ADMIN_FILE} on {_names(overruled)}.")
    return values, tuple(applied)


def _from_variables(
    variables: Sequence[tuple[str, str]], remedy: str, problems: list[str]
) -> Iterator[Layer]:
    """A flag is part of the hook's own entry, so it is trusted like the entry."""
    for name, text in variables:
        shown = _FLAGS.get(name, name)
        try:
            if name != _PRESET:
                values = predecessors.from_variable(name.removeprefix(FROM_FLAG), text)
            elif text in get_args(Preset):
                values = {("preset",): text}
            else:
                raise ValueError(f"one of {', '.join(get_args(Preset))}")
        except ValueError as error:
            problems.append(f"{shown} is skipped: it must be {printable(str(error))}.")
        else:
            yield Layer(shown, values, "" if name in _FLAGS else remedy)


def _names(keys: Sequence[Key]) -> str:
    return ", ".join(".".join(key) for key in keys[:8]) + (" and more" if len(keys) > 8 else "")
