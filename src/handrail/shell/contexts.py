"""What is special to Bash in each place where a word, or a stretch of one, can stand."""

from __future__ import annotations

import re

from msgspec import Struct, field
from msgspec.structs import replace

_EXPANDING = "\\$`"
_QUOTES = "'\""


class Context(Struct, frozen=True):
    plain: re.Pattern[str]  # a run of characters that mean nothing here
    closer: str = ""
    quoted: bool = False
    escapable: str = ""  # what a backslash escapes; empty for everything
    keeps_marks: bool = False  # whether its opening and closing characters are part of the text
    substitutes_processes: bool = False
    ends_blindly: bool = False  # whether Bash finds the closer first, and only later the expansions
    rescans_c_strings: bool = False  # whether Bash may read the value of `$'...'` as shell text
    inner: dict[str, Context] = field(default_factory=dict)  # by opening character


def _all_but(special: str) -> re.Pattern[str]:
    return re.compile(f"[^{re.escape(special + _EXPANDING)}]+")


def _unquoted(special: str) -> Context:
    """A context where quotes and process substitutions work as usual."""
    plain = _all_but(special + _QUOTES + "<>")
    if "<" not in special:
        plain = re.compile(rf"(?:{plain.pattern}|[<>](?!\())+")
    return Context(plain, substitutes_processes=True, inner={'"': DOUBLE_QUOTES})


def _arithmetic(special: str) -> Context:
    inner = {'"': DOUBLE_QUOTES, "'": _WEAK_QUOTES}
    return Context(_all_but(special + _QUOTES), rescans_c_strings=True, inner=inner)


def _bracketed(base: Context, opener: str, closer: str) -> Context:
    """`base` between brackets that nest."""
    context = replace(base, closer=closer, keeps_marks=True, ends_blindly=True)
    context.inner[opener] = context
    return context


DOUBLE_QUOTES = Context(_all_but('"'), '"', quoted=True, escapable=_EXPANDING + '"')
HEREDOC = Context(_all_but(""), quoted=True, escapable=_EXPANDING)

# In arithmetic, indexes and "${name:-...}", single quotes hide a closing bracket but not a substitution.
_WEAK_QUOTES = Context(_all_but("'"), "'", quoted=True, escapable=_EXPANDING, ends_blindly=True)
_KEPT_WEAK_QUOTES = replace(_WEAK_QUOTES, keeps_marks=True)

BARE = _unquoted(" \t\n;&|()<>")
GROUP = _bracketed(_unquoted("()"), "(", ")")  # in an extended glob or a regex
REGEX = _unquoted(" \t\n;&()<>")
REGEX.inner["("] = GROUP

ARITHMETIC = _bracketed(_arithmetic("()"), "(", ")")
INDEX = _bracketed(_arithmetic("[]"), "[", "]")
ARRAY_KEY = _bracketed(_unquoted("[]"), "[", "]")

# Inside ${...}
PARAMETER_INDEX = _bracketed(_arithmetic("[]}"), "[", "]")
SLICE = _arithmetic("}")
PATTERN = _unquoted("}")
SEARCH_PATTERN = _unquoted("}/")
ARGUMENT = replace(PATTERN, rescans_c_strings=True)
NESTED_DOUBLE_QUOTES = replace(DOUBLE_QUOTES)
QUOTED_ARGUMENT = Context(
    _all_but("}" + _QUOTES),
    quoted=True,
    escapable=_EXPANDING + '"}',
    rescans_c_strings=True,
    inner={'"': NESTED_DOUBLE_QUOTES, "'": _KEPT_WEAK_QUOTES},
)
