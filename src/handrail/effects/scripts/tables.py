"""What is known of each language, read from `rules/languages/`. `docs/scripts.md` explains the format."""

import re
from functools import cache, cached_property
from typing import Any

import msgspec
from msgspec import Struct

from handrail.rules.loading import load

_BRACES = re.compile(r"\{([^{}]*)\}")
_SECTIONS = ("syntax", "calls", "values", "aliases", "operators")


class Language(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    syntax: dict[str, str]  # a grammar's node type: how to read it
    calls: dict[str, str]  # a function or method: its recipe
    values: dict[str, str]  # a variable or property: its recipe
    aliases: dict[str, str]
    operators: dict[str, str]

    # Reading the text
    grammar: str = ""  # module:function of a tree-sitter wheel
    lexer: str = ""  # in Pygments, for where there is no grammar
    reader: str = ""  # one of ours, by its name in `reading.py`
    raw_strings: str = "(?!)"  # matches the opening of a string without escapes
    interpolation: str = "(?!)"  # matches what the parser leaves in a string; the last group is the code
    token_interpolation: str = "(?!)"  # the same, where the parser is ours and finds none by itself
    uninterpolated_strings: str = "(?!)"
    name_pattern: str = r"[A-Za-z_$][\w$]*"
    member_signs: tuple[str, ...] = (".",)
    rewrites: tuple[tuple[str, str], ...] = ()  # patterns and replacements, for the code between strings
    switches: tuple[str, ...] = ()  # named arguments that take no value
    parameters: tuple[str, ...] = ()  # named arguments that may be abbreviated
    signs: str = "(?!)"  # matches syntax that has an effect without naming it

    # Playing it
    implicit_parameter: str = ""
    argument_list: str = ""  # the variable that holds a function's arguments
    entry_point: str = ""
    module_prefixes: tuple[str, ...] = ()  # of the names that may stand for a file beside the script
    module_endings: tuple[str, ...] = ()
    first_index: int = 0
    ignores_case: bool = False
    bare_calls: bool = False  # a call needs no brackets
    bare_members: bool = False  # a method sees its siblings without `self`
    call_takes_receiver: bool = False  # `f.call(this, a)`
    extension_functions: bool = False  # a function of the script can be called as a method of a text
    local_assignment: bool = False  # assigning in a named function makes a new variable
    loops_over_keys: bool = False
    prints_results: bool = False
    spreads_pairs: bool = False  # a block with two parameters takes a pair apart

    @cached_property
    def known_names(self) -> frozenset[str]:
        """Every dotted name that is an entry or leads to one."""
        paths = (entry.split(".") for entry in (*self.calls, *self.values, *self.aliases))
        return frozenset(".".join(path[: end + 1]) for path in paths for end in range(len(path)))


@cache
def language_named(name: str) -> Language:
    return msgspec.convert(_table(name), Language)


@cache
def _table(name: str) -> dict[str, Any]:
    own = load(f"languages/{name}.toml", dict[str, Any])
    bases = [_table(base) for base in own.pop("extends", [])]
    table = {key: value for layer in (*bases, own) for key, value in layer.items()}
    for section in _SECTIONS:
        entries = {key: value for base in bases for key, value in base[section].items()}
        for names, meaning in own.get(section, {}).items():
            for word in names.lower().split() if table.get("ignores_case") else names.split():
                entries.update(dict.fromkeys(_spellings(word), meaning))
        table[section] = entries
    return table


def _spellings(word: str) -> list[str]:
    match = _BRACES.search(word)
    if match is None:
        return [word]
    head, tails = word[: match.start()], _spellings(word[match.end() :])
    return [head + middle + tail for middle in match[1].split(",") for tail in tails]
