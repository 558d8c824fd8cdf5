"""The `[HR:TYPE:id]` that stands for a value.

An id is a keyed hash of the value, followed by a keyed check on itself. So nothing needs storing in order
to tell a placeholder that was issued from one that someone wrote as an example.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from handrail.scan.hits import Sensitive

PLACEHOLDER = re.compile(r"\[HR:([A-Z0-9_]+):([0-9a-f]{14})\]")
REMNANT = re.compile(r"(?:HR|hr)(?::|%3[Aa])[A-Za-z][A-Za-z0-9_\\]{1,60}")  # of one that was miscopied
PERSONAL_KINDS = frozenset({"PERSON", "ADDRESS", "LOCATION", "EMAIL", "PHONE", "SSN", "CARD", "IBAN", "IP"})
WITHHELD = "WITHHELD"

_ID = re.compile(r"(?i)(?::|%3a)([0-9a-f]{14})")
_KEY_BYTES = 32
_HASH_CHARS = 10


class Keyring:
    def __init__(self, state_folder: Path, *, saves: bool = True) -> None:
        self._file = state_folder / "key"
        self._saves = saves

    @cached_property
    def _key(self) -> bytes:
        fresh = os.urandom(_KEY_BYTES)
        with suppress(OSError):  # where nothing can be saved, the key lasts as long as the process
            if self._saves and not self._file.exists():
                self._save(fresh)
            if self._file.is_file():  # a FIFO would hold up every call
                return self._file.read_bytes()[:_KEY_BYTES]
        return fresh

    def _save(self, key: bytes) -> None:
        """Linked into place, so that of two racing processes both use the first one's key."""
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._file.with_name(f"key.{os.urandom(4).hex()}")
        try:
            with open(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), "wb") as file:
                file.write(key)
            with suppress(FileExistsError):
                os.link(draft, self._file)
        finally:
            draft.unlink(missing_ok=True)

    def digest(self, text: str) -> str:
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, key=self._key, digest_size=_HASH_CHARS // 2).hexdigest()

    def id_of(self, value: str, is_personal: bool = False) -> str:
        return self._checked(self.digest(value), is_personal)

    def placeholder(self, kind: str, value: str) -> str:
        return f"[HR:{kind}:{self.id_of(value, kind in PERSONAL_KINDS)}]"

    def issued_ids(self, text: str) -> set[str]:
        """Those that stand for a secret or for withheld text, however the rest is spelled."""
        found = {match.lower() for match in _ID.findall(text)} if REMNANT.search(text) else ()
        return {each for each in found if self._checked(each[:_HASH_CHARS], is_personal=False) == each}

    def _checked(self, digest: str, is_personal: bool) -> str:
        return digest + self.digest(f"{'personal' if is_personal else 'secret'} {digest}")[:4]

    def cover(self, text: str, spans: Iterable[Sensitive]) -> str:
        """The text with a placeholder for each span."""
        pieces, position = [], 0
        for span in merged(spans):
            pieces += [text[position : span.start], self.placeholder(span.kind, text[span.start : span.end])]
            position = span.end
        return "".join([*pieces, text[position:]])


def merged(spans: Iterable[Sensitive]) -> list[Sensitive]:
    """In order, with overlapping ones joined under the first one's kind."""
    result: list[Sensitive] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not result or span.start >= result[-1].end:
            result.append(span)
        elif span.end > result[-1].end:
            result[-1] = Sensitive(result[-1].start, span.end, result[-1].kind)
    return result
