"""Whether a value could be a secret, going by the value alone."""

import binascii
from functools import cache
from itertools import pairwise
from urllib.parse import unquote

from handrail.rules.secret_shapes import Expect, listed, vocabulary
from handrail.rules.secrets import name_words
from handrail.scan.secrets.patterns import compiled

# Random letters and digits score about 0.2, random lower case 0.4, and words 0.9.
_WORDY = 0.6
_SAMPLE_CHARS = 200

_VARIABLE = r"(?:[A-Z][A-Z0-9_]*|[a-z][a-z0-9_]*)"
_REFERENCE = (
    rf"[$%@]{_VARIABLE}%?$|\\?\$(?:\{{|\(\w+[ )]|env:)|<.*>$|&lt;|\[[\w -]+\]$|\([\w -]+\)$|__\w+__$|%\(\w+\)"
    r"|.*(?:\$\{[\w.]+[:}-]|\{\{.*\}\}|#\{[\w.@]+|\{[a-z_A-Z][a-z_A-Z.]*\d?\}|\{\d?\}|<[a-zA-Z_-]{3,}>|<[a-zA-Z]\d{1,3}>)"
    r"|\{[a-z_.]{3,}[(\[].*\}$"
)
_OTHER_THING = (
    r"[a-z][a-z0-9+]*://|(?:arn|urn|vault|ssm|env|file|classpath|sha\d+|md5|SHA256):|sha\d+[-=]|ENC[\[(]|AQICAH"
    r"|\$(?:\d[a-z]?|y|apr1|argon2\w+|scrypt|pbkdf2[\w-]*|ANSIBLE_VAULT)[$;]|pbkdf2[_:]|\{S?SHA\d*\}|SCRAM-SHA"
    r"|(?:pk_(?:live|test)|phc|sb_publishable|price|prod|cus|tok|pi|pm)_|pk\.eyJ|ssh-|AAAA[BC]3Nza|age1|MII[BC]IjAN"
    r"|MFkwEwYH|MHYwEAYH|MCowBQYD|MIGfMA0G"
    r'|[{\[]+\\*"'
    r"|--[a-z-]{3,}(?:=|$)|~/|\.\.?/|[A-Z]:\\|[~^<>=v]*\d+\.\d+[.\d]*(?:$|[-+,|].{0,40}$)|\d{4}-\d\d-\d\d|0x(?:[0-9a-fA-F]{40}|[0-9a-fA-F]{1,16})$|#[0-9a-fA-F]{6}$"
    r"|.*\.(?:pem|key|crt|pub|json|ya?ml|txt|p12|pfx|jks|[cm]?js|tsx?|py|png|jpe?g|svg|gz|zip|com|org|net|io|pdf|csv|html|md|gpg)$"
    r"|[\w.+-]+@[a-z0-9.-]+\.[a-z]{2,}$|.*\\[xu][0-9a-fA-F]{2}|/[a-z]{3,}/[a-z.]"
    r"|.*\\(?:f[BIR]|[&-]|\*\()"  # the markup of manual pages
    r"|.*(?:\[[^]]*(?:a-z|A-Z|0-9)|\(\?(?:[:P=!]|[imsx]\))|\\[dsw][+*{])|(?:[0-9a-fA-F]{2}:){5}"
)
_PATH_OR_MARKUP = r"[a-z][a-z0-9_.-]+(?:/[\w.-]+)+:?$|[*&@#:-]+[A-Za-z_-]+[*@]?$|[a-z_]+[@#][a-z_]*:?$|.*[<>]"
_HASH_OR_ID = r"(?:[\w:/.-]*[_:/.-])?(?:0x)?(?:[0-9a-fA-F-]{16,}|[0-9A-HJKMNP-TV-Z]{26})$"


@cache
def _common_pairs() -> frozenset[tuple[str, str]]:
    pairs = [(entry[0], second) for entry in vocabulary().followers.split() for second in entry[2:]]
    return frozenset(pair for a, b in pairs for pair in ((a, b), (a.upper(), b), (a.upper(), b.upper())))


def wordiness(value: str) -> float:
    """The share of neighbouring letters and digits that could be neighbours in a word."""
    common = _common_pairs()
    runs = compiled("[A-Za-z0-9]{2,}").findall(value, 0, _SAMPLE_CHARS)
    pairs = [pair in common for run in runs for pair in pairwise(run)]
    return sum(pairs) / len(pairs) if pairs else 1.0


def is_random(value: str) -> bool:
    return wordiness(value) < _WORDY and _share_in_words(value) < 0.7


def _share_in_words(value: str) -> float:
    """Abbreviations and numbers make a name score low, but most of it still falls into words."""
    plain = compiled(f"(?i){vocabulary().technical}").sub("_", value[:_SAMPLE_CHARS])
    pieces = compiled(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])").findall(plain)
    letters = sum(map(str.isalnum, plain))
    in_words = sum(len(piece) for piece in pieces if len(piece) > 2 and wordiness(piece) >= 0.75)
    return in_words / letters if letters else 1.0


def is_jumbled(value: str) -> bool:
    """A generated password may hold any sign, but not between pieces as regular as those of code."""
    changes = compiled(r"[a-z][A-Z0-9]|[A-Z]\d|\d[A-Za-z]").findall(value, 0, _SAMPLE_CHARS)
    if len(value) < 10 or value.isupper() or len(changes) < len(value[:_SAMPLE_CHARS]) / 12:
        return False
    return wordiness(value) < _WORDY and _share_in_words(value) < 0.5


def is_placeholder(value: str) -> bool:
    """A documented example, a blanked-out value or a reference to a variable."""
    sample, words = value[:_SAMPLE_CHARS], vocabulary()
    lower = sample.lower()
    if lower in ("", "true", "false", "none", "null") or compiled(words.stand_in).search(lower):
        return True
    if compiled(_REFERENCE).match(sample) or (sample[0] == "$" and not is_random(sample)):
        return True
    remainder, fillers = compiled(words.filler).subn(" ", lower)
    return bool(fillers) and not any(
        wordiness(run) < _WORDY for run in compiled(r"[^ ]{16,}").findall(remainder) if _is_dense(run)
    )


def _is_dense(text: str) -> bool:
    return compiled("[a-z0-9]{10}").search(text) is not None


def is_unmistakable(value: str) -> bool:
    """Long and random enough that, wherever it turns up, it is that secret."""
    if len(value) < 10 or is_placeholder(value):
        return False
    if "PRIVATE KEY" in value:
        return len(value) > 80
    if value.startswith("https://"):  # a webhook
        return _is_token(value.rpartition("/")[2], Expect.RANDOM)
    if " " in value or compiled(_OTHER_THING).match(value[:_SAMPLE_CHARS]) or _is_dummy(value):
        return False
    if value.isalpha() or value.isdecimal():
        return len(value) >= 16 and is_random(value)
    has_symbol = compiled(r"[!#$%&*?@^]").search(value) is not None
    if has_symbol and compiled(r"\d").search(value):
        return True
    return is_random(value) and (
        len(value) >= 16 or not compiled(r"[a-z0-9]+(?:[._-][a-z0-9]+)+$").match(value)
    )


def fits(value: str, expect: Expect) -> bool:
    """Whether the value is a secret, in a place that leads one to expect this."""
    if expect is Expect.ANYTHING:
        return True
    if expect is Expect.LOGIN:
        return _is_login(value)
    if len(value) < 5 or not value.isprintable():
        return False
    if expect in (Expect.PASSWORD, Expect.ANY_PASSWORD):
        shaped = _is_password(value, expect is Expect.ANY_PASSWORD)
    else:
        shaped = _is_token(value, expect)
    return shaped and not compiled(_OTHER_THING).match(value[:_SAMPLE_CHARS]) and not is_placeholder(value)


def _is_token(value: str, expect: Expect) -> bool:
    if len(value) < (10 if expect is Expect.TOKEN else 16) or not value.isascii():
        return False
    if " " in value:  # the salts of WordPress are drawn from all printable characters
        signs = set(compiled(r"[^\w ]").findall(value))
        return 60 <= len(value) <= 70 and value.count(" ") < 5 and len(signs) > 5 and wordiness(value) < 0.4
    if len(set(value)) < 6:
        return False
    if expect is Expect.MIXED and (len(value) < 20 or not _is_mixed(value)):
        return False
    if not compiled(r"[\w+/=.~%|:-]+$").match(value) and not is_jumbled(value):
        return False
    if value.isdecimal():
        return expect is Expect.TOKEN and len(value) >= 20
    longest = max(compiled(r"[^_.:/ -]*").findall(value, 0, _SAMPLE_CHARS), key=len)
    if is_random(value):
        return len(longest) >= 8 or (len(value) >= 16 and wordiness(value) < 0.4)
    return len(longest) >= 16 and is_random(longest)  # after a wordy prefix


def _is_mixed(value: str) -> bool:
    if compiled(_HASH_OR_ID).match(value[:_SAMPLE_CHARS]) or not compiled(r"[\w+/=-]+$").match(value):
        return False
    return not value.islower() and not value.isupper()


def _is_password(value: str, is_certain: bool) -> bool:
    if len(value) > _SAMPLE_CHARS:
        return _is_token(value, Expect.TOKEN)
    if _is_dummy(value) or sum(not char.isascii() for char in value) > 2:
        return False
    if is_certain:
        return len(value) >= 6 or not value.isalpha()
    if " " in value:
        return _is_phrase(value)
    if len(value) < 6 or not compiled("[A-Za-z]").search(value):
        return value.isdecimal() and len(value) >= 8
    if compiled(_PATH_OR_MARKUP).match(value) and not is_jumbled(value):
        return False
    plain = compiled(f"(?i){vocabulary().technical}").sub("", value) if not is_random(value) else value
    if compiled(r"\d|[!#$%&*?@^~+]").search(plain):
        return True
    return value.isascii() and (
        (len(value) >= 8 and is_random(value)) or _is_random_letters(value) or _is_phrase(value)
    )


def _is_random_letters(value: str) -> bool:
    """Short runs of letters alone often pass for words by chance, so the bar is lower."""
    return len(value) >= 12 and value.isalpha() and wordiness(value) < 0.7 and "pass" not in value.lower()


def _is_phrase(value: str) -> bool:
    """Words drawn at random, as in a passphrase, rather than a sentence or a name."""
    words = compiled("[ .-]").split(value.lower())
    if len(words) < 3 or not all(len(word) > 2 and word.isalnum() and word.isascii() for word in words):
        return False
    if " " in value and (len(words) < 4 or not value.islower()):
        return False
    common = listed(vocabulary().common_words) - {"correct"} | listed(vocabulary().sentence_words)
    return common.isdisjoint(words) and "pass" not in value.lower()


def _is_dummy(value: str) -> bool:
    data = vocabulary()
    value = unquote(value)
    if compiled(r"[a-z_-]*password[a-z_-]*\d?$").match(value):
        return True
    words = name_words(value)
    if not listed(data.dummy_words).isdisjoint(words) and not is_random(value):
        return True
    plain = compiled(r"(?i)p[a@4][s$5]{2}w[o0]?rd|s[e3]cr[e3]t|t[o0]k[e3]n").sub(" ", value)
    plain = compiled(f"(?i){data.technical}").sub(" ", plain)
    if any(number not in "0123456789" and number != "42" for number in compiled(r"\d+").findall(plain)):
        return False
    return all(_is_made_of_common_words(word) for word in name_words(plain)) and (
        sum(map(len, name_words(plain))) > 2 * len(name_words(plain)) or len(name_words(plain)) < 3
    )


def _is_made_of_common_words(word: str) -> bool:
    common = listed(vocabulary().common_words) | listed(vocabulary().dummy_words)
    ends = {0}
    for end in range(2, min(len(word), 40) + 1):
        if any(word[start:end] in common and end - start > 1 for start in ends):
            ends.add(end)
    return len(word) in ends or word in common


def _is_login(value: str) -> bool:
    _, colon, password = (login := from_base64(value)).partition(":")
    return bool(colon) and (fits(password, Expect.ANY_PASSWORD) or fits(login.rstrip(":xX"), Expect.MIXED))


def from_base64(value: str) -> str:
    """Empty unless it decodes to ASCII."""
    try:
        return binascii.a2b_base64(value.replace("-", "+").replace("_", "/") + "==").decode("ascii")
    except ValueError:
        return ""
