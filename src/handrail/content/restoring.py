"""Keeps a placeholder from taking the place of the real value: it is restored, or the call is refused."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice

from handrail.content.masking import Memory, secret_spans
from handrail.content.placeholders import PLACEHOLDER, REMNANT, WITHHELD
from handrail.content.visit import Visit
from handrail.effects.model import Write
from handrail.effects.patches import sections, would_apply
from handrail.effects.paths import is_on_disk
from handrail.events import AgentCall, EditCall, PatchCall, WriteCall
from handrail.limits import UncheckedError
from handrail.nested import map_texts, texts_in
from handrail.scan.hits import Hit

RULE = "secrets/placeholder"
_MAX_FILE_BYTES = 16 * 1024 * 1024

FindHits = Callable[[str, str], list[Hit]]


class _RefusedError(Exception):
    """The value cannot be put back exactly."""


class _Origin:
    """A file that placeholders may have come from."""

    def __init__(self, path: str, visit: Visit, memory: Memory, find_hits: FindHits) -> None:
        self._path = path
        self._visit = visit
        self._memory = memory
        self._find_hits = find_hits
        self.content = _exact_text(path)
        self.lines = self.content.replace("\r\n", "\n")  # as some tools show it

    def restored(self, text: str, line_start: str = "") -> str:
        """`line_start` goes in front of each further line of a value."""

        def value(placeholder: re.Match[str]) -> str:
            if placeholder[0] in self.content or not self._visit.keyring.issued_ids(placeholder[0]):
                return placeholder[0]
            found = self._value(placeholder[1], placeholder[2])
            # A notebook's tool escapes what it writes, and bytes that are not UTF-8 cannot be written at all.
            if "\ufffd" in found or (self._path.endswith(".ipynb") and "\\" in found):
                raise _RefusedError
            return re.sub(r"\r?\n", ("\r\n" if "\r\n" in text else "\n") + line_start, found)

        result = PLACEHOLDER.sub(value, text)
        if any(each not in self.content for each in self._visit.keyring.issued_ids(result)):
            raise _RefusedError
        return result

    def is_endangered_by(self, text: str) -> bool:
        """Whether the text holds a miscopied placeholder, which may stand for one of this file's secrets."""
        whole = PLACEHOLDER.sub(
            lambda match: "" if self._visit.keyring.issued_ids(match[0]) else match[0], text
        )
        return any(remnant not in self.content for remnant in REMNANT.findall(whole)) and bool(self._secrets)

    def _value(self, kind: str, placeholder_id: str) -> str:
        remembered = self._memory.value(placeholder_id)
        if remembered and (remembered in self.content or remembered in self.lines):
            return remembered
        if found := (self._passages if kind == WITHHELD else self._secrets).get(placeholder_id):
            return found
        raise _RefusedError

    @cached_property
    def _secrets(self) -> dict[str, str]:
        spans = secret_spans(self.content, self._visit, self._memory, self._path)
        return self._by_id([(span.start, span.end) for span in spans])

    @cached_property
    def _passages(self) -> dict[str, str]:
        return self._by_id([(hit.start, hit.end) for hit in self._find_hits(self.content, self._path)])

    def _by_id(self, spans: list[tuple[int, int]]) -> dict[str, str]:
        values = (self.content[start:end] for start, end in spans)
        shown = (form for value in values for form in (value, value.replace("\r\n", "\n")))
        return {self._visit.keyring.id_of(value): value for value in shown}


def restore(visit: Visit, memory: Memory, find_hits: FindHits) -> None:
    event, call = visit.event, visit.event.call
    texts = [text for text in texts_in(event.arguments) if REMNANT.search(text)]
    if not texts or call is None or isinstance(call, AgentCall):  # plans and prompts stay within the agent
        return
    origins: dict[str, _Origin] = {}

    def origin(name: str) -> _Origin:
        path = os.path.join(event.cwd, re.sub("^~(?=/)", lambda _: visit.context.home, name))
        if path not in origins:
            origins[path] = _Origin(path, visit, memory, find_hits)
        return origins[path]

    writes = (effect for effect in visit.effects if isinstance(effect, Write) and is_on_disk(effect.path))
    try:
        if any(
            "HR" in write.written.upper() and origin(write.path).is_endangered_by(write.written)
            for write in writes
        ):
            raise _RefusedError
        if not any(map(visit.keyring.issued_ids, texts)):
            return
        if isinstance(call, PatchCall):
            restored = map_texts(event.arguments, lambda patch: _in_patch(patch, origin))
        elif isinstance(call, WriteCall | EditCall) and not REMNANT.search(call.path):
            file = origin(call.path)
            # A tool that fails to find its old text may show that text to a model.
            olds = (
                file.restored(old) for old, _ in (call.replacements if isinstance(call, EditCall) else ())
            )
            if not all(old.replace("\r\n", "\n") in file.lines for old in islice(olds, 1)):
                raise _RefusedError
            restored = map_texts(event.arguments, file.restored)
        else:
            raise _RefusedError
    except (_RefusedError, UncheckedError):
        visit.meet(RULE)
    else:
        visit.result.arguments = restored if restored != event.arguments else None


def _in_patch(patch: str, origin: Callable[[str], _Origin]) -> str:
    restored = []
    for name, text in sections(patch):
        file = origin(name)
        lines = "\n".join(file.restored(line, line[:1]) for line in text.split("\n"))
        # Codex shows the model the lines that it cannot find, and fires no hook for that.
        if lines != text and not would_apply(lines, file.lines):
            raise _RefusedError
        restored.append(lines)
    return "".join(restored)


def _exact_text(path: str) -> str:
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_FILE_BYTES:
            with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
                return file.read()
    except OSError:
        pass
    return ""
