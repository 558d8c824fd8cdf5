"""The pretend machine on which a call is played out. It changes nothing; it records effects."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol

from msgspec.structs import replace

from handrail.disk import lineage, read_text
from handrail.effects import paths
from handrail.effects.addresses import host_of
from handrail.effects.model import (
    THROWAWAY,
    Channel,
    Commit,
    Delete,
    Effect,
    Operation,
    Print,
    Read,
    Run,
    RunUnseen,
    Send,
    Write,
    WriteMode,
)
from handrail.effects.repeats import length_of_seq
from handrail.effects.scope import Scope
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, UNSET, Origin, Source, Value, join
from handrail.limits import MAX_EXPANDED_CHARS, MAX_NESTING, Deadline, UncheckedError
from handrail.rules.paths import is_credential
from handrail.rules.secrets import is_secret_variable
from handrail.rules.tables import tables
from handrail.verdicts import Span

_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]*)")
_TERMINAL = re.compile(r"/dev/(stdout|stderr|tty|console|fd/[12])|/proc/self/fd/[12]")
_PROCESS_ENVIRONMENT = re.compile(r"/proc/[^/]+/environ")
_COST_OF_A_VALUE = 128  # beside its text
_FEW_FILES = 10  # a glob for more than these is judged like the folder that they are in
STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")


class Machine:
    def __init__(self, scope: Scope, deadline: Deadline, staged: Mapping[str, str]) -> None:
        self.scope = scope
        self.deadline = deadline
        self.span: Span | None = None
        self.effects: list[Effect] = []
        self.files: dict[str, Value] = {}  # what the call has written, or an earlier one has staged
        self._sources_under: dict[str, set[Source]] = {}
        for path, label in staged.items():
            self._remember(path, Value(UNKNOWN, frozenset([staged_source(label)])))
        self.links: dict[str, str] = {}  # symlinks that the call makes
        self.arrivals: dict[str, list[str]] = {}  # by path or folder: whence the call moved things there
        self.fresh_folders: set[str] = set()  # made by the call, so they hold nobody's work
        self.git_aliases: dict[str, str] = {}  # that the call defines
        self.new_branches: set[str] = set()
        self.staged_for_commit = Commit("")
        self.changed_repository = False
        self.unstashed = False
        self.new_worktrees: set[str] = set()
        self.made_folders: set[str] = set()  # with those above them
        self.may_have_made_folders = False  # whose names we do not know
        self._spent = 0
        self._lacked: tuple[str, ...] = ()
        self._has_deleted = False
        self._depth = 0
        self._times = 1.0
        self._pipes: dict[str, Callable[[Value], Value]] = {}

    def spend(self, characters: int, values: int = 0) -> None:
        """For text that the call makes, and before making it where one step could fill the memory."""
        self._spent += characters + values * _COST_OF_A_VALUE
        if self._spent > MAX_EXPANDED_CHARS:
            raise UncheckedError(f"the command expands to more than {MAX_EXPANDED_CHARS // 2**20} MB")
        self.deadline.check()

    def record(self, effect: Effect) -> None:
        match effect:  # each keeps a set of sources, which may grow from one to the next
            case Print(sources=sources) | RunUnseen(sources=sources):
                self.spend(0, len(sources))
            case Write(content=value) | Send(body=value):
                self.spend(0, len(value.sources))
        if self._times != 1 and isinstance(effect, Run):
            effect = replace(effect, times=self._times)
        self.effects.append(replace(effect, span=self.span, saved=self.scope.saved))

    def perform(self, kind: str, path: str = "") -> None:
        if self.scope.machine != THROWAWAY or not kind.startswith(tables().contained):
            self.record(Operation(kind, path))

    def pipe_from(self, output: Value) -> Value:
        """The path that stands for `<(command)`."""
        path = f"/dev/fd/{63 + len(self.effects)}"
        self.files[self.locate(path)] = output
        return Value(path)

    def pipe_to(self, reader: Callable[[Value], Value]) -> Value:
        """The path that stands for `>(command)`."""
        self.show(reader(ANYTHING))  # it runs even if we never see what is written to it
        path = f"/dev/fd/pipe{len(self._pipes)}"
        self._pipes[path] = reader
        return Value(path)

    def sourced(self, origin: Origin, name: str = "") -> Value:
        return Value(UNKNOWN, frozenset([Source(origin, name, self.span)]))

    @contextmanager
    def subprocess(self) -> Iterator[Scope]:
        """Changes to the working folder and to variables end with the block."""
        outer, self.scope = self.scope, self.scope.copy()
        try:
            yield self.scope
        finally:
            self.scope = outer

    @contextmanager
    def repeated(self, passes: int, played: int) -> Iterator[None]:
        """Around a loop that is played fewer times than it would run, or more."""
        outer = self._times
        self._times = min(outer * passes / max(played, 1), 1e18)
        try:
            yield
        finally:
            self._times = outer

    @contextmanager
    def lacking(self, path: str) -> Iterator[None]:
        """Around code that only runs if there is no such file, so that writing it replaces nothing."""
        outer, self._lacked = self._lacked, (*self._lacked, path)
        try:
            yield
        finally:
            self._lacked = outer

    def piped_numbers(self) -> int:
        """How many lines a `seq` just before this command pipes in; 0 if there is none."""
        return length_of_seq(self.effects[-3:])

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Around code that runs other code."""
        self.deadline.check()
        if self._depth >= MAX_NESTING:
            raise UncheckedError(f"commands nest more than {MAX_NESTING} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def variable(self, name: str) -> Value:
        """From the command, then from the caller's environment."""
        scope = self.scope
        if name in scope.variables:
            return next(iter(scope.variables[name]), EMPTY)
        if name == "PWD":
            return Value(scope.cwd)
        text = scope.environment.get(name)
        if is_secret_variable(name, text):
            return self.sourced(Origin.VARIABLE, name)
        if text is None:
            text = tables().conventional_values.get(name, UNKNOWN if scope.unset_is_unknown else UNSET)
        return Value(text)

    def environment(self) -> Value:
        """All variables, as `env` prints them."""
        inherited = self.sourced(Origin.ENVIRONMENT, "remote" if self.scope.machine else "")
        self.spend(len(self.scope.variables) * 8)
        assigned = [item for items in self.scope.variables.values() for item in items if item.sources]
        return join([inherited, Value("", self.scope.loaded), *assigned]).opaque()

    def change_folder(self, folder: Value) -> None:
        scope = self.scope
        scope.cwd = paths.locate(folder.text.replace(UNSET, UNKNOWN), replace(scope, machine="", mounts=()))
        if len(scope.cwd) > paths.LONGEST_PATH or scope.cwd.count("/") >= paths.DEEPEST_PATH:
            scope.cwd = UNKNOWN
        scope.cwd_is_certain |= folder.text.startswith("/")

    def with_home(self, name: Value) -> Value:
        """A path whose `~` no shell has expanded."""
        return name.with_text(self.scope.home + name.text[1:]) if name.text[:2] in ("~", "~/") else name

    def locate(self, text: str) -> str:
        path = paths.locate(text, self.scope)
        for link in lineage(path) if self.links else ():
            if link in self.links:
                return self.links[link] + path[len(link) :]
        return path

    def paths(self, name: Value) -> list[str]:
        found = [path for text in paths.readings(name.text) for path in paths.expand(self.locate(text))]
        self.spend(sum(map(len, found)), len(found))
        return found

    def read(self, name: Value) -> Value:
        """The content of a file, of the matches of a glob, or of all that is in a folder."""
        if socket := _SOCKET.match(name.text):
            return self.send(name.with_text(socket[1]), channel=Channel.SOCKET)
        return join(self._content(path) for path in self.paths(name))

    def _content(self, path: str) -> Value:
        if path == "/dev/null":
            return EMPTY
        if _PROCESS_ENVIRONMENT.fullmatch(path):
            is_own = path.split("/")[2] in ("self", "1" + UNKNOWN)  # the second is `$$`
            return self.environment() if is_own else self.sourced(Origin.SECRET_STORE, "nobody")
        if path in self.files:
            self.spend(len(self.files[path].text))
            return self.files[path]
        self.record(Read(path))
        content = Value(UNKNOWN, frozenset([Source(Origin.FILE, path, self.span)]), file=path)
        written = self._sources_under.get(paths.folder_emptied_by(path) or path)
        return Value(UNKNOWN, content.sources | written) if written else content

    def _remember(self, path: str, content: Value) -> None:
        self.files[path] = content
        for folder in lineage(os.path.dirname(path)):
            self._sources_under.setdefault(folder, set()).update(content.sources)

    def is_fresh(self, path: str, with_history: bool = False) -> bool:
        """A new worktree is fresh, but shares its branches and stashes."""
        is_shared = with_history and not self.new_worktrees.isdisjoint(lineage(path))
        return not is_shared and not self.fresh_folders.isdisjoint(lineage(path))

    def make_folder(self, name: str) -> None:
        self.made_folders.update(lineage(self.locate(name)))

    def has_written_in(self, folder: str) -> bool:
        return folder in self._sources_under

    def load(self, value: Value) -> Value:
        """The value with its text filled in from the disk, if it is the content of one readable file."""
        # A credential's text stays out of the effects, which `handrail check` prints for the agent.
        if not paths.is_on_disk(value.file) or is_credential(value.file):
            return value
        text = read_text(value.file)
        self.spend(len(text or ""))
        return value if text is None or UNKNOWN in text else Value(text, value.sources, value.file)

    def write(
        self,
        name: Value,
        content: Value = ANYTHING,
        mode: WriteMode = WriteMode.OVERWRITE,
        replacements: tuple[tuple[str, str], ...] = (),
    ) -> None:
        if socket := _SOCKET.match(name.text):
            self.send(name.with_text(socket[1]), content, channel=Channel.SOCKET)
        elif name.text in self._pipes:
            self.show(self._pipes[name.text](content))
        elif _TERMINAL.fullmatch(name.text):
            self.show(content)
        elif name.text != "/dev/null":
            for path in self.paths(name):
                self.write_at(path, content, mode, replacements)

    def write_at(
        self, path: str, content: Value, mode: WriteMode, replacements: tuple[tuple[str, str], ...] = ()
    ) -> None:
        is_new = mode is WriteMode.OVERWRITE and path in self._lacked and not self._has_deleted
        self.record(Write(path, WriteMode.CREATE if is_new else mode, content, replacements))
        if mode is WriteMode.OVERWRITE:
            self._remember(path, content)
        elif mode is WriteMode.APPEND:
            before = self.files.get(path)
            if before is None and paths.is_on_disk(path) and os.path.lexists(path):
                before = self.load(self._content(path))
            self._remember(path, join([before or EMPTY, content]))
        elif path in self.files or content.sources:
            self._remember(path, join([self._content(path), Value("", content.sources)]))
        elif mode is WriteMode.EDIT:
            for folder in lineage(os.path.dirname(path)):
                self._sources_under.setdefault(folder, set())

    def delete(self, name: Value, recursive: bool = False, moved: bool = False) -> None:
        self._has_deleted = True
        for text in paths.readings(name.text):
            link = paths.locate(text, self.scope)
            if link in self.links and not text.endswith("/"):
                del self.links[link]
                continue
            path = self.locate(text)
            if len(path) > paths.LONGEST_PATTERN and paths.is_glob(path):
                raise UncheckedError(f"a glob is longer than {paths.LONGEST_PATTERN:,} characters")
            unsure = not self.scope.cwd_is_certain and not text.startswith("/")
            relative = path.removeprefix(self.scope.cwd + "/") if unsure else ""
            if_unset = UNSET in name.text and text == name.text.replace(UNSET, "")
            for effect in _deletions(path, recursive, as_folder=text.endswith(("/", "/."))):
                holds = () if moved else tuple(self.arrivals.get(effect.path, ()))
                self.spend(len(effect.path), 1 + len(holds))
                self.record(
                    replace(
                        effect,
                        moved=moved,
                        holds=holds,
                        relative=relative,
                        if_unset=if_unset,
                        after_unstashing=self.unstashed,
                    )
                )

    def send(
        self, address: Value, body: Value = EMPTY, login: Value = EMPTY, channel: Channel = Channel.WEB
    ) -> Value:
        """A request to a URL or a host. Returns the answer."""
        if address.text.startswith("file://"):
            return self.read(Value(address.text.removeprefix("file://")))
        host = host_of(address.text)
        self.record(Send(host, channel, address, body, login))
        return self.sourced(Origin.DOWNLOAD, host)

    def show(self, value: Value) -> None:
        """The value reaches the model."""
        if value.sources:
            self.record(Print(value.sources))

    def run_unseen(self, code: Value) -> None:
        self.record(RunUnseen(code.sources))
        self.scope.unset_is_unknown = True


def _deletions(path: str, recursive: bool, as_folder: bool) -> list[Delete]:
    root, deep, pattern = path.partition("/**/")
    if (folder := paths.folder_emptied_by(path)) is not None and "/**/" not in folder:
        return [Delete(match, recursive or bool(deep), contents_only=True) for match in paths.expand(folder)]
    if deep:
        return [Delete(root or "/", recursive, matching=pattern)]
    through_link = as_folder and paths.is_on_disk(path) and os.path.islink(path)
    matches, (folder, name) = paths.expand(path), os.path.split(path)
    is_sweep = len(matches) > _FEW_FILES or (
        matches == [path] and paths.is_glob(name) and paths.has_matches(path)
    )
    if is_sweep and os.path.isdir(folder):
        return [Delete(folder, recursive, matching=name, top_only=True)]
    return [Delete(match, recursive, through_link) for match in matches]


def staging_label(source: Source) -> str:
    """How a source is remembered between calls. `staged_source` reads it back."""
    return f"{source.origin}:{source.name}"


def staged_source(label: str) -> Source:
    origin, _, name = label.partition(":")
    return Source(Origin(origin), name)


class Runner(Protocol):
    """What programs and scripts need in order to start other commands. Each method returns the output."""

    machine: Machine

    def run_code(self, code: Value, stdin: Value = EMPTY) -> Value:
        """Shell code, in the current scope. It may hold unknown parts."""

    def run_command(self, words: list[Value], stdin: Value = EMPTY) -> Value:
        """A program and its arguments, with no shell between."""
