"""What is found in a file, in a form that gives none of its text away."""

import hashlib
import os
import re
import stat
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from handrail.config.decisions import decision_for
from handrail.config.settings import Settings
from handrail.limits import MAX_PAYLOAD_BYTES, Deadline, UncheckedError
from handrail.rules.catalog import catalog
from handrail.scan.hits import Hit, Sensitive
from handrail.scanning.harmless import fingerprint
from handrail.scanning.own_secrets import with_own_patterns
from handrail.verdicts import Decision

SECRET = "secrets/in-file"
UNCHECKED = "audit/unchecked"
PROSE_ENDINGS = (".md", ".mdc", ".markdown", ".txt", ".toml")

_BINARY_SHARE = 0.1  # of characters that are not text; a few stray bytes must not hide a file
_ALWAYS_TEXT = (*PROSE_ENDINGS, ".json", ".env", "rules", "-")  # agents read these whatever they hold
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_CONTEXT_CHARS = 60


class FileFinding(Struct, frozen=True, kw_only=True):
    path: str
    line: int = 0  # 0 where it concerns the whole file
    end_line: int = 0
    rule: str
    detail: str = ""  # our own words
    sure: bool = True
    id: str  # for `handrail harmless`

    @property
    def is_injection(self) -> bool:
        return self.rule.startswith("injection/")

    @property
    def summary(self) -> str:
        if self.is_injection:
            return "holds a prompt injection" if self.sure else "may hold a prompt injection"
        return catalog()[self.rule].reason + (f" ({self.detail})" if self.detail else "")


def is_on(rule: str, settings: Settings) -> bool:
    return decision_for(catalog()[rule], settings) is not Decision.SILENT


def unchecked(path: str, cause: object) -> FileFinding:
    return FileFinding(path=path, rule=UNCHECKED, detail=str(cause), id=fingerprint(f"{path} {cause}"))


def read_file(path: str, limit: int = MAX_PAYLOAD_BYTES) -> str | None:
    """None for a binary file. Raises UncheckedError with the cause."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise UncheckedError("it is not a regular file")
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return as_text(file.read(limit + 1) or b"", path, limit)
    except OSError as error:
        raise UncheckedError(f"it cannot be read: {error.strerror}") from None


def as_text(content: bytes, name: str, limit: int = MAX_PAYLOAD_BYTES) -> str | None:
    if content.startswith(_WIDE_MARKS):
        raise UncheckedError("it is saved as UTF-16; save it as UTF-8")
    text = content.decode("utf-8-sig", "replace")
    may_be_binary = "\0" in text and not name.lower().endswith(_ALWAYS_TEXT)
    if may_be_binary and text.count("\0") + text.count("\ufffd") > len(text) * _BINARY_SHARE:
        return None
    if len(content) > limit:
        raise UncheckedError(f"it is larger than {limit // 2**20} MB")
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Document:
    """Turns spans of a file's text into findings."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    def injections(self, hits: list[Hit], settings: Settings) -> Iterator[FileFinding]:
        for hit in hits:
            if rules := [rule for rule in hit.rules if is_on(rule, settings)]:
                passage = self.text[hit.start : hit.end]
                yield self.finding(rules[0], hit.start, hit.end, passage, sure=hit.sure)

    def secrets(self, deadline: Deadline, settings: Settings) -> list[FileFinding]:
        from handrail.scan.secrets import find_secrets

        spans = find_secrets(self.text, deadline, file_name=self.path)
        return list(map(self._secret, with_own_patterns(self.text, spans, settings.secrets)))

    def finding(
        self, rule: str, start: int, end: int, identity: str, detail: str = "", *, sure: bool = True
    ) -> FileFinding:
        first, last = (bisect_right(self._line_starts, offset) for offset in (start, max(start, end - 1)))
        return FileFinding(
            path=self.path,
            line=first,
            end_line=last,
            rule=rule,
            detail=detail,
            sure=sure,
            id=fingerprint(identity),
        )

    def _secret(self, span: Sensitive) -> FileFinding:
        """The ID is shown, so it holds too little of a password's hash to guess the password from."""
        value = self.text[span.start : span.end].encode(errors="surrogatepass")
        check = hashlib.sha256(value).hexdigest()[: 16 if span.by_format and len(value) >= 32 else 2]
        names = re.findall(
            r"([A-Za-z_][\w.-]*)[\"']?\s*[:=]", self.text[max(0, span.start - _CONTEXT_CHARS) : span.start]
        )
        identity = f"{os.path.basename(self.path)} {span.kind} {names[-1:]} {check}"
        return self.finding(SECRET, span.start, span.end, identity, span.kind, sure=span.by_format)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]
