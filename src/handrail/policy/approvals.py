"""One-time approvals, for calls that would have asked where nobody can be asked."""

import hashlib
import json
import os
import time
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from handrail.events import Event, PatchCall, ShellCall
from handrail.policy import messages
from handrail.policy.excerpts import excerpt
from handrail.printable import printable
from handrail.store import Shelf, Store
from handrail.verdicts import Finding

LIFETIME_SECONDS = 3600

_CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # no look-alikes
_CODE_LENGTH = 6
# How long a second hook may still see the call that used an approval up.
_SECONDS_WITH_CALL_ID = 15.0
_SECONDS_WITHOUT_CALL_ID = 2.0


class Request(Struct, frozen=True, kw_only=True):
    code: str
    call: str  # an excerpt
    folder: str
    reasons: dict[str, str]  # by rule id
    approved: bool = False
    used_at: float = 0
    used_by: tuple[str, str] = ("", "")  # agent session and call id
    patch: str = ""  # the digest of a patch within the shell command

    def covers(self, findings: Sequence[Finding]) -> bool:
        """The disk may have changed since the user looked, and with it what the call would do."""
        return all(finding.rule in self.reasons for finding in findings)


_REQUESTS = Shelf("approvals", Request, limit=200, lifetime=LIFETIME_SECONDS)  # by fingerprint


class Approvals:
    """Uses the strict store: an approval that cannot be marked as used must not pass."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def request(self, event: Event, findings: Sequence[Finding], identity: bytes) -> str:
        """Returns the code, which stays the same while the call keeps being refused."""
        fresh = Request(
            code="".join(_CODE_ALPHABET[byte % len(_CODE_ALPHABET)] for byte in os.urandom(_CODE_LENGTH)),
            call=excerpt(event.call),
            folder=printable(event.cwd),
            reasons={finding.rule: messages.reason(finding) for finding in findings},
            patch=_patch_digest(event.call.command) if isinstance(event.call, ShellCall) else "",
        )

        def keep_or_renew(old: Request | None) -> Request:
            return old if old and not old.used_at and old.covers(findings) else fresh

        return (self._store.update(_REQUESTS, _fingerprint(event, identity), keep_or_renew) or fresh).code

    def approve(self, code: str) -> Request | None:
        """None if the code is unknown, used or expired."""

        def mark(old: Request | None) -> Request | None:
            return replace(old, approved=True) if old and old.code == code else old

        for key, request in self._store.items(_REQUESTS).items():
            if request.code == code and not request.used_at:
                return self._store.update(_REQUESTS, key, mark)
        return None

    def lets_pass(self, event: Event, findings: Sequence[Finding], identity: bytes, *, use_up: bool) -> bool:
        def use(old: Request | None) -> Request | None:
            if old and old.approved and not old.used_at and old.covers(findings):
                return replace(old, used_at=time.time(), used_by=_caller(event))
            return old

        key = _fingerprint(event, identity)
        if isinstance(event.call, PatchCall) and use_up:
            self._hand_over(event, key, _patch_digest(event.call.patch))
        request = self._store.get(_REQUESTS, key)
        if request is None or not request.approved:
            return False
        request = self._store.update(_REQUESTS, key, use) if use_up else use(request)
        if request is None or not request.covers(findings):
            return False
        return request.used_by == _caller(event) and _is_fresh(request, event)

    def finish(self, event: Event) -> None:
        """The call has run, so the next one like it is another call, however soon it comes."""
        key = _fingerprint(event, b"")
        request = self._store.get(_REQUESTS, key)
        if request and request.used_at:
            self._store.update(_REQUESTS, key, lambda old: None if old and old.used_at else old)

    def _hand_over(self, event: Event, key: str, patch: str) -> None:
        """Codex shows a patch in a shell command to the hook twice: as the command, then under a new id."""
        caller = _caller(event)
        for shell_key, request in self._store.items(_REQUESTS).items():
            if (
                patch
                and (request.patch, request.used_by[0]) == (patch, caller[0])
                and _is_fresh(request, event)
            ):
                self._store.put(_REQUESTS, key, replace(request, patch="", used_by=caller))
                self._store.put(_REQUESTS, shell_key, replace(request, patch=""))


def _is_fresh(request: Request, event: Event) -> bool:
    window = _SECONDS_WITH_CALL_ID if event.call_id else _SECONDS_WITHOUT_CALL_ID
    return 0 <= time.time() - request.used_at < window


def _caller(event: Event) -> tuple[str, str]:
    return printable(event.session), printable(event.call_id)


def _patch_digest(text: str) -> str:
    body = text.partition("*** Begin Patch")[2].rpartition("*** End Patch")[0]
    return hashlib.sha256(body.encode(errors="surrogatepass")).hexdigest() if body else ""


def _fingerprint(event: Event, identity: bytes) -> str:
    # The standard library's encoder, because a call may hold lone surrogates.
    call = json.dumps([event.cwd, msgspec.to_builtins(event.call)], sort_keys=True)
    return hashlib.sha256(call.encode() + (b"" if event.call else identity)).hexdigest()
