"""Shell text to syntax tree."""

from handrail.shell.cursor import ShellSyntaxError
from handrail.shell.escapes import decode_escapes
from handrail.shell.parser import parse

__all__ = ["ShellSyntaxError", "decode_escapes", "parse"]
