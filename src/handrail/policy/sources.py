"""Which settings are in force for a call: the user's, the project's and the environment's."""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import get_args

from msgspec import Struct

from handrail.config.layers import is_user_only, overlay, tighten, to_settings
from handrail.config.reading import Key, Values
from handrail.config.settings import Preset, Settings
from handrail.folders import Folders
from handrail.policy.files import ConfigFile, ConfigFiles
from handrail.printable import printable
from handrail.store import ForgivingStore, Shelf

PROJECT_FILE = ".handrail.toml"

TRUSTED = Shelf("trusted", str, limit=10_000)  # the digest of a project's file, by the project's root


class Config(Struct, frozen=True, eq=False):
    """Compared by identity: it stays the same object until a source changes."""

    settings: Settings
    files: tuple[ConfigFile, ...]
    problems: tuple[str, ...]  # sentences for the user


class Sources:
    def __init__(self, folders: Folders, store: ForgivingStore, *, typed: bool) -> None:
        self.files = ConfigFiles(store)
        self._user_file = str(folders.config_file)
        self._store = store
        self._typed = typed

    def config(self, roots: Sequence[str], environment: Mapping[str, str]) -> Config:
        """Only the first root can be trusted, so an agent gains nothing by moving to another project."""
        projects = tuple(self.files.load(os.path.join(root, PROJECT_FILE)) for root in roots)
        trusted = bool(projects and projects[0].values and self.is_trusted(roots[0], projects[0]))
        return _combine(
            self.files.load(self._user_file),
            self._chosen_by(environment),
            projects,
            trusted,
            environment.get("HANDRAIL_PRESET", ""),
            self._typed,
        )

    def is_trusted(self, root: str, file: ConfigFile) -> bool:
        return self._store.get(TRUSTED, root) == file.digest

    def _chosen_by(self, environment: Mapping[str, str]) -> ConfigFile | None:
        folder = environment.get("XDG_CONFIG_HOME", "")
        if not folder.startswith("/"):
            return None
        path = os.path.normpath(f"{folder}/handrail/config.toml")
        return None if path == self._user_file else self.files.load(path)


@lru_cache(maxsize=256)
def _combine(
    user: ConfigFile,
    chosen: ConfigFile | None,
    projects: tuple[ConfigFile, ...],
    trusted: bool,
    preset: str,
    typed: bool,
) -> Config:
    files = (user, *([chosen] if chosen else []), *projects)
    problems = [problem for file in files for problem in file.problems()]
    trust_env = typed or user.values.get(("trust_env",), False)
    variables: Values = {("preset",): preset} if preset in get_args(Preset) else {}
    if preset and not variables:
        problems.append(f"HANDRAIL_PRESET is skipped: it must be one of {', '.join(get_args(Preset))}.")

    values = user.values
    untrusted: list[tuple[str, Values, str]] = []  # name, values, how to trust them
    if chosen and chosen.text is not None and chosen.text != user.text:
        if trust_env:
            values = chosen.values
        else:
            untrusted.append((chosen.path, chosen.values, _TRUST_ENV))
    for file in projects:
        own = {key: value for key, value in file.values.items() if not is_user_only(key)}
        if misplaced := [key for key in file.values if key not in own]:
            problems.append(f"{printable(file.path)}: only your own config can set {_names(misplaced)}.")
        if trusted and file is projects[0]:
            values = overlay(values, own)
        else:
            untrusted.append((file.path, own, _TRUST_PROJECT if file is projects[0] else _OTHER_PROJECT))
    if trust_env:
        values = overlay(values, variables)
    else:
        untrusted.append(("HANDRAIL_PRESET", variables, _TRUST_ENV))

    for name, layer, remedy in untrusted:
        values, refused = tighten(values, layer)
        if refused:
            problems.append(
                f"{printable(name)} can only tighten, so it cannot loosen {_names(refused)}. {remedy}"
            )
    return Config(to_settings(values), files, tuple(problems))


_TRUST_ENV = "To let the environment loosen, set trust_env = true in your config."
_TRUST_PROJECT = "To accept the file as it is now, read it and run `handrail trust`."
_OTHER_PROJECT = "The agent was started in another project."


def _names(keys: Sequence[Key]) -> str:
    return ", ".join(".".join(key) for key in keys[:8]) + (" and more" if len(keys) > 8 else "")
