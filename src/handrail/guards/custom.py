"""The user's own deny and ask patterns.

A pattern is tried on each command that would run, which catches re-spellings, and on the text as written,
which alone shows wrappers, pipes and redirects. Words that are only data are taken out of both.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from handrail.config.patterns import SECONDS_PER_LIST, SECONDS_PER_PATTERN, compile_pattern
from handrail.config.settings import Settings
from handrail.effects.model import Effect, Run
from handrail.effects.values import readable
from handrail.limits import Deadline
from handrail.verdicts import Finding, Span

_PRINTERS = {"echo", "printf", ":", "true", "man", "tldr", "help", "which", "type", "handrail"}
_SHELLS = {"sh", "bash", "dash", "zsh"}
_SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag", "ack", "sed"}
_TEXT_FILTERS = _SEARCHERS | {"cat", "tee", "head", "tail", "sort", "wc", "tr", "jq", "pbcopy", "git", "gh"}
_WITH_MESSAGES = {"git", "gh", "glab", "hg", "jj", "svn"}
_MESSAGE_OPTION = r"--(?:message|title|body|notes|description|grep|search)|-a?m|-[SGtb]"
_SEARCH_OPTION_WITH_VALUE = re.compile(r"-[ABCTfgmt]|--(?:type|glob|include|exclude(?:-dir)?|context)")

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*['"\\]?([\w.-]+)""")
_PIPED_TO = re.compile(r"(?<!\|)\|&?\s*(?:sudo )?([\w./-]+)")


class _Subject(Struct, frozen=True):
    text: str
    span: Span | None = None  # None for the text as written, where a match has its own position
    from_start: bool = False


def inspect(effects: Sequence[Effect], command_text: str, settings: Settings) -> list[Finding]:
    commands = settings.commands
    if not (commands.deny or commands.ask):
        return []
    runs = [effect for effect in effects if isinstance(effect, Run) and effect.words]
    subjects = [subject for run in runs for subject in _subjects(run, command_text)]
    if command_text:
        subjects.append(_Subject(text_without_data(command_text, runs)))
    reason = f": {commands.reason[:300].rstrip('. ')}" if commands.reason else ""
    return [*_match("deny", commands.deny, subjects, reason), *_match("ask", commands.ask, subjects, "")]


def text_without_data(command_text: str, runs: Sequence[Run]) -> str:
    return _blank(command_text, _data_spans(command_text, runs))


def line_without_data(run: Run) -> str:
    data = _data_of(run)
    return readable(" ".join(word for position, word in enumerate(run.words) if position not in data))


def _match(
    kind: str, patterns: Sequence[str], subjects: Sequence[_Subject], reason: str
) -> Iterator[Finding]:
    whole_list = Deadline(SECONDS_PER_LIST)
    for number, pattern in enumerate(patterns, 1):
        if not whole_list.remaining():
            yield Finding("check/unfinished", f"the {kind} patterns in the config took too long")
            return
        compiled = compile_pattern(pattern)
        deadline = Deadline(SECONDS_PER_PATTERN)
        try:
            for subject in subjects:
                find = compiled.match if subject.from_start else compiled.search
                if match := find(subject.text, timeout=deadline.remaining()):
                    yield Finding(f"custom/{kind}", f"pattern {number}{reason}", subject.span or match.span())
                    return
        except (TimeoutError, MemoryError):
            yield Finding("check/unfinished", f"{kind} pattern {number} in the config took too long")


def _data_of(run: Run) -> set[int]:
    if run.words[0] in _SHELLS:  # the commands of its script are subjects of their own
        return {position for position, word in enumerate(run.words, 1) if re.fullmatch(r"-\w*c", word)}
    return _data_positions(run.words)


def _subjects(run: Run, text: str) -> Iterator[_Subject]:
    yield _Subject(line_without_data(run), run.span)
    if _data_of(run) and run.words[0] not in _WITH_MESSAGES:  # so that `echo .*TOKEN` can still be forbidden
        yield _Subject(run.line, run.span, from_start=True)
    elif run.words[0] in _PRINTERS and run.span:  # a builtin's effect leaves out what it prints
        yield _Subject(text[slice(*run.span)], run.span, from_start=True)


def _data_positions(words: Sequence[str]) -> set[int]:
    program = words[0]
    if program in _PRINTERS:
        return set(range(1, len(words)))
    arguments = list(enumerate(pairwise(words), 1))
    if program in _SEARCHERS or tuple(words[:2]) == ("git", "grep"):
        given = {position for position, (option, _) in arguments if option in ("-e", "--regexp")}
        operands = [
            position
            for position, (option, word) in arguments
            if word != "grep" and not word.startswith("-") and not _SEARCH_OPTION_WITH_VALUE.fullmatch(option)
        ]
        return given or set(operands[:1])
    if program not in _WITH_MESSAGES:
        return set()
    return {position for position, (option, word) in arguments if _is_message(option, word)}


def _is_message(option: str, word: str) -> bool:
    # Elsewhere the same short options take a name, as in `git branch -m main`, so only prose is data.
    if re.fullmatch(_MESSAGE_OPTION, option) and (option.startswith("--") or " " in word):
        return True
    return bool(re.match(rf"(?:{_MESSAGE_OPTION})(?:=|.* )", word))


def _data_spans(text: str, runs: Sequence[Run]) -> Iterator[Span]:
    yield from (comment.span() for comment in re.finditer(r"(?<!\S)#.*", text))
    yield from _heredoc_spans(text)
    with_data = (run for run in runs if run.words[0] in _PRINTERS or _data_positions(run.words))
    for span, program in {(run.span, run.words[0]) for run in with_data}:
        if span is None or _feeds_a_program(text, span[1]):
            continue
        marker = _MESSAGE_OPTION if program in _WITH_MESSAGES else re.escape(program)
        if found := re.compile(rf"(?<![\w-])(?:{marker})").search(text, *span):
            # A redirect after the last quote is part of the command, not of its data.
            last_quote = max(text.rfind("'", *span), text.rfind('"', *span), found.end())
            redirect = re.compile("[<>]").search(text, last_quote, span[1])
            yield found.end(), redirect.start() if redirect else span[1]


def _heredoc_spans(text: str) -> Iterator[Span]:
    """The bodies that are saved or become a message, as opposed to those that a program carries out."""
    position = 0
    while opening := _HEREDOC.search(text, position):
        line_start, line_end = text.rfind("\n", 0, opening.start()) + 1, text.find("\n", opening.end())
        closing = re.compile(rf"^\t*{re.escape(opening[1])}$", re.MULTILINE).search(text, line_end)
        if line_end < 0 or closing is None:
            return
        reader = re.split(r"[;&|(]", text[line_start : opening.start()])[-1].replace("sudo ", "").split()[:1]
        if set(reader) <= _TEXT_FILTERS and not _feeds_a_program(text, opening.end()):
            yield line_end + 1, closing.start()
        position = closing.end()


def _feeds_a_program(text: str, position: int) -> bool:
    """Whether the rest of the pipeline may act on the text, as in `echo 'drop table users' | psql`."""
    rest = re.split(r"[;\n]|&&|\|\|", text[position : position + 200], maxsplit=1)[0]
    return not set(_PIPED_TO.findall(rest)) <= _TEXT_FILTERS


def _blank(text: str, spans: Iterator[Span]) -> str:
    """Keeps every position, so that a match can be underlined."""
    pieces = []
    position = 0
    for start, end in sorted(spans):
        start = max(start, position)
        if end > start:
            pieces += [text[position:start], " " * (end - start)]
            position = end
    return "".join([*pieces, text[position:]])
