"""The typed form of `rules/audit.toml`."""

from functools import cache

from msgspec import Struct

from handrail.rules.loading import load


class CommandTables(Struct, frozen=True, forbid_unknown_fields=True):
    alarming: frozenset[str]
    build_tools: frozenset[str]
    interpreters: dict[str, str]  # by file ending


class SettingTables(Struct, frozen=True, forbid_unknown_fields=True):
    powers: tuple[str, ...]
    ordinary: tuple[str, ...]
    ordinary_if_local: tuple[str, ...]
    own_servers: tuple[str, ...]
    rules: dict[str, str]


class AuditTables(Struct, frozen=True, forbid_unknown_fields=True):
    instruction_files: tuple[str, ...]
    instruction_folders: tuple[str, ...]
    other_files: tuple[str, ...]
    other_folders: tuple[str, ...]
    hook_folders: tuple[str, ...]
    settings_files: tuple[str, ...]
    env_files: tuple[str, ...]
    env_file_variables: dict[str, str]
    commands: CommandTables
    settings: SettingTables


@cache
def audit_tables() -> AuditTables:
    return load("audit.toml", AuditTables)
