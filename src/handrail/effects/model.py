"""What a call would do.

Paths are absolute and normalised, and may hold globs or the marks of `values`. A path on another
machine starts with REMOTE, and one in a container that the call itself creates with THROWAWAY.
"""

from enum import StrEnum

from msgspec import Struct

from handrail.effects.values import EMPTY, UNKNOWN, UNSET, Source, Value, readable
from handrail.verdicts import Span

REMOTE = "remote:"
THROWAWAY = "container:"
FOREIGN_HOME = "/home/~"  # the home folder on another machine


class Effect(Struct, frozen=True, kw_only=True):
    span: Span | None = None
    saved: bool = False  # it comes from a script that was on disk before the call

    def describe(self) -> str:
        return readable(self._words())

    def _words(self) -> str:
        raise NotImplementedError


class Run(Effect, frozen=True):
    words: tuple[str, ...]  # the program's bare name, then its arguments
    folder: str = ""
    times: float = 1  # how many of the real runs this one stands for

    @property
    def line(self) -> str:
        return readable(" ".join(self.words))

    def _words(self) -> str:
        return f"run {self.line}"


class RunUnseen(Effect, frozen=True):
    """Code runs whose text we cannot work out."""

    sources: frozenset[Source]

    def _words(self) -> str:
        return f"run code that cannot be read{_origins(self.sources)}"


class OpenPrompt(Effect, frozen=True):
    """A shell or interpreter starts and waits for typed input."""

    def _words(self) -> str:
        return "open an interactive prompt"


class Read(Effect, frozen=True):
    path: str

    def _words(self) -> str:
        return f"read {self.path}"


class Print(Effect, frozen=True):
    """Data reaches the model."""

    sources: frozenset[Source]

    def _words(self) -> str:
        return f"print data{_origins(self.sources)}"


class WriteMode(StrEnum):
    OVERWRITE = "overwrite"
    APPEND = "append to"
    EDIT = "edit"
    CREATE = "create"  # leaves an existing file as it is


class Write(Effect, frozen=True):
    path: str
    mode: WriteMode
    content: Value = EMPTY
    replacements: tuple[tuple[str, str], ...] = ()  # (old, new), where an edit's are known

    @property
    def written(self) -> str:
        """As much of the new text as is known."""
        text = "\n".join([self.content.text, *(new for _, new in self.replacements)])
        return text.replace(UNKNOWN, " ").replace(UNSET, " ")

    def _words(self) -> str:
        return f"{self.mode} {self.path}"


class Delete(Effect, frozen=True):
    path: str
    recursive: bool = False
    contents_only: bool = False  # all that is in the folder, through a symlink too
    matching: str = ""  # only names like this, at any depth under the path
    top_only: bool = False  # unless they come from a plain glob
    moved: bool = False  # the content lives on elsewhere
    holds: tuple[str, ...] = ()  # where its content stands now, if the call moves that in first
    relative: str = ""  # the path as written, if the working folder is not certain
    after_unstashing: bool = False  # an earlier part of the call brings back work that the disk does not show
    if_unset: bool = False  # this is what the path comes to should a variable in it be empty

    def _words(self) -> str:
        what = f"{self.matching} under " if self.matching else "the contents of " * self.contents_only
        return f"{'move' if self.moved else 'delete'} {what}{self.path}"


class ChangeAccess(Effect, frozen=True):
    path: str
    recursive: bool
    mode: str = ""  # as chmod takes it; empty for a change of owner or attributes

    def _words(self) -> str:
        return f"change the permissions of {self.path}"


class Channel(StrEnum):
    WEB = "web"
    SOCKET = "socket"
    LOGIN = "login"  # a machine or bucket that the user holds a login for
    CLIPBOARD = "clipboard"
    TOOL = "tool"  # an MCP server or an unknown tool; the host is its name


class Send(Effect, frozen=True):
    host: str
    channel: Channel
    address: Value = EMPTY  # the URL or name, which carries data too
    body: Value = EMPTY
    login: Value = EMPTY  # what is offered as proof of identity: headers, user and password

    def _words(self) -> str:
        sources = self.address.sources | self.body.sources | self.login.sources
        return f"send {self.host} {'data' if self.body.text else 'a request'}{_origins(sources)}"


class GitLoss(StrEnum):
    EDITS = "uncommitted changes"  # names: pathspecs
    UNSTAGED_EDITS = "unstaged changes"  # names: pathspecs
    UNTRACKED = "untracked files"  # names: pathspecs; options: those of `git clean`
    STASH = "stashes"
    COMMITS = "commits"  # names: a branch, then what it will point at, if anything
    WORKTREE = "a worktree"  # names: its path
    REMOTE_HISTORY = "remote history"  # names: branches; options: "lease" or "delete"


class GitDiscard(Effect, frozen=True):
    loss: GitLoss
    folder: str
    names: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    verifiable: bool = True  # the repository is now as the command will find it

    def _words(self) -> str:
        return f"discard {self.loss} in {self.folder} {' '.join(self.names)}".rstrip()


class Commit(Effect, frozen=True):
    folder: str
    added: tuple[str, ...] = ()  # pathspecs of what the call itself stages
    takes_new_files: bool = False
    forced: bool = False  # ignored files too

    def _words(self) -> str:
        return f"commit in {self.folder}"


class Operation(Effect, frozen=True):
    """Something that the rule data names, such as destroying a database."""

    kind: str  # a rule's id
    path: str = ""  # the file that it is done to, if any

    def _words(self) -> str:
        return f"perform {self.kind}"


def _origins(sources: frozenset[Source]) -> str:
    names = sorted({f"{source.origin} {source.name}".rstrip() for source in sources})
    return f" from {', '.join(names)}" if names else ""
