"""The small tables beside this file: on commands, verbs, tools and hosts."""

from functools import cache, cached_property

from msgspec import Struct

from handrail.rules.loading import load


class Tables(Struct, frozen=True, forbid_unknown_fields=True):
    conventional_values: dict[str, str]
    shell_setup: tuple[str, ...]
    harmless_as_root: tuple[str, ...]
    secret_printers: dict[str, tuple[str, ...]]
    git_commands: frozenset[str]
    git_writers: frozenset[str]
    git_settings_that_run: tuple[str, ...]
    variables_that_run: frozenset[str]
    agent_powers: tuple[str, ...]
    everyday_programs: frozenset[str]
    may_be_throwaway: tuple[str, ...]
    stage_variables: tuple[str, ...]
    location_options: tuple[str, ...]
    contained: tuple[str, ...]
    main_branches: tuple[str, ...]


class Hosts(Struct, frozen=True, forbid_unknown_fields=True):
    request_catchers: tuple[str, ...]
    drop_sites: tuple[str, ...]
    reference_sites: tuple[str, ...]
    tunnels: tuple[str, ...]
    services: dict[str, tuple[str, ...]]
    service_aliases: dict[str, str]
    self_hosted: frozenset[str]


class ToolWords(Struct, frozen=True, forbid_unknown_fields=True):
    actions: dict[str, str]
    languages: dict[str, str]
    not_running: frozenset[str]
    database: frozenset[str]
    command_keys: frozenset[str]
    code_keys: frozenset[str]
    query_keys: frozenset[str]
    path_keys: frozenset[str]
    url_keys: frozenset[str]
    content_keys: frozenset[str]
    remote_keys: frozenset[str]
    local_servers: frozenset[str]
    verbatim_containers: frozenset[str]
    graph_tools: frozenset[str]
    login_keys: frozenset[str]
    reading: frozenset[str]
    changing: frozenset[str]
    address_keys: frozenset[str]
    party_keys: frozenset[str]
    contact_keys: frozenset[str]
    contacting: frozenset[str]
    verbatim_keys: frozenset[str]
    verbatim_tools: frozenset[str]
    file_content_keys: frozenset[str]
    file_tools: frozenset[str]


class Verbs(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    fatal: frozenset[str]
    removing: frozenset[str]
    emptying: frozenset[str]
    confirmations: frozenset[str]
    trifles: frozenset[str]
    reading: frozenset[str]
    exempt_programs: frozenset[str]
    objects: dict[str, frozenset[str]]

    @cached_property
    def all_verbs(self) -> frozenset[str]:
        return self.fatal | self.removing | self.emptying


@cache
def verbs() -> Verbs:
    return load("verbs.toml", Verbs)


@cache
def tool_words() -> ToolWords:
    return load("tools.toml", ToolWords)


@cache
def tables() -> Tables:
    return load("commands.toml", Tables)


@cache
def hosts() -> Hosts:
    return load("hosts.toml", Hosts)
