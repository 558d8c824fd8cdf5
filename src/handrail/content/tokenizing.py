"""Personal data in MCP calls: tokens on the way out, the real values on the way back."""

import json
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

from handrail.content import vocabulary
from handrail.content.fields import Field, Fields
from handrail.content.placeholders import PERSONAL_KINDS, PLACEHOLDER, merged
from handrail.content.visit import Visit, tally
from handrail.events import OtherCall
from handrail.guards.known import keys_in
from handrail.nested import texts_in
from handrail.policy.records import TOKENS
from handrail.rules.secrets import name_words
from handrail.scan.hits import Sensitive
from handrail.scan.secrets import find_secrets

RULE = "personal/tokenize"
_GRAVE_KINDS = ("SSN", "CARD", "IBAN")
_SAMPLED_CHARS = 8000  # of a response, for the note
_LIKE_JSON = re.compile(r'\s*(?:<untrusted_context>\s*)?(?:\{|\[\s*[{"\[])')
_FENCED = re.compile(r"(?ms)^```.*?^```")
_HOLDS_ARGUMENTS = re.compile("(?i)fields|param|arg|variables")
_NAMES_A_NUMBER = re.compile("(?i)card|ssn|social|tax")


def mode_for(server: str, visit: Visit) -> str:
    settings = visit.settings.personal_data
    if server in settings.ask_servers:
        return "ask"
    if server in settings.tokenize_servers:
        return "tokenize"
    return "pass" if server in settings.pass_servers or not visit.is_on(RULE) else settings.mode


class Tokenizer:
    def __init__(self, call: OtherCall, visit: Visit) -> None:
        self._call = call
        self._visit = visit
        self._tool = frozenset(name_words(call.tool))
        self._mode = mode_for(call.server, visit)
        self._replaced: dict[str, str] = {}

    def tokenize(self) -> None:
        visit = self._visit
        arguments = self._rewrite(self._call.arguments, "", Field.PROSE)
        if not self._replaced:
            return
        kinds = tally(token.split(":")[1] for token in self._replaced)
        if self._mode == "ask":
            visit.meet("personal/send", kinds)
            return
        visit.result.arguments = arguments
        personal = (value for token, value in self._replaced.items() if token.split(":")[1] in PERSONAL_KINDS)
        if visit.live:
            visit.store.put_many(
                TOKENS, {visit.keyring.id_of(value, is_personal=True): value for value in personal}
            )
        note = f"values in this MCP call were replaced by tokens before they reached the server ({kinds})."
        visit.tell_model(
            RULE, f"{note} If the server needs the real values, tell the user; do not re-spell them."
        )
        visit.tell_user(RULE, f"{note} `handrail reveal TOKEN` shows a token's value.")

    def _rewrite(self, value: Any, key: str, field: Field, is_quoted: bool = False) -> Any:
        """What lies under an address or a query stays one. In JSON that prose quotes, neither is in use."""
        self._visit.deadline.check()
        if isinstance(value, dict):
            fields = Fields(value, self._tool, is_top=not key, is_quoted=is_quoted)
            return {
                name: self._rewrite(
                    item, name, fields.purpose(name) if field is Field.PROSE else field, is_quoted
                )
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._rewrite(item, key, field, is_quoted) for item in value]
        if isinstance(value, str) and (field is Field.PROSE or (is_quoted and field is Field.VERBATIM)):
            return self._in_prose(value, key, names=field is Field.PROSE)
        # An id may be any number, and a token in place of a number would break the call.
        if _NAMES_A_NUMBER.search(key) or (isinstance(value, str) and field is Field.VERBATIM):
            self._check_verbatim(str(value), key)
        return value

    def _in_prose(self, text: str, key: str, names: bool) -> str:
        if text.startswith('{"'):
            with suppress(ValueError):
                members = json.loads(text)
                rewritten = self._rewrite(
                    members, key, Field.PROSE, is_quoted=not _HOLDS_ARGUMENTS.search(key)
                )
                return text if rewritten == members else _with_changes(text, members, rewritten)
        code = [match.span() for match in _FENCED.finditer(text)]
        personal = [
            span
            for span in self._personal(text, key, names)
            if span.kind in _GRAVE_KINDS or not any(start <= span.start < end for start, end in code)
        ]
        spans = merged([*self._secrets(text), *personal])
        for span in spans:
            value = text[span.start : span.end]
            self._replaced[self._visit.keyring.placeholder(span.kind, value)] = value
        return self._visit.keyring.cover(text, spans)

    def _check_verbatim(self, value: str, key: str) -> None:
        if keys_in(value, self._visit.deadline):
            self._visit.meet("network/send-private", "a key in a field that cannot be rewritten")
        kinds = (span.kind for span in self._personal(value, key, names=False))
        if grave := [kind for kind in kinds if kind in _GRAVE_KINDS]:
            self._visit.meet("personal/send", tally(grave))

    def _secrets(self, value: str) -> list[Sensitive]:
        return [span for span in find_secrets(value, self._visit.deadline) if span.by_format]

    def _personal(self, value: str, key: str, names: bool = True) -> list[Sensitive]:
        if self._mode == "pass":
            return []
        from handrail.scan.personal import find_personal_data  # loads a model

        tokens = [match.span() for match in PLACEHOLDER.finditer(value)]
        return [
            span
            for span in find_personal_data(value, self._visit.deadline, field=key, names=names)
            if not any(start < span.end and span.start < end for start, end in tokens)
            and not self._may_pass(value[span.start : span.end], span.kind)
        ]

    def _may_pass(self, value: str, kind: str) -> bool:
        if vocabulary.has_said(self._call.server, value, self._visit):
            return True
        if kind in _GRAVE_KINDS:
            return False
        is_users_own = kind in ("PERSON", "EMAIL") and self._identity.issuperset(vocabulary.words_of(value))
        return is_users_own or vocabulary.has_said(vocabulary.USER, value, self._visit)

    @cached_property
    def _identity(self) -> frozenset[str]:
        return frozenset(
            vocabulary.words_of(self._visit.context.repository(self._visit.event.cwd).identity())
        )


def _with_changes(text: str, old: Any, new: Any) -> str:
    """The JSON text with its layout kept, where its strings are spelled in the usual way."""
    for before, after in zip(texts_in(old), texts_in(new), strict=True):
        for escapes in (True, False) if before != after else ():
            text = text.replace(
                json.dumps(before, ensure_ascii=escapes), json.dumps(after, ensure_ascii=escapes)
            )
    return text if json.loads(text) == new else json.dumps(new, ensure_ascii=False)


def with_values(text: str, visit: Visit) -> str:
    """A server's response, with the tokens that we gave it turned back into their values."""

    def value(token: re.Match[str]) -> str:
        real = visit.store.get(TOKENS, token[2]) if token[1] in PERSONAL_KINDS else None
        if real is None:
            return token[0]
        return json.dumps(real, ensure_ascii=False)[1:-1] if _LIKE_JSON.match(text) else real

    return PLACEHOLDER.sub(value, text)


def note_response(text: str, server: str, visit: Visit) -> None:
    if mode_for(server, visit) == "pass":
        return
    vocabulary.learn(text, server, visit)
    if visit.has_heard(f"personal data from {server}"):
        return
    from handrail.scan.personal import find_personal_data  # loads a model

    sample = text[:_SAMPLED_CHARS]
    found = {
        (span.kind, sample[span.start : span.end]) for span in find_personal_data(sample, visit.deadline)
    }
    if found and visit.is_news(f"personal data from {server}"):
        kinds = "at least " * (len(text) > len(sample)) + tally(sorted(kind for kind, _ in found))
        visit.tell_model(
            "personal/response", f"this response holds personal data ({kinds}). Use it only for the task."
        )
