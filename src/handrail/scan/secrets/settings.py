"""Values that are given to a secret's name: in settings, code, flags, headers, markup and prose."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from handrail.rules.secret_shapes import Expect
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.cookies import in_cookies
from handrail.scan.secrets.extents import LONG, Value, read_value
from handrail.scan.secrets.judging import judged
from handrail.scan.secrets.names import expectation
from handrail.scan.secrets.patterns import compiled, ending_at
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.tables import in_columns
from handrail.scan.secrets.values import is_jumbled

_LONGEST_NAME = 60
_MOST_ITEMS = 200
_NAME_CHARACTERS = ascii_letters + digits + "_.-"
_QUOTE = r"""\\{0,7}["'`]"""

# What a tool puts before a line: a file name and number, a number, a diff's sign or a container's name.
_PREFIX = r"(?:\S{1,200}?[:-]\d+[:-]| *\d+[\t→]|[+-]|[\w.-]{1,60} +\|)?[ \t]*+(?:- )?"
_ASSIGNMENT = r":=|=>|[?|]{1,2}=|:-|=(?!=)|:(?!:)(?:\*\*)?|\|\||\?\?|<-|\.{3,80}(?=\ ):?|->(?=\ )"

# The remainder of a name, and what follows it. Most marks in a text are turned away by this alone.
_AFTER_NAME = rf"""(?x)(?P<name>[\w-]{{0,40}}+)(?P<closed>{_QUOTE}\]?|\]|\*\*)?(?:
    (?P<typed>:\ ?[&\w][\w.\[\]|\ '<>?]{{1,30}}?\ =\ |(?:\ string|\[\d*\])\ =\ )
    (?={_QUOTE}|\w+\((?:default=)?{_QUOTE})
  | (?P<assigned>[ \t]{{0,40}}+(?:{_ASSIGNMENT})[ \t]{{0,80}}+)
    (?!(?:[a-z_.]{{1,9}}+|[a-z]{{1,20}}+[_.][a-z_.]{{1,40}}+)[\s,;)\[])
  | (?P<listed>,\ ?(?:default=)?|\)\ (?:or|\|\||\?\?|\?:)\ |\()(?='?{_QUOTE}[^\s"']{{6}})
  | (?P<element>(?:\ [\w:]{{1,20}}="[^"\n]{{0,40}}"){{0,3}}>\s{{0,80}}+(?:<!\[CDATA\[)?)(?=[^\s<]{{6}})
  | (?P<spaced>(?:\ (?:is|was|to|is\ now|set\ to)(?::|\b))?[ \t]{{1,80}}+(?:[|│][ \t]{{1,80}}+)?|[|,])
    (?=[^\s]{{6}})(?![A-Za-z_][a-z_.]{{0,14}}+(?:[\s,;:()\[]|$))
  | (?P<open>)(?=[\s,<|:=])
)"""
_NAME_FIELD = rf"(?i:name|key)(?:{_QUOTE})? ?[:=>] *(?:{_QUOTE})?[\w/.:-]*"
_VALUE_FIELD = (
    rf"(?:</\w+>)?(?:(?![Nn]ame|[Kk]ey|\}})(?s:.)){{0,160}}?(?<![a-z])(?:(?:Parameter)?[Vv]alue|default|<string)"
    rf"(?:{_QUOTE})? *[:=>] *"
)
_NEXT_LINE = rf"(?:[|>][+-]?|<<[-~]?\w+|[(\\])?[ \t]*\r*\n{_PREFIX}(?=\S+[ \t]*(?:[\r\n]|$))"
_CHANGED_TO = rf"{_QUOTE} -> (?={_QUOTE})"  # in a Terraform plan
_NEXT_ITEM = rf"""{_QUOTE},\s{{0,40}}(?={_QUOTE}[^\s"']{{1,4000}}{_QUOTE}\s*[,\]])"""
_ALONE = rf"""(?:{_QUOTE}|[\w!@#%^&*+.?$~=/-]++)(?:(?<=["'`])|,\w|[ \t]*(?:[\r\n|│]|$))"""
# Syntax that is not known, such as `{ get; set; } = ` or the type column of a table. It names nothing else.
_GLUE = (
    r"(?:[^\w\n,(=]|=(?= )|(?!(?i:id|hash|sha|for|of|in))[A-Za-z_]{1,12}+(?![(=.-]|:)){1,30}?"
    rf"(?:(?={_QUOTE}[^\s\"']{{6}})|(?<=  )(?=\S{{16}})|(?<=\t)(?=\S{{16}}))"
)
_LIKE_A_PASSWORD = r"""\\?["'`]|(?>[A-Za-z]{3,}[!@#$%&*_-]?){1,4}+\d{2,4}[!@#$%&*?]*[.,;]?(?:\\?")?$"""
_PHRASE = r"""(?: [Pp]hrase)?\\?["']? ?[:=] *\\?["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})(?![ \w])"""


def by_name(rule: object, reading: Reading, start: int, end: int) -> Iterator[Sensitive]:
    text = reading.text
    after = compiled(_AFTER_NAME).match(text, end)
    if not after:
        return
    name_end = after.end("name")
    reading.skip(rule, name_end)
    if text[start:end].lower() in ("mnemonic", "seed") and (
        phrase := compiled(_PHRASE).match(text, name_end)
    ):
        if len(set(phrase[1].split())) > 9:
            yield Sensitive(*phrase.span(1), "SEED_PHRASE")
        return
    if after.lastgroup == "open" and not _may_have_a_distant_value(text, after):
        return
    backwards = text[max(0, start - _LONGEST_NAME) : start][::-1]
    start -= len(backwards) - len(backwards.lstrip(_NAME_CHARACTERS))
    name = text[start:name_end]
    if text[start - 1 : start] == ":" and ending_at(r"\barn:\S*|[A-Za-z]\d*::", text, start, 100):
        return
    # A test's result, or the verb.
    if (name in ("PASS", "Pass") and after["assigned"] != "=") or (
        name == "pass" and after["assigned"] == " :"
    ):
        return
    if name.lower().endswith(("cookie", "cookies")) and after.lastgroup == "assigned":
        yield from in_cookies(rule, reading, after.end())
    elif expect := _expectation_in_context(name, text, start):
        found = list(_values_of(name, expect, reading, start, after))
        if found:
            reading.skip(rule, found[-1].end)
        found = found or list(_distant_values(name, expect, reading, start, after))
        yield from found or _past_unknown_syntax(name, expect, reading, after)


def _may_have_a_distant_value(text: str, after: re.Match[str]) -> bool:
    """Turns away words of prose and code, which a single space or a comma and a space follow."""
    if after["closed"]:
        return True
    return not compiled(r" [^\s|│{-]|, | ?[:=] ?[a-z_]").match(text, after.end())


def _expectation_in_context(name: str, text: str, start: int) -> Expect | None:
    """A name may be several words, as in `API key: `."""
    if name.lower() in ("key", "token") and text[start - 1 : start] == " ":
        earlier = text[max(0, start - 14) : start - 1].rpartition(" ")[2].rpartition("\n")[2].lstrip("\"'*(")
        if earlier.isalpha():
            wider = expectation(f"{earlier}_{name}")
            return expectation(name) if wider is Expect.RANDOM else wider
    return expectation(name)


def _values_of(
    name: str, expect: Expect, reading: Reading, start: int, after: re.Match[str]
) -> Iterator[Sensitive]:
    text, link, position = reading.text, after.lastgroup, after.end()
    if link == "open":
        return
    before = text[start - 1 : start]
    is_flag = name.startswith("-") and ":" not in (after["assigned"] or "")
    is_command = is_flag or text.endswith(("ENV ", "ARG ", "setenv ", "set "), 0, start)
    if link == "listed" and not _takes_a_value(name, text, start, after):
        expect = Expect.MIXED
    elif link == "spaced" and not is_command:
        expect = _loosely(expect, name, text, start, after)
    if link == "element":
        if content := compiled(r"([^\s<]{6,4000}?)\s*(?:\]\]>\s*)?</").match(text, position):
            yield from judged(Value(*content.span(1), True), name, expect, reading)
        return
    is_setting = is_command or (after["assigned"] == "=" and name.isupper())
    is_list = text.startswith("[", position)
    for _ in range(_MOST_ITEMS):
        value = read_value(text, position, after[link or 0], before, is_setting)
        if not value:
            return
        if value.end - value.start >= LONG and not value.is_quoted:
            reading.skip(by_name, value.end - 2 * _LONGEST_NAME)
        found = list(judged(value, name, expect, reading, is_setting))
        yield from found
        more = compiled(_NEXT_ITEM if is_list else _CHANGED_TO).match(text, value.end)
        if not more or (is_list and not found):
            return
        position = more.end()


def _takes_a_value(name: str, text: str, start: int, after: re.Match[str]) -> bool:
    """`define("TOKEN", ...)` and `setToken(...)` do; neighbours in a list of names do not."""
    if after["listed"] == "(":
        return compiled(r"(?:.*\.)?(?:set|with|password$|apiKey$|token$)").match(name) is not None
    return (
        name.startswith("-")
        or after["listed"][0] == ")"
        or text[max(0, start - 4) : start].rstrip("\\\"'").endswith("(")
    )


def _loosely(expect: Expect, name: str, text: str, start: int, after: re.Match[str]) -> Expect:
    """With only space or a word between them, the value may have nothing to do with the name."""
    is_compound = "_" in name or "-" in name
    is_one_space = after["spaced"] in (" ", ",") and not (is_compound and _stands_alone(text, after.end()))
    if expect is Expect.PASSWORD:
        is_noun = is_compound or name.isupper() or not compiled(r"(?<!re)[Pp]ass$").search(name)
        word = compiled(r"\S+").match(text, after.end(), after.end() + 200)
        is_telling = word and (is_jumbled(word[0]) or compiled(_LIKE_A_PASSWORD).match(word[0]))
        is_set_apart = (not is_one_space or _starts_a_line(text, start)) and _stands_alone(text, after.end())
        return expect if is_noun and (is_set_apart or is_telling) else Expect.MIXED
    if expect is Expect.TOKEN and is_one_space:
        return Expect.RANDOM
    return Expect.MIXED if expect is Expect.RANDOM and is_one_space else expect


def _starts_a_line(text: str, start: int) -> bool:
    return ending_at(rf"(?m:^){_PREFIX}", text, start, 100) is not None


def _stands_alone(text: str, start: int) -> bool:
    return compiled(_ALONE).match(text, start, start + 4000) is not None


def _distant_values(
    name: str, expect: Expect, reading: Reading, start: int, after: re.Match[str]
) -> Iterator[Sensitive]:
    """A value in a field of its own, on the next line, or in a column."""
    text, end = reading.text, after.end("name")
    if expect is Expect.MIXED:
        return
    link = None
    if block := compiled(rf"(?:{_QUOTE})?(?: ?[:=])? \{{").match(text, end):
        link = compiled(_VALUE_FIELD).match(text, block.end())
    elif after["assigned"]:
        link = compiled(_NEXT_LINE).match(text, after.end())
        expect = Expect.RANDOM if text[after.end() : after.end() + 1] in "\r\n" else expect
    elif ending_at(_NAME_FIELD, text, start, 70):
        link = compiled(_VALUE_FIELD).match(text, end)
    elif text.startswith(" -", end):
        link = compiled(r" (?:--body|-b|--value|--data)[ =]").match(text, end)
    elif after.lastgroup != "element":
        yield from in_columns(reading, start, end)
    if not link:
        return
    if link[0].endswith(">") and (content := compiled(r"[^\s<]+").match(text, link.end())):
        yield from judged(Value(*content.span(), True), name, expect, reading)
    elif value := read_value(text, link.end(), ": ", "", False):
        is_next_setting = compiled(r"[A-Za-z_]+[=:].").match(text, value.start, value.end)
        if value.is_quoted or not is_next_setting:
            yield from judged(value, name, expect, reading)


def _past_unknown_syntax(
    name: str, expect: Expect, reading: Reading, after: re.Match[str]
) -> Iterator[Sensitive]:
    text = reading.text
    if (
        expect is Expect.MIXED
        or after["closed"]
        or not compiled(r"[A-Za-z\d][_-][A-Za-z]|[a-z\d][A-Z]").search(name)
    ):
        return
    glue = compiled(_GLUE).match(text, after.end("name"))
    if glue and (value := read_value(text, glue.end(), " ", "", False)):
        is_assigned = value.is_quoted and "=" in glue[0] and not compiled("[=!]=|[?&|]").search(glue[0])
        yield from judged(value, name, expect if is_assigned else Expect.RANDOM, reading)
