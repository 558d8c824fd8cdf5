"""Whether a value is a secret, given its name and how it is written."""

from collections.abc import Iterator

from handrail.rules.secret_shapes import Expect
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.extents import Value
from handrail.scan.secrets.patterns import compiled
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.values import fits, is_jumbled, is_random, wordiness

_SCHEME = r"(?i:bearer|token|basic|bot|api-?key|ssws|oauth|key|splunk|geniekey|sharedkey) +(?=\S{8})"
_GPG_KEY_ID = r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})"
_IDENTIFIER = r"[&*!@$:]?(?:[a-z]*_[a-z_]*\d?|[A-Z]*_[A-Z_]*\d?|[a-z]{1,8}\d?|[A-Za-z]+[!?])$"
_DOTTED = r"[&*!@$:]{0,2}[A-Za-z_$][\w$]*(?:(?:\??\.#?|->|::)[A-Za-z_$][\w$]*)+[!?]?$"
_NAMES_A_SECRET = r"(?i:pass|secret|token|hash)|[Pp]wd|PWD|Key|(?<![A-Za-z])(?:key|KEY)|[Cc]red"


def judged(
    value: Value, name: str, expect: Expect, reading: Reading, is_setting: bool = False
) -> Iterator[Sensitive]:
    """`is_setting`: it is given to a flag or an environment variable, so it is text without quotes."""
    text, start, end = reading.text, value.start, value.end
    if value.is_code:
        return
    if scheme := compiled(_SCHEME).match(text, start):
        credential = compiled(r"(?:token=)?([\w.~+/|:-]*+=*)").match(text, scheme.end())
        if scheme[0].lower().startswith("basic") or not credential:  # a place of its own
            return
        (start, end), expect = credential.span(1), Expect.TOKEN
    elif default := compiled(r"\$\{[\w.]+:[-=]?([^\s{}]+)\}").match(text, start, start + 4000):
        start, end = default.span(1)
    content, lower = text[start:end], name.lower()
    if not value.is_quoted and not is_setting and _is_code(content, reading):
        return
    if not value.is_quoted and lower.endswith(("key", "keys")) and compiled(_GPG_KEY_ID).fullmatch(content):
        return
    # People choose the values of JWT_SECRET and the like, too.
    is_chosen = expect is Expect.TOKEN and lower.endswith(("secret", "secret_key", "secretkey"))
    if (
        fits(content, expect)
        or (is_chosen and _is_more_than_a_name(content, is_setting) and fits(content, Expect.PASSWORD))
        or (expect is Expect.PASSWORD and is_setting and _is_chosen_word(content, name))
        or (lower.endswith("auth") and fits(content, Expect.LOGIN))
    ):
        yield Sensitive(start, end, "PASSWORD" if expect is Expect.PASSWORD else "SECRET")


def _is_more_than_a_name(value: str, is_setting: bool) -> bool:
    is_name = not is_setting and compiled(r"[a-z0-9_./:-]+$|[A-Z0-9_]+$").match(value)
    return len(value) >= 10 and " " not in value and not is_name


def _is_chosen_word(value: str, name: str) -> bool:
    """As the value of an environment variable for a password, an uncommon word can be little else."""
    is_word = len(value) >= 8 and value.isalpha() and not value.isupper() and "pass" not in value.lower()
    return is_word and name.isupper() and fits(value, Expect.ANY_PASSWORD)


def _is_code(value: str, reading: Reading) -> bool:
    """Whether an unquoted value is an identifier or an expression."""
    if compiled(_DOTTED).match(value):
        return not any(is_jumbled(part) for part in compiled(r"\w+").findall(value))
    if reading.is_source_code():
        return len(value) < 16 or not is_random(value)
    if not compiled(r"[&*!@$:]?\w+[!?]?$").match(value):
        return False
    if compiled(_NAMES_A_SECRET).search(value) and wordiness(value) > 0.45:
        return True
    return len(value) < 7 or (compiled(_IDENTIFIER).match(value) is not None and not is_jumbled(value))
