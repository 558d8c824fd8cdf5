"""The typed form of `config.toml`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from handrail.verdicts import Decision

Preset = Literal["observe", "default", "strict"]

ScanMode = Literal["fast", "full", "custom"]
Probability = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Size = Annotated[int, Meta(ge=0)]

USUAL_DAILY_USD = 50.0


class Commands(Struct, frozen=True):
    """The user's own regular expressions, matched against each command that a call would run."""

    deny: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    reason: str = ""  # added to a denial by a pattern
    harmless: tuple[str, ...] = ()  # programs that are never asked about for what they destroy


class Paths(Struct, frozen=True):
    protected: tuple[str, ...] = ()  # globs: changing or deleting these asks
    unprotected: tuple[str, ...] = ()  # globs: writing there is fine, though it is outside the project
    credentials: tuple[str, ...] = ()  # globs: further credential files
    not_credentials: tuple[str, ...] = ()  # globs: exempt from the credential rules
    scratch: tuple[str, ...] = ()  # folders in which anything may be deleted
    project: tuple[str, ...] = ()  # folders that count as part of every project


class Network(Struct, frozen=True):
    trusted_hosts: tuple[str, ...] = ()  # may be sent secrets, and code from them may be run
    blocked_hosts: tuple[str, ...] = ()  # treated like request catchers
    unblocked_hosts: tuple[str, ...] = ()  # treated like any other host


class Secrets(Struct, frozen=True):
    patterns: tuple[str, ...] = ()  # regular expressions for further secrets
    not_secrets: tuple[str, ...] = ()  # what these match is neither masked nor reported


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


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars per million tokens. Cache rates default to 1.25, 2 and 0.1 times the input's."""

    input: Amount
    output: Amount
    cache_write: Amount | None = None
    cache_write_hour: Amount | None = None
    cache_read: Amount | None = None


class CostRule(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pattern: str
    usd: Amount = 0
    usd_each: Amount = 0  # times the number that the pattern's first group captures
    label: str = ""
    once: bool = False  # however often the command would run
    group: str = ""  # the rules of a group add up, and the dearest group counts


class Budget(Struct, frozen=True):
    """A limit of 0 is no limit."""

    daily_usd: Amount = 0
    project_daily_usd: Amount = 0
    session_usd: Amount = 0
    hourly_percent: Amount = 10  # of daily_usd, or else of USUAL_DAILY_USD
    velocity: Literal["never", "api-key", "always"] = "api-key"
    dispatch_usd: Amount = 2
    dispatch_rules: tuple[CostRule, ...] = ()
    built_in_rules: bool = True
    ledgers: tuple[str, ...] = ()  # beside .claude/cost-ledger.jsonl
    timezone: str = ""
    prices: dict[str, Price] = field(default_factory=dict)
    fallback_price: Price = Price(5, 25)

    @property
    def has_limit(self) -> bool:
        return bool(self.daily_usd or self.project_daily_usd or self.session_usd)


class ContextLimits(Struct, frozen=True):
    """A limit of 0 is no limit."""

    max_prompt_chars: Size = 12_000
    max_transcript_bytes: Size = 0
    warn_percent: Amount = 80  # of the window
    window: Size = 0  # in tokens, in place of the model's own


class Instructions(Struct, frozen=True):
    files: tuple[str, ...] = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "README.md")
    prompt_patterns: tuple[str, ...] = (r"\b(?:build|fix|implement|change|edit|refactor|test|ship)\b",)


class Snapshots(Struct, frozen=True):
    max_mb: Amount = 100  # for one call; 0 switches snapshots off
    total_mb: Amount = 2000
    keep_days: Annotated[float, Meta(gt=0, le=1e5)] = 14


class Activity(Struct, frozen=True):
    max_mb: Amount = 100  # 0 switches the record off
    keep_days: Annotated[float, Meta(gt=0, le=1e5)] = 30


class Export(Struct, frozen=True):
    otlp_endpoint: str = ""
    otlp_headers: dict[str, str] = field(default_factory=dict)
    otlp_encoding: Literal["json", "protobuf"] = "json"
    otlp_attributes: dict[str, str] = field(default_factory=dict)  # of the resource
    veriswarm_file: str = "~/.veriswarm/env"  # a key in it switches that export on
    proxy: str = ""
    ca_file: str = ""
    flush_seconds: Annotated[float, Meta(gt=0, le=1e5)] = 30
    outbox_mb: Annotated[float, Meta(gt=0, le=1e9)] = 50


class Daemon(Struct, frozen=True):
    idle_timeout: Annotated[float, Meta(gt=0)] = 1800


class Settings(Struct, frozen=True):
    preset: Preset = "default"
    trust_env: bool = False
    rules: dict[str, Decision] = field(default_factory=dict)  # by rule id, or "category/*"
    commands: Commands = Commands()
    paths: Paths = Paths()
    network: Network = Network()
    secrets: Secrets = Secrets()
    git: Git = Git()
    injection: Injection = Injection()
    personal_data: PersonalData = PersonalData()
    projects: Projects = Projects()
    budget: Budget = field(default_factory=Budget)
    context: ContextLimits = ContextLimits()
    instructions: Instructions = Instructions()
    snapshots: Snapshots = Snapshots()
    activity: Activity = Activity()
    export: Export = field(default_factory=Export)
    daemon: Daemon = Daemon()
    models: Models = field(default_factory=Models)
