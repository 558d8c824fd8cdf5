"""Cards, SSNs, phone numbers and IBANs, by shape, checksum and context."""

import re
from collections.abc import Iterator

from handrail.rules.personal import iban_lengths
from handrail.scan.hits import Sensitive
from handrail.scan.personal.context import Context

_START = r"(?<![0-9A-Za-z_])(?:(?<![0-9A-Za-z_][-./])|(?<=(?i:ssn|tel|fax|mob)[-.]))"
_END = r"(?![0-9A-Za-z_]|[-.][0-9])"

# A lookahead, so that a number before a card does not use up its first groups.
_CARD = re.compile(
    rf"(?=[0-9]{{4}}){_START}(?=([0-9]{{12,19}}|[0-9]{{4}}([ .-])(?:[0-9]{{6}}\2[0-9]{{4,5}}"
    rf"|[0-9]{{4}}\2[0-9]{{4}}(?:\2[0-9]{{4}}(?:\2[0-9]{{3}})?|\2[0-9]{{1,3}})?)){_END})"
)
_CARD_NETWORK = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|6\d|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:2131|1800)\d{11}"
)
_SSN = re.compile(rf"(?=[0-9]){_START}(?!000)[0-9]{{3}}([ .-]?)(?!00)[0-9]{{2}}\1(?!0000)[0-9]{{4}}{_END}")
_IBAN = re.compile(r"(?<![0-9A-Za-z])[A-Za-z]{2}[0-9]{2}(?=((?:[ -]?[0-9A-Za-z]){11,30}))")
_EXTENSION = r"(?: ?(?:x|ext\.? ?)[0-9]{1,6})?"
_PHONE = re.compile(
    rf"(?=[0-9+(]){_START}(?<![#$€£+])(?P<number>(?:\(?\+ ?)?\(?[0-9]{{1,15}}"
    r"(?:(?:\) ?[-.]?|[ -]?\(|[ ./-]| - )[0-9]{1,10}){0,7})"
    rf"{_EXTENSION}{_END}(?!:[0-9])"
)
_NORTH_AMERICAN = re.compile(
    rf"(?=[0-9+(]){_START}(?:(?:\+|00)?1[ .-]?(?=\()|(?:\+|00)?1[ .-])?(?<![+])"
    rf"(?:\(\d{{3}}\)[ -]?\d{{3}}[ .-]?|\d{{3}}([.-])\d{{3}}\1)\d{{4}}{_EXTENSION}{_END}"
)
_NATIONAL = re.compile(
    r"\(\d{2,5}\) ?\d{3,5}[ -]?\d{3,5}|0[1-9]\d{0,3}[ ./-]\d{2,8}(?:[ .-]\d{2,6}){0,3}"
    r"|[2-9]\d\d [2-9]\d\d[ -]\d{4}|07\d{9}"
)
_SOMEONES_NUMBER = re.compile(
    r"(?:\b(?:my|his|her|their|your|ur|new)|\w['\u2019]s) (?:number|num)\b[^\d\n]{0,12}\Z", re.IGNORECASE
)
_NOT_A_PHONE = re.compile(
    r"(?:(?:19|20)\d\d([-./])[01]?\d\1[0-3]?\d|[0-3]?\d([-./])[0-3]?\d\2(?:19|20)\d\d)(?: .*)?"  # a date
    r"|\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|(?:19|20)\d\d ?- ?(?:19|20)\d\d|1[5-9]\d{8}(?:\d{3})?"
)


def find_numbers(context: Context) -> Iterator[Sensitive]:
    """Candidates, the surest kinds first. They may overlap."""
    yield from _ibans(context)
    yield from _cards(context)
    for match in context.matches(_SSN):
        if _is_ssn(match, context):
            yield Sensitive(*match.span(), "SSN", by_format=True)
    for match in context.matches(_PHONE):
        if _is_phone(match, context):
            yield Sensitive(*match.span(), "PHONE", by_format=True)
    for match in context.matches(_NORTH_AMERICAN):  # plain even with other numbers beside it
        if not context.id_label(match.start()):
            yield Sensitive(*match.span(), "PHONE", by_format=True)


def _digits(value: str) -> str:
    return "".join(filter(str.isdigit, value))


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _cards(context: Context) -> Iterator[Sensitive]:
    for match in context.matches(_CARD):
        start = match.start()
        # A short last group may be the expiry month or the security code.
        readings = [match[1], match[1].rpartition(" ")[0]] if len(match[1]) > 19 else [match[1]]
        for value in readings:
            digits = _digits(value)
            if len(set(digits)) < 2 or not _passes_luhn(digits):
                continue
            issued = _CARD_NETWORK.fullmatch(digits) and (match[2] or not context.id_label(start))
            if issued or context.announces("CARD", start, 12) or context.labels("CARD", match.end(1)):
                yield Sensitive(start, start + len(value), "CARD", by_format=True)
                break


def _is_ssn(match: re.Match[str], context: Context) -> bool:
    if context.announces("SSN", match.start(), 6) or context.labels("SSN", match.end()):
        return True
    is_issuable = not match[0].startswith(("9", "666"))
    return match[1] in ("-", " ") and is_issuable and context.id_label(match.start()) in ("", "id")


def _ibans(context: Context) -> Iterator[Sensitive]:
    text, lengths = context.text, iban_lengths()
    for match in context.matches(_IBAN):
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
    if _NATIONAL.fullmatch(number) and 9 <= len(digits) <= 12:
        return not context.id_label(start)
    if _SOMEONES_NUMBER.search(context.before(start)):
        return True
    if number == digits:  # nothing but its context tells it from an id
        return (
            len(digits) <= 13
            and context.announces("PHONE", start, 4)
            and not context.labels("ID", match.end())
        )
    return context.announces("PHONE", start) or context.labels("PHONE", match.end())
