"""Keeps a placeholder from taking the place of the real value: it is restored, or the call is refused."""

import os
import re
from collections.abc import Callable, Iterator

from handrail.content.masking import Memory, secret_spans
from handrail.content.placeholders import PERSONAL_KINDS, PLACEHOLDER, WITHHELD
from handrail.content.visit import Visit
from handrail.effects.patches import sections
from handrail.events import AgentCall, EditCall, PatchCall, WriteCall
from handrail.nested import map_texts, texts_in
from handrail.scan.hits import Hit

RULE = "secrets/placeholder"
_MAX_FILE_BYTES = 16 * 1024 * 1024


class _NotFromThisFileError(Exception):
    pass


class Restorer:
    def __init__(self, visit: Visit, memory: Memory, find_hits: Callable[[str, str], list[Hit]]) -> None:
        self._visit = visit
        self._memory = memory
        self._find_hits = find_hits

    def restore(self) -> None:
        visit, call = self._visit, self._visit.event.call
        if isinstance(call, AgentCall) or not any(map(self._issued_in, texts_in(visit.event.arguments))):
            return
        try:
            match call:
                case WriteCall() | EditCall() if not self._issued_in(call.path):
                    restored = map_texts(visit.event.arguments, lambda text: self._in_file(call.path, text))
                case PatchCall():
                    restored = map_texts(visit.event.arguments, self._in_patch)
                case _:
                    raise _NotFromThisFileError
        except _NotFromThisFileError:
            visit.meet(RULE)
        else:
            visit.result.arguments = restored if restored != visit.event.arguments else None

    def _issued_in(self, text: str) -> list[re.Match[str]]:
        return [match for match in self._visit.keyring.issued_in(text) if match[1] not in PERSONAL_KINDS]

    def _in_file(self, name: str, text: str) -> str:
        values = self._values(name, text)
        return PLACEHOLDER.sub(lambda match: values.get(match[0], match[0]), text) if values else text

    def _in_patch(self, patch: str) -> str:
        restored = []
        for name, text in sections(patch):
            values = self._values(name, text)
            for line in text.split("\n"):
                # A value of several lines needs the patch's marker in front of each.
                for placeholder, value in values.items():
                    line = line.replace(placeholder, re.sub(r"\r?\n", "\n" + line[:1], value))
                restored += [line, "\n"]
            restored.pop()
        return "".join(restored)

    def _values(self, name: str, text: str) -> dict[str, str]:
        """What each placeholder in the text stands for in that file."""
        wanted = self._issued_in(text)
        if not wanted:
            return {}
        path = os.path.join(
            self._visit.event.cwd, re.sub("^~(?=/)", lambda _: self._visit.context.home, name)
        )
        content = _exact_text(path)
        return {match[0]: self._value(match, content, path) for match in wanted if match[0] not in content}

    def _value(self, placeholder: re.Match[str], content: str, path: str) -> str:
        for value in self._candidates(placeholder, content, path):
            # Some tools show a file's CRLF line ends as LF.
            for shown in (value, value.replace("\r\n", "\n")):
                if self._visit.keyring.id_of(shown) == placeholder[2]:
                    return shown
        raise _NotFromThisFileError

    def _candidates(self, placeholder: re.Match[str], content: str, path: str) -> Iterator[str]:
        remembered = self._memory.value(placeholder[2])
        if remembered and (remembered in content or remembered in content.replace("\r\n", "\n")):
            yield remembered
        if placeholder[1] == WITHHELD:
            yield from (content[hit.start : hit.end] for hit in self._find_hits(content, path))
        yield from (
            content[span.start : span.end] for span in secret_spans(content, self._visit, self._memory, path)
        )


def _exact_text(path: str) -> str:
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_FILE_BYTES:
            with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
                return file.read()
    except OSError:
        pass
    return ""
