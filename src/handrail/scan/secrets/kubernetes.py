"""The values of a Kubernetes Secret, which are secrets whatever their names."""

from collections.abc import Iterator

from handrail.rules.secret_shapes import Expect
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.patterns import compiled
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.values import fits, from_base64

MARKS = ("kind: Secret", '"kind": "Secret"', '"kind":"Secret"')
_REACH = 12_000
_DATA = r"""data"?: ?\{?"""
_ENTRY = r"""(?:\r?\n[^\n]{0,80}?[ \t])?"?([\w.-]++)"?: ?["']?([A-Za-z0-9+/]*+=*)["']?,?(?=[\r\n"}]|$)"""
_NOT_SECRET = r"(?i)user|host|port|name|database|region|bucket|url|uri|\.crt$|\.pub$|id$"


def in_secret_object(rule: object, reading: Reading, start: int, end: int) -> Iterator[Sensitive]:
    text = reading.text
    if text[end : end + 1].isalpha():
        return
    # The object's fields are in alphabetical order when printed, and in any order when written.
    first = max(start - _REACH, reading.resume.get(id(rule), 0))
    first = max(first, text.rfind("apiVersion", first, start))
    following = compiled('apiVersion|kind"?:').search(text, end, end + _REACH)
    last = following.start() if following else end + _REACH
    reading.skip(rule, last)
    for data in compiled(_DATA).finditer(text, first, last):
        position = data.end()
        is_data = not text[data.start() - 1 : data.start()].isalpha()
        while is_data and (entry := compiled(_ENTRY).match(text, position, last)) and entry[1] != "kind":
            position = entry.end()
            if not compiled(_NOT_SECRET).search(entry[1]) and _is_secret(entry[2]):
                yield Sensitive(*entry.span(2), "SECRET")


def _is_secret(value: str) -> bool:
    if plain := from_base64(value).strip():
        return fits(plain, Expect.PASSWORD)
    return fits(value, Expect.MIXED)
