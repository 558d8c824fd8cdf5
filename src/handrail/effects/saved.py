"""Reads shell scripts that were on disk before the call."""

from handrail.shell import ShellSyntaxError, parse, syntax


def parse_saved(text: str) -> syntax.Script:
    """A saved script may be for another shell, or end in an archive. Its lines that parse are judged."""
    try:
        return parse(text)
    except ShellSyntaxError:
        return syntax.Script(tuple(filter(None, map(_parse_line, text.splitlines()))))


def _parse_line(line: str) -> syntax.Script | None:
    try:
        return parse(line)
    except ShellSyntaxError:
        return None
