"""Values that are given to a secret's name: in settings, code, flags, headers, markup and prose."""

import re
from collections.abc import Iterator

from handrail.rules.secret_shapes import Expect
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.extents import Value, read_value
from handrail.scan.secrets.names import expectation
from handrail.scan.secrets.patterns import compiled, ending_at
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.tables import in_columns
from handrail.scan.secrets.values import fits, is_random

_NAME_CHARS = 60
_QUOTE = r"""\\{0,7}["'`]"""
_PREFIX = r"(?:[^\n]{0,100}?[\s:+>|→-])??"  # what a tool puts before a line

# The remainder of a name, and what follows it. Most marks in a text are turned away by this alone.
_AFTER_NAME = rf"""(?x)(?P<name>[\w-]{{0,40}}+)(?P<closed>{_QUOTE}\]?|\]|\*\*)?(?:
    (?P<typed>:\ ?[&\w][\w.\[\]|\ '<>?]{{1,30}}?\ =\ |(?:\ string|\[\d*\])\ =\ )(?={_QUOTE}|\w+\({_QUOTE})
  | (?P<assigned>[ \t]{{0,40}}+(?::=|=>|[?|]{{1,2}}=|:-|=(?!=)|:(?!:)(?:\*\*)?|\|\||\?\?|<-|->(?=\ ))[ \t]{{0,80}}+)
    (?![a-z_.]{{1,40}}+[\s,;)\[])
  | (?P<listed>,\ ?(?:default=)?|\)\ (?:or|\|\||\?\?|\?:)\ |\()(?={_QUOTE}[^\s"']{{6}})
  | (?P<element>(?:\ [\w:]{{1,20}}="[^"\n]{{0,40}}"){{0,3}}>\s{{0,80}}+(?:<!\[CDATA\[)?)(?=[^\s<]{{6}})
  | (?P<spaced>(?:\ (?:is|was|to|is\ now|set\ to)(?::|\b))?[ \t]{{1,80}}+(?:[|│][ \t]{{1,80}}+)?|[|,])
    (?=[^\s]{{6}})(?![A-Za-z_][a-z_.]{{0,40}}+(?:[\s,;:()\[]|$))
  | (?P<open>)(?=[\s,<|:=])
)"""
_SCHEME = r"(?i:bearer|token|basic|bot|api-?key|ssws|oauth|key|splunk|geniekey|sharedkey) +(?=\S{8})"
_NAME_FIELD = rf"(?i:name|key)(?:{_QUOTE})? ?[:=>] *(?:{_QUOTE})?[\w/.:-]*"
_VALUE_FIELD = (
    rf"(?:(?![Nn]ame|[Kk]ey|\}})(?s:.)){{0,160}}?(?<![a-z])(?:(?:Parameter)?[Vv]alue|default|<string)"
    rf"(?:{_QUOTE})? *[:=>] *"
)
_NEXT_LINE = rf"[|>]?[+-]?[ \t]*\r*\n{_PREFIX}(?=\S+[ \t]*(?:[\r\n]|$))"
_PHRASE = r"""\\?["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})(?![ \w])"""


def by_name(rule: object, reading: Reading, start: int, end: int) -> Iterator[Sensitive]:
    text = reading.text
    after = compiled(_AFTER_NAME).match(text, end)
    if not after:
        return
    name_end = after.end("name")
    reading.skip(rule, name_end)
    if after.lastgroup == "open" and not _may_have_a_distant_value(text, after):
        return
    backwards = text[max(0, start - _NAME_CHARS) : start][::-1]
    start -= len(backwards) - len(backwards.lstrip(_NAME_CHARACTERS))
    name = text[start:name_end]
    if name.lower().endswith(("cookie", "cookies")) and after.lastgroup == "assigned":
        yield from _cookies(text, after.end())
    elif compiled(r"(?i:mnemonic|seed)").search(name) and (
        phrase := compiled(_PHRASE).match(text, after.end())
    ):
        if len(set(phrase[1].split())) > 9:
            yield Sensitive(*phrase.span(1), "SEED_PHRASE")
    elif expect := _expectation_in_context(name, text, start):
        found = list(_values_of(name, expect, reading, start, after))
        if found:
            reading.skip(rule, found[-1].end)
        yield from found or _distant_values(name, expect, reading, start, after)


_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"


def _may_have_a_distant_value(text: str, after: re.Match[str]) -> bool:
    """Turns away words of prose and code, which a single space or a comma and a space follow."""
    if after["closed"]:
        return True
    return not compiled(r" [^\s|│]|, | ?[:=] ?[a-z_]").match(text, after.end())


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
    is_command = name.startswith("-") or text.endswith(("ENV ", "ARG ", "setenv ", "set "), 0, start)
    if link == "listed" and not _takes_a_value(name, text, start, after):
        expect = Expect.MIXED
    elif link == "spaced" and not is_command:
        expect = _loosely(expect, name, text, start, after)
    if link == "element":
        if content := compiled(r"([^\s<]{6,4000}?)\s*(?:\]\]>\s*)?</").match(text, position):
            yield from _judged(Value(*content.span(1), True), name, expect, reading)
        return
    is_setting = is_command or (after["assigned"] == "=" and name.isupper())
    for _ in range(50):
        value = read_value(text, position, after[link or 0], before, is_setting)
        if not value:
            return
        if value.end - value.start > 300 and not value.is_quoted:
            reading.skip(by_name, value.end - 2 * _NAME_CHARS)
        found = list(_judged(value, name, expect, reading, is_setting))
        yield from found
        # The further items of a list.
        more = compiled(rf"{_QUOTE},\s{{0,40}}(?={_QUOTE}[^\s\"']+{_QUOTE}\s*[,\]])").match(text, value.end)
        if not (found and more and text[after.end()] == "["):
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
    is_one_space = after["spaced"] in (" ", ",")
    if expect is Expect.PASSWORD:
        is_alone = compiled(r"""\S+[ \t]*(?:[\r\n|│;]|$)|\\?["'`]|\S*(?:\d|[a-z][A-Z]{2})""").match(
            text, after.end(), after.end() + 200
        )
        return expect if is_alone else Expect.MIXED
    if expect is Expect.TOKEN and is_one_space:
        return Expect.RANDOM
    return Expect.MIXED if expect is Expect.RANDOM and is_one_space else expect


def _judged(
    value: Value, name: str, expect: Expect, reading: Reading, is_setting: bool = False
) -> Iterator[Sensitive]:
    text, (start, end) = reading.text, (value.start, value.end)
    if scheme := compiled(_SCHEME).match(text, start):
        credential = compiled(r"(?:token=)?([\w.~+/|:-]*+=*)").match(text, scheme.end())
        if scheme[0].lower().startswith("basic") or not credential:
            return
        (start, end), expect = credential.span(1), Expect.TOKEN
    elif default := compiled(r"\$\{[\w.]+:[-=]?([^\s{}$]+)\}").match(text, start):
        start, end = default.span(1)
    content = text[start:end]
    is_plain = value.is_quoted or is_setting
    if not is_plain and _is_code(content, reading):
        return
    # People choose the values of JWT_SECRET and the like, too.
    is_chosen = expect is Expect.TOKEN and name.lower().endswith(("secret", "secret_key", "secretkey"))
    if (
        fits(content, expect)
        or (is_chosen and _is_more_than_a_name(content, is_setting) and fits(content, Expect.PASSWORD))
        or (expect is Expect.PASSWORD and is_setting and _is_chosen_word(content, name))
        or (name.lower().endswith("auth") and fits(content, Expect.LOGIN))
    ):
        yield Sensitive(start, end, "PASSWORD" if expect is Expect.PASSWORD else "SECRET")


def _is_more_than_a_name(value: str, is_setting: bool) -> bool:
    return (
        len(value) >= 10
        and " " not in value
        and (is_setting or not compiled(r"[a-z0-9_./:-]+$|[A-Z0-9_]+$").match(value))
    )


def _is_chosen_word(value: str, name: str) -> bool:
    """In `DB_PASSWORD=bluewhale`, the word can be little else."""
    is_word = len(value) >= 8 and value.isalpha() and not value.isupper() and "pass" not in value.lower()
    return is_word and name.isupper() and fits(value, Expect.ANY_PASSWORD)


def _is_code(value: str, reading: Reading) -> bool:
    """Whether an unquoted value is an identifier or an expression."""
    if compiled(r"[&*!@$:]{0,2}[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+[!?]?$").match(value):
        return wordy_or_short(value)
    if reading.is_source_code():
        return len(value) < 16 or not is_random(value)
    if compiled(r"[&*!@$:]?\w+[!?]?$").match(value):
        names_a_secret = compiled(r"(?i)pass|pwd|secret|token|key|hash|cred").search(value) is not None
        is_snake_case = compiled(r"[&*!@$:]?(?:[a-z_]+|[A-Z_]+)\d?$|[A-Za-z]+[!?]$").match(value) is not None
        return (names_a_secret or is_snake_case or len(value) < 7) and not (
            len(value) >= 12 and is_random(value)
        )
    return False


def wordy_or_short(value: str) -> bool:
    return not any(len(part) >= 8 and is_random(part) for part in compiled(r"\w+").findall(value))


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
        expect = expect if text[after.end() : after.end() + 1] in ("|", ">") else Expect.RANDOM
    elif ending_at(_NAME_FIELD, text, start, 70):
        link = compiled(_VALUE_FIELD).match(text, end)
    elif after.lastgroup != "element":
        yield from in_columns(reading, start, end)
    if not link:
        return
    if link[0].endswith(">") and (content := compiled(r"[^\s<]+").match(text, link.end())):
        yield from _judged(Value(*content.span(), True), name, expect, reading)
    elif value := read_value(text, link.end(), ": ", "", False):
        if not compiled(r"[A-Za-z_]+[=:].").match(text, value.start, value.end) or value.is_quoted:
            yield from _judged(value, name, expect, reading)


def _cookies(text: str, position: int) -> Iterator[Sensitive]:
    cookie_pattern = compiled(r"""[\[ ]?\\?["']?(?:([\w.-]{1,60})=)?([^\s;"'\\]{0,4000})(; ?)?""")
    for _ in range(50):
        cookie = cookie_pattern.match(text, position)
        if not cookie:
            return
        name = (cookie[1] or "").lower()
        is_login = compiled(r"sess|sid$|auth|token|jwt|remember|login|identity").search(name)
        is_tracking = compiled(r"^_(?:g|fb|hj|_cf|_utm)|[cx]srf|consent|^(?:path|domain|expires)$").search(
            name
        )
        if not is_tracking and fits(cookie[2], Expect.RANDOM if is_login else Expect.MIXED):
            yield Sensitive(*cookie.span(2), "COOKIE")
        if not cookie[3]:
            return
        position = cookie.end()
