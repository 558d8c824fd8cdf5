"""The typed form of `config.toml`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from handrail.verdicts import Decision

Preset = Literal["observe", "default", "strict"]

ScanMode = Literal["fast", "full", "custom"]
Probability = Annotated[float, Meta(ge=0, le=1)]


class Commands(Struct, frozen=True):
    """The user's own regular expressions, matched against each command that a call would run."""

    deny: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()


class Paths(Struct, frozen=True):
    protected: tuple[str, ...] = ()  # globs: changing or deleting these asks
    credentials: tuple[str, ...] = ()  # globs: further credential files
    not_credentials: tuple[str, ...] = ()  # globs: exempt from the credential rules
    scratch: tuple[str, ...] = ()  # folders in which anything may be deleted
    project: tuple[str, ...] = ()  # folders that count as part of every project


class Network(Struct, frozen=True):
    trusted_hosts: tuple[str, ...] = ()  # may be sent secrets, and code from them may be run
    blocked_hosts: tuple[str, ...] = ()  # treated like request catchers


class Git(Struct, frozen=True):
    protected_branches: tuple[str, ...] = ()  # globs, beside main, master and their like
    disposable_worktrees: bool = False  # uncommitted work in linked worktrees may be discarded


class Injection(Struct, frozen=True):
    lockdown: bool = False  # one taint denies every call in its project, in every session
    watch: tuple[str, ...] = ()  # parts of paths: further files that agents take instructions from
    warn_on_input: bool = True


class PersonalData(Struct, frozen=True):
    mode: Literal["pass", "tokenize", "ask"] = "tokenize"  # for the MCP servers that no list names
    pass_servers: tuple[str, ...] = ()
    tokenize_servers: tuple[str, ...] = ()
    ask_servers: tuple[str, ...] = ()


class Projects(Struct, frozen=True):
    ignore_under: tuple[str, ...] = ()
    ask_first: bool = False


class Models(Struct, frozen=True):
    """Classifiers that give a second opinion, beside the bundled one."""

    mode: ScanMode = "fast"
    custom: tuple[str, ...] = ()  # hub repositories, or folders
    threshold: Probability = 0.7
    thresholds: dict[str, Probability] = field(default_factory=dict)  # by model, in place of `threshold`
    instruction_file_threshold: Probability = 0.9  # the least that holds in instruction files
    token_command: str = ""
    token_file: str = ""


class Daemon(Struct, frozen=True):
    idle_timeout: Annotated[float, Meta(gt=0)] = 1800


class Settings(Struct, frozen=True):
    preset: Preset = "default"
    trust_env: bool = False
    rules: dict[str, Decision] = field(default_factory=dict)  # by rule id, or "category/*"
    commands: Commands = Commands()
    paths: Paths = Paths()
    network: Network = Network()
    git: Git = Git()
    injection: Injection = Injection()
    personal_data: PersonalData = PersonalData()
    projects: Projects = Projects()
    daemon: Daemon = Daemon()
    models: Models = field(default_factory=Models)
