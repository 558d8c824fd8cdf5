"""Command forms: the short patterns with which rule data names a command.

    kubectl|oc delete pvc|pv*      programs, then operands in order; `|` lists choices, `*` is any text
    gcloud ... delete              `...` skips any operands
    npm publish $                  `$` says that no operand follows
    redis-cli -x|--flag            an option that must be there, anywhere
    gh api -X|--method=delete      the same, with its value
    docker rmi !-n !local          an option, or an operand, that must not be there
    * shellenv                     any program that the data does not name

Operands and values are compared without regard to case; `+` in them stands for white space.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from handrail.effects.arguments import Arguments
from handrail.rules.programs import programs

_NAMES_A_THING = re.compile("name|tag|label|query|filter|search|message|description|title|key|id$")
_SWITCHED_OFF = ("false", "none", "no", "0")
_REHEARSALS = {
    *(
        "--help",
        "-help",
        "--version",
        "--dry-run",
        "--dryrun",
        "-dry-run",
        "--dry_run",
        "--what-if",
        "--pretend",
    ),
    *("--noop", "--simulate", "--preview", "--dump-sql", "--summary", "--no-act", "--check"),
}


class Forms:
    """Labelled forms, indexed by program."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self._by_program: defaultdict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for label, form in labelled:
            names, *terms = form.split()
            for name in names.split("|"):
                self._by_program[name].append((label, terms))

    def labels(self, name: str, arguments: Arguments, exceptions: bool = True) -> Iterator[str]:
        family = name.partition(".")[0] + ".*"  # as in mkfs.ext4
        is_stranger = name not in self._by_program and name not in programs()
        for key in (name, family, "*") if is_stranger else (name,):
            for label, terms in self._by_program.get(key, ()):
                if _matches(terms if exceptions else [term for term in terms if term[0] != "!"], arguments):
                    yield label

    def include(self, name: str, arguments: Arguments) -> bool:
        return next(self.labels(name, arguments), None) is not None


def is_rehearsal(arguments: Arguments) -> bool:
    """Whether the command only prints help, or what it would do."""
    for name, value in arguments.options:
        if name in _REHEARSALS and (value is None or value.text.lower() not in _SWITCHED_OFF):
            return name != "--version" or (value is None and not arguments.values(name))
    if arguments.options[-1:] == [("-h", None)] and not arguments.values("-h"):
        return "-h" not in arguments.program.valueless
    asks_for_help = arguments.program.help_word and "help" in arguments.texts[-1:]
    return arguments.switch("rehearsal") or asks_for_help


def _matches(terms: list[str], arguments: Arguments) -> bool:
    ordered = []
    for term in terms:
        if term.startswith("!"):
            if _is_present(term[1:], arguments):
                return False
        elif not term.startswith("-"):
            ordered.append(term)
        elif not _is_present(term, arguments):
            return False
    return _operands_match(ordered, arguments)


def _is_present(term: str, arguments: Arguments) -> bool:
    if not term.startswith("-"):
        return any(_pattern(term).fullmatch(text) for text in arguments.texts)
    names, equals, wanted = term.partition("=")
    options = names.split("|")
    if equals:
        return any(_pattern(wanted).fullmatch(value.text) for value in arguments.values(*options))
    switched_off = any(
        name in options and value and value.text == "false" for name, value in arguments.options
    )
    return arguments.has(*options) and not switched_off


def _operands_match(terms: list[str], arguments: Arguments) -> bool:
    texts = arguments.texts
    positions = {0}
    for term in terms:
        if term == "...":
            positions = set(range(min(positions), len(texts) + 1))
            positions -= {at for at, name in arguments.possible_values.items() if _NAMES_A_THING.search(name)}
            continue
        for index in arguments.possible_values:  # in rising order, so a run of them is skipped
            if index in positions:
                positions.add(index + 1)
        if term == "$":
            return len(texts) in positions
        pattern = _pattern(term)
        positions = {at + 1 for at in positions if at < len(texts) and pattern.fullmatch(texts[at])}
        if not positions:
            return False
    return True


@cache
def _pattern(term: str) -> re.Pattern[str]:
    return re.compile("|".join(map(_choice, term.split("|"))), re.IGNORECASE | re.DOTALL)


def _choice(glob: str) -> str:
    first, *rest = (re.escape(piece).replace(r"\+", r"\s+") for piece in glob.split("*"))
    if not rest:
        return first
    # Atomic groups keep the time linear in the length of the operand.
    return first + "".join(f"(?>.*?{piece})" for piece in rest[:-1]) + ".*" + rest[-1]
