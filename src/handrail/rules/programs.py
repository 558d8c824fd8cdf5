"""What programs do with their arguments, read from `programs/*.toml`."""

import re
from collections.abc import Mapping
from functools import cache, cached_property

from msgspec import Struct, field

from handrail.rules.loading import load_all

_VERSION_SUFFIX = re.compile(r"(?<=[a-z])-?\d+(\.\d+)*$")


class Program(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """Lists are strings of words. A role says what an argument is for; docs/architecture.md lists them."""

    names: str = ""  # comma-separated; a subcommand is named with its program, as in "uv run"
    handler: str = "plain"
    values: str = ""  # options that take a value with no role
    flags: str = ""  # options that take none, where the word after them could be mistaken for one
    options: dict[str, str] = field(default_factory=dict)  # role: the options whose value has it
    switches: dict[str, str] = field(default_factory=dict)  # meaning: the valueless options that have it
    operands: str = ""  # their roles in order; `role*` repeats, and `role...` takes the rest unparsed
    output: str = (
        "derived"  # "input", "lines" (some of it), "opaque" (it, changed), "derived", "facts" or "nothing"
    )
    language: str = ""
    runs_on: str = ""  # "remote" or "container", for the command that it starts
    host: str = ""  # where it sends, if no argument says
    channel: str = "web"
    escape: str = ""  # a pattern for where its code or input starts a shell command, which is the first group
    own_commands: str = ""  # a package manager's subcommands, as opposed to scripts and binaries
    help_word: bool = False  # a last operand `help` asks for its manual
    moves: bool = False  # its sources are gone afterwards
    mirrors: bool = False  # what its destination held before is gone afterwards
    saves: bool = False  # what it fetches goes to a file named after the URL
    sends_input: bool = False
    opens_shell: bool = False  # when it is given no command
    takes_package: bool = False  # its command may carry a version, as in `prisma@6`
    single_dash_words: bool = False  # `-name` is one option, not a cluster
    abbreviates: bool = False  # `--har` means `--hard`

    @cached_property
    def option_roles(self) -> Mapping[str, str]:
        groups = {"": self.values, **self.options}
        return {option: role for role, options in groups.items() for option in options.split()}

    @cached_property
    def valueless(self) -> frozenset[str]:
        return frozenset(" ".join([self.flags, *self.switches.values()]).split())

    @cached_property
    def operand_roles(self) -> tuple[str, ...]:
        return tuple(self.operands.split())

    @cached_property
    def unparsed_from(self) -> int | None:
        """The index of the operand at which the program stops reading options."""
        return next((i for i, role in enumerate(self.operand_roles) if role.endswith("...")), None)


UNKNOWN_PROGRAM = Program()


class _File(Struct, forbid_unknown_fields=True):
    program: list[Program]


@cache
def programs() -> Mapping[str, Program]:
    listed = (program for file in load_all("programs", _File) for program in file.program)
    return {" ".join(name.split()): program for program in listed for name in program.names.split(",")}


@cache
def command_groups() -> frozenset[str]:
    """The names under which subcommands are described, such as "docker" and "docker compose"."""
    names = (name.split() for name in programs())
    return frozenset(" ".join(words[:length]) for words in names for length in range(1, len(words)))


def bare_name(path: str) -> str:
    """`/usr/bin/python3.12` is `python`. Case is folded, as on a Mac's disk."""
    name = path.rpartition("/")[2].lower().removesuffix(".exe")
    if name in programs() or not name[-1:].isdigit():
        return name
    unversioned = _VERSION_SUFFIX.sub("", name)
    return unversioned if unversioned in programs() else name
