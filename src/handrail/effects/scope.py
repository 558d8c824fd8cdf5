"""The state of one process: what a subshell inherits and cannot hand back."""

from collections.abc import Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from handrail.effects.values import UNSET, Source, Value
from handrail.shell.syntax import Command

Replaced = dict[
    str, tuple[list[Value], list[Value]]
]  # by variable: its items and earlier values at the start


class Scope(Struct, kw_only=True):
    cwd: str
    environment: Mapping[str, str]
    cwd_is_certain: bool = True
    cwd_before_doubtful_cd: str = ""  # set by a `cd` to a folder that is not there
    cwd_if_cd_failed: str = ""  # the same, once a command follows that runs either way
    variables: dict[str, list[Value]] = field(default_factory=dict)  # a plain variable has one item
    earlier_values: dict[str, list[Value]] = field(default_factory=dict)  # if a branch is not taken
    exported: frozenset[str] = frozenset()
    functions: dict[str, Command] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    descriptors: dict[str, Value] = field(default_factory=dict)  # opened by `exec`, with their paths
    arguments: list[Value] = field(default_factory=lambda: [Value("bash")])  # from $0 on
    folder_stack: tuple[str, ...] = ()
    machine: str = ""  # the prefix of its paths: "", REMOTE or THROWAWAY
    mounts: tuple[tuple[str, str], ...] = ()  # (folder in the container, folder outside)
    saved: bool = False  # running a script that was on disk before the call
    doubt: int = 0  # how many branches that may not be taken enclose the current command
    stops_on_error: bool = False
    stops_on_unset: bool = False
    unset_is_unknown: bool = False  # code that we could not read may have set variables
    unknown_text_sources: frozenset[Source] = frozenset()  # behind the marks in re-parsed code
    loaded: frozenset[Source] = frozenset()  # files that were loaded into the environment
    running_tasks: frozenset[str] = frozenset()  # package scripts and git aliases under way
    traps: tuple[Value, ...] = ()  # code to run when the process ends
    shares_tables: bool = False  # the five dicts above are still those of the scope that it was copied from
    replaced: Replaced | None = None  # by the innermost branch

    def copy(self) -> "Scope":
        """Most processes change none of the tables, so those are copied only before the first change."""
        return replace(self, shares_tables=True, replaced=None, traps=())

    def own(self) -> "Scope":
        """To be called before a table is changed."""
        if self.shares_tables:
            self.shares_tables = False
            self.variables, self.earlier_values = self.variables.copy(), self.earlier_values.copy()
            self.functions, self.aliases = self.functions.copy(), self.aliases.copy()
            self.descriptors = self.descriptors.copy()
        return self

    def assign(self, name: str, *items: Value) -> None:
        earlier = self.own().earlier_values.pop(name, [])
        if self.replaced is not None:
            self.replaced.setdefault(name, (self.variables.get(name, []), earlier))
        self.variables[name] = list(items)

    @property
    def home(self) -> str:
        assigned = self.variables.get("HOME")
        return assigned[0].text if assigned else self.environment.get("HOME", UNSET)
