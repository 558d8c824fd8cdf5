"""What is special to Bash in each place where a word, or a stretch of one, can stand."""

from __future__ import annotations

import re

from msgspec import Struct, field

_EXPANDING = "\\$`"
_QUOTES = "'\""


class Context(Struct, frozen=True):
    plain: re.Pattern[str]  # a run of characters that mean nothing here
    closer: str = ""
    quoted: bool = False
    escapable: str = ""  # what a backslash escapes; empty for everything
    keeps_marks: bool = False  # whether its opening and closing characters are part of the text
    substitutes_processes: bool = False
    inner: dict[str, Context] = field(default_factory=dict)  # by opening character


def _all_but(special: str) -> re.Pattern[str]:
    return re.compile(f"[^{re.escape(special + _EXPANDING)}]+")


def _unquoted(special: str, closer: str = "", keeps_marks: bool = False) -> Context:
    """A context where quotes and process substitutions work as usual."""
    plain = _all_but(special + _QUOTES + "<>")
    if "<" not in special:
        plain = re.compile(rf"(?:{plain.pattern}|[<>](?!\())+")
    return Context(
        plain, closer, keeps_marks=keeps_marks, substitutes_processes=True, inner={'"': DOUBLE_QUOTES}
    )


def _arithmetic(special: str, opener: str = "", closer: str = "") -> Context:
    inner = {'"': DOUBLE_QUOTES, "'": _WEAK_QUOTES}
    context = Context(_all_but(special + opener + closer + _QUOTES), closer, keeps_marks=True, inner=inner)
    if opener:
        inner[opener] = context
    return context


DOUBLE_QUOTES = Context(_all_but('"'), '"', quoted=True, escapable=_EXPANDING + '"')
HEREDOC = Context(_all_but(""), quoted=True, escapable=_EXPANDING)

# In arithmetic, indexes and "${name:-...}", single quotes hide a closing bracket but not a substitution.
_WEAK_QUOTES = Context(_all_but("'"), "'", quoted=True, escapable=_EXPANDING)
_KEPT_WEAK_QUOTES = Context(_all_but("'"), "'", quoted=True, escapable=_EXPANDING, keeps_marks=True)

BARE = _unquoted(" \t\n;&|()<>")
REGEX = _unquoted(" \t\n;&()<>")
GROUP = _unquoted("()", ")", keeps_marks=True)  # in an extended glob or a regex
GROUP.inner["("] = REGEX.inner["("] = GROUP

ARITHMETIC = _arithmetic("", "(", ")")
INDEX = _arithmetic("", "[", "]")

# Inside ${...}
PARAMETER_INDEX = _arithmetic("}", "[", "]")
SLICE = _arithmetic("}")
ARGUMENT = _unquoted("}")
SEARCH_PATTERN = _unquoted("}/")
QUOTED_ARGUMENT = Context(
    _all_but("}" + _QUOTES),
    quoted=True,
    escapable=_EXPANDING + '"}',
    inner={'"': DOUBLE_QUOTES, "'": _KEPT_WEAK_QUOTES},
)
