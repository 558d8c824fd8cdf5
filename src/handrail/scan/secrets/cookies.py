"""The cookies in a header that sign someone in."""

from collections.abc import Iterator

from handrail.rules.secret_shapes import Expect
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.extents import LONG
from handrail.scan.secrets.patterns import compiled
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.values import fits

_MOST_COOKIES = 100
_COOKIE = r"""[\[ ]?\\?["']?(?:([\w.-]{1,60})=)?([^\s;"'\\]*)(; ?)?"""
_SIGNS_IN = r"sess|sid$|auth|token|jwt|remember|login|identity"
_HARMLESS = r"^_(?:g|fb|hj|_cf|_utm)|[cx]srf|consent|^(?:path|domain|expires)$"


def in_cookies(rule: object, reading: Reading, position: int) -> Iterator[Sensitive]:
    for _ in range(_MOST_COOKIES):
        cookie = compiled(_COOKIE).match(reading.text, position)
        if not cookie:
            return
        name, position = (cookie[1] or "").lower(), cookie.end()
        if cookie[3] or len(cookie[2]) >= LONG:
            reading.skip(rule, position)
        expect = Expect.RANDOM if compiled(_SIGNS_IN).search(name) else Expect.MIXED
        if not compiled(_HARMLESS).search(name) and fits(cookie[2], expect):
            yield Sensitive(*cookie.span(2), "COOKIE")
        if not cookie[3]:
            return
