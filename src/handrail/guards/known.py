"""The user's own secrets: the values in the agent's environment and in the project's env files.

They are read where they stand and held in memory only.
"""

import base64
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import quote

from msgspec import Struct

from handrail import aside
from handrail.disk import read_text
from handrail.guards.context import Context
from handrail.guards.exposure import SETTING, credential_in, service_named_in
from handrail.limits import Deadline
from handrail.rules.secrets import is_secret_name
from handrail.scan.hits import Sensitive
from handrail.scan.secrets import find_secrets, is_unmistakable
from handrail.stamps import Stamp, stamp

SHORTEST_SCANNED_TEXT = 12
_SHORTEST = 8
# Developers pass these around, and keep them in tests and scaffolds.
_EVERYDAY_KINDS = ("JWT", "JWE", "PASETO", "STRIPE_TEST_KEY", "DJANGO_SECRET_KEY")


class Known(Struct, frozen=True):
    spellings: tuple[str, ...]  # the value, then its encoded forms
    name: str
    kind: str
    service: str


def known_secrets(context: Context) -> list[Known]:
    variables = context.event.environment.items()
    known = [
        secret for name, value in variables if len(value) >= _SHORTEST for secret in _in_setting(name, value)
    ]
    for folder in dict.fromkeys([*context.places.roots[:2], context.event.cwd]):
        for file in _env_files(folder, stamp(folder) or os.urandom(8)):
            if credential_in(file, context):
                known += _in_file(file, stamp(file) or os.urandom(8))
    return known


def keys_in(text: str, deadline: Deadline) -> list[Sensitive]:
    """The secrets whose format alone shows that they matter. `password = "hunter2"` in a test does not."""
    spans = aside.if_long(find_secrets, text, deadline)
    return [span for span in spans if span.by_format and span.kind not in _EVERYDAY_KINDS]


def occurrences(text: str, secrets: Sequence[Known]) -> Iterator[tuple[Sensitive, Known]]:
    for secret in secrets:
        for spelling in secret.spellings:
            start = text.find(spelling)
            while start >= 0:
                yield Sensitive(start, start + len(spelling), secret.kind, secret.service, True), secret
                start = text.find(spelling, start + len(spelling))


@lru_cache(maxsize=64)
def _env_files(folder: str, _version: Stamp | bytes) -> list[str]:
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        return []
    return [f"{folder}/{name}" for name in names if re.search(r"^\.env|\.env$|^\.dev\.vars", name)]


@lru_cache(maxsize=64)
def _in_file(path: str, _version: Stamp | bytes) -> list[Known]:
    settings = SETTING.findall(read_text(path) or "")
    return [
        secret for name, value in settings for secret in _in_setting(name, value.partition(" #")[0].strip())
    ]


@lru_cache(maxsize=4096)
def _in_setting(name: str, value: str) -> list[Known]:
    """The value if its name is a secret's, or else what in it is one, such as the password in a URL."""
    if value.startswith(("/", "~", "./")):
        return []
    found = [(value[span.start : span.end], span.kind, span.service) for span in find_secrets(value[:5000])]
    if not found and is_secret_name(name):
        found = [(value, "SECRET", "")]
    return [
        Known(_spellings(text), name, kind, service or service_named_in(name))
        for text, kind, service in found
        if is_unmistakable(text)
    ]


def _spellings(value: str) -> tuple[str, ...]:
    raw = os.fsencode(value)
    # Within longer base64, the value may start at any of three offsets. Its edges mix with their neighbours.
    in_base64 = (
        base64.b64encode(raw[skip : skip + (len(raw) - skip) // 3 * 3]).decode() for skip in range(3)
    )
    return tuple(dict.fromkeys([value, quote(raw, safe=""), raw.hex(), *in_base64]))
