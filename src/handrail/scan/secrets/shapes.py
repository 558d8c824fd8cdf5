"""Applies the formats and places of the rule data, at a position where one's mark stands."""

from collections.abc import Iterator

from handrail.rules.secret_shapes import Format, Place
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.patterns import compiled, ending_at
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.values import fits, from_base64, is_placeholder, is_random, wordiness

_LEAD_CHARS = 90
_CONTEXT_CHARS = 250
_LITERAL = r"""\\*(?P<quote>["'])(?P<value>[^\r\n]{1,200}?)\\*(?P=quote)"""
_ARGUMENT = (
    r"""(?:\\*(?P<quote>["']))?(?(quote)|(?!-[a-z-]))"""
    r"""(?P<value>(?(quote)[^\r\n]{1,200}?(?=\\*(?P=quote))|[^\s"'`;\\]{1,200}+))(?:\\*["'])??"""
)


def by_format(entry: Format, reading: Reading, start: int, end: int) -> Iterator[Sensitive]:
    text = reading.text
    if not entry.lead and not _starts_a_word(text, start):
        return
    rest = compiled(f"(?:{entry.rest})(?![A-Za-z0-9])").match(text, end)
    if not rest:
        return
    body = rest[0]
    if entry.lead:
        lead = ending_at(f"(?:(?<![A-Za-z0-9])|(?<=/bot)){entry.lead}", text, start, _LEAD_CHARS)
        if not lead:
            return
        start, body = lead.start(), max(lead[0], body, key=len)
    reading.skip(entry, rest.end())
    value = text[start : rest.end()]
    is_generated = is_random(body) or (body.isupper() and wordiness(body) < (0.6 if body.isalpha() else 0.8))
    if is_generated and not is_placeholder(value) and not _is_sample_jwt(value):
        yield Sensitive(start, rest.end(), entry.kind, entry.service, True)


def _starts_a_word(text: str, start: int) -> bool:
    before = text[start - 1 : start]
    if before in ("=", "-", "_") and ending_at(r"sha256=[\w-]{0,20}", text, start, 30):
        return False
    if before in ("-", "_"):  # within a long run of base64, any mark turns up
        return not compiled(r"[\w-]{250}").match(text, start)
    return not (before.isalnum() and before.isascii())


def _is_sample_jwt(value: str) -> bool:
    claims = from_base64(value.split(".")[1]) if value.startswith("eyJ") and "." in value else ""
    return '"1234567890"' in claims and "John Doe" in claims


def by_place(entry: Place, reading: Reading, start: int, end: int) -> Iterator[Sensitive]:
    text = reading.text
    match = compiled(entry.rest.replace("ARGUMENT", _ARGUMENT).replace("LITERAL", _LITERAL)).match(text, end)
    if match and entry.before:
        before = ending_at(entry.before, text, start, _CONTEXT_CHARS)
        match = match if before and "value" in match.re.groupindex else before
    if match:
        reading.skip(entry, match.end("value"))
        if fits(match["value"], entry.expect) and not _repeats_a_neighbour(text, *match.span("value")):
            yield Sensitive(*match.span("value"), entry.kind)


def _repeats_a_neighbour(text: str, start: int, end: int) -> bool:
    """As in `shop:shop@db`: a password that is also the user's name is a default."""
    return text.endswith(text[start:end] + ":", 0, start)
