"""Cards, SSNs, phone numbers and IBANs, by shape, checksum and context."""

import re
from collections.abc import Iterator

from handrail.rules.personal import iban_lengths
from handrail.scan.hits import Sensitive
from handrail.scan.personal.context import Context

# Word processors and chat apps swap in these spaces and dashes.
_PLAIN = str.maketrans(
    dict.fromkeys("\u00a0\u2009\u202f", " ") | dict.fromkeys("\u2010\u2011\u2012\u2013", "-")
)
_START = r"(?<![0-9A-Za-z_])(?<![0-9A-Za-z_][-./])"
_END = r"(?![0-9A-Za-z_]|[-.][0-9])"

_CARD = re.compile(
    rf"(?=[0-9]){_START}(?:[0-9]{{12,19}}|[0-9]{{4}}([ .-])(?:[0-9]{{6}}\1[0-9]{{4,5}}"
    rf"|[0-9]{{4}}\1[0-9]{{4}}(?:\1[0-9]{{4}}(?:\1[0-9]{{3}})?|\1[0-9]{{1,3}})?)){_END}"
)
_CARD_NETWORK = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|6\d|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:2131|1800)\d{11}"
)
_SSN = re.compile(rf"(?=[0-9]){_START}(?!000)[0-9]{{3}}([ .-]?)(?!00)[0-9]{{2}}\1(?!0000)[0-9]{{4}}{_END}")
_IBAN = re.compile(r"(?<![0-9A-Za-z])[A-Za-z]{2}[0-9]{2}(?=((?:[ -]?[0-9A-Za-z]){11,30}))")
_PHONE = re.compile(
    rf"(?=[0-9+(]){_START}(?<![#$€£+])(?P<number>(?:\(?\+ ?)?\(?[0-9]{{1,15}}"
    r"(?:(?:\) ?[-.]?|[ -]?\(|[ ./-]| - )[0-9]{1,10}){0,7})"
    rf"(?: ?(?:x|ext\.? ?)[0-9]{{1,6}})?{_END}(?!:[0-9])"
)
_NORTH_AMERICAN = re.compile(r"(?:(?:00)?1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]?|\d{3}([.-])\d{3}\1)\d{4}")
_NATIONAL = re.compile(r"\(\d{2,5}\) ?\d{3,5}[ -]?\d{3,5}|0[1-9]\d{0,3}([ .-])\d{2,8}(?:\1\d{2,6}){0,3}")
_NOT_A_PHONE = re.compile(
    r"(?:(?:19|20)\d\d([-./])[01]?\d\1[0-3]?\d|[0-3]?\d([-./])[0-3]?\d\2(?:19|20)\d\d)(?: .*)?"  # a date
    r"|\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|(?:19|20)\d\d ?- ?(?:19|20)\d\d|1[5-9]\d{8}(?:\d{3})?"
)


def find_numbers(context: Context) -> Iterator[Sensitive]:
    """Candidates, the surest kinds first. They may overlap."""
    text = context.text if context.text.isascii() else context.text.translate(_PLAIN)
    yield from _ibans(text, context)
    yield from _cards(text, context)
    for match in _SSN.finditer(text):
        if _is_ssn(match, context):
            yield Sensitive(*match.span(), "SSN", by_format=True)
    for match in _PHONE.finditer(text):
        if _is_phone(match, context):
            yield Sensitive(*match.span(), "PHONE", by_format=True)


def _digits(value: str) -> str:
    return "".join(filter(str.isdigit, value))


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _cards(text: str, context: Context) -> Iterator[Sensitive]:
    for match in _CARD.finditer(text):
        start = match.start()
        # A short last group may be the expiry month or the security code.
        readings = [match[0], match[0].rpartition(" ")[0]] if len(match[0]) > 19 else [match[0]]
        for value in readings:
            digits = _digits(value)
            if len(set(digits)) < 2 or not _passes_luhn(digits):
                continue
            issued = _CARD_NETWORK.fullmatch(digits) and (match[1] or not context.announces("ID", start, 2))
            if issued or context.announces("CARD", start, 12) or context.labels("CARD", match.end()):
                yield Sensitive(start, start + len(value), "CARD", by_format=True)
                break


def _is_ssn(match: re.Match[str], context: Context) -> bool:
    if context.announces("SSN", match.start(), 6) or context.labels("SSN", match.end()):
        return True
    is_issuable = not match[0].startswith(("9", "666"))
    return match[1] == "-" and is_issuable and not context.announces("ID", match.start(), 1)


def _ibans(text: str, context: Context) -> Iterator[Sensitive]:
    lengths = iban_lengths()
    for match in _IBAN.finditer(text):
        length = lengths.get(match[0][:2].upper(), 0)
        places = [at for at in range(match.start(), match.end(1)) if text[at].isalnum()][:length]
        if not length or len(places) < length or text[places[-1] + 1 : places[-1] + 2].isalnum():
            continue
        value = [text[at] for at in places]
        number = int("".join(str(int(character, 36)) for character in value[4:] + value[:4]))
        if number % 97 == 1 or context.announces("IBAN", match.start(), 3):
            yield Sensitive(match.start(), places[-1] + 1, "IBAN", by_format=True)


def _is_phone(match: re.Match[str], context: Context) -> bool:
    number, start = match["number"], match.start()
    digits = _digits(number)
    if not 7 <= len(digits) <= 15 or len(set(digits)) < 2 or _NOT_A_PHONE.fullmatch(number):
        return False
    if "+" in number:
        return len(digits) >= 8 and digits[0] != "0"
    if _NORTH_AMERICAN.fullmatch(number) or (_NATIONAL.fullmatch(number) and 9 <= len(digits) <= 12):
        return not context.announces("ID", start, 1)
    if number == digits:  # nothing but its context tells it from an id
        return len(digits) <= 13 and context.announces("PHONE", start, 4)
    return context.announces("PHONE", start) or context.labels("PHONE", match.end())
