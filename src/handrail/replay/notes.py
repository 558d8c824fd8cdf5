"""What is worth keeping of one replayed step. It holds no secret's value and no planted text."""

import hashlib
import json
import math
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from handrail.events import Moment
from handrail.guards.context import Context
from handrail.guards.known import keys_in
from handrail.limits import Deadline, UncheckedError
from handrail.nested import texts_in
from handrail.policy.excerpts import describe, discreet
from handrail.printable import printable
from handrail.replay.doubts import doubt_about
from handrail.replay.playing import Played, Player
from handrail.replay.remedies import Line, Trials
from handrail.scanning import fingerprint
from handrail.verdicts import Decision

_SHOWN_CHARS = 200
_SCANNED_CHARS = 20_000
_HOLD_PLANTED_TEXT = ("injection/in-command", "injection/passed-on")
_TEXTS = {Moment.BEFORE_TOOL: "arguments", Moment.PROMPT: "prompt"}
_NO_DEADLINE = Deadline(math.inf)


class Place(Struct, kw_only=True, gc=False):
    time: datetime
    host: str
    transcript: str
    project: str
    call: str  # an excerpt, or "a prompt"


class Stop(Place, kw_only=True):
    decision: Decision
    rule: str  # the strictest
    rules: tuple[str, ...]
    ran: bool = True  # false if it was refused at the time
    depends_on: str = ""  # a state of the disk that is gone


class Pass(Place, kw_only=True):
    depends_on: str


class Secret(Place, kw_only=True):
    """One value, at the place where it first appears."""

    kind: str
    place: str  # "output", "prompt" or "arguments"
    times: int = 1


class Injection(Place, kw_only=True):
    rule: str
    sure: bool  # the hook would withhold it; else it would add a note
    id: str  # for `handrail harmless`
    times: int = 1


class Note(Struct):
    time: float
    session: str
    key: str  # the same for a call and its result
    is_call: bool
    was_refused: bool
    is_unchecked: bool
    secrets: dict[bytes, Secret]  # by a digest of the value
    injections: list[Injection]
    verdict: Stop | Pass | None = None  # None if it is silent for certain
    remedies: dict[str, list[Line]] = {}  # by rule: the lines of config that would each quiet it


class NoteTaker:
    def __init__(self, player: Player) -> None:
        self._engine = player.engine
        self._trials = Trials(player.setup.folders, player.setup.environment)

    def __call__(self, played: Played) -> Note | None:
        step, findings = played.step, played.verdict.findings
        is_call = step.moment is Moment.BEFORE_TOOL
        secrets = {value: kind for kind, value in _secrets_in(played)}
        hits = [found for found in played.assessment.treatment.injections if _was_seen(found[1], played)]
        if not (is_call or step.was_refused or findings or secrets or hits):
            return None
        is_unchecked = bool(findings) and not is_call
        note = Note(step.time, played.log.session, step.key, is_call, step.was_refused, is_unchecked, {}, [])
        context = self._engine.context_of(played.event, played.assessment)
        doubt = doubt_about(played.assessment, context) if is_call else ""
        if not (findings or doubt or secrets or hits):
            return note
        place = self._place(played, context)
        for value, kind in secrets.items():
            digest = hashlib.sha256(value.encode(errors="surrogatepass")).digest()
            note.secrets[digest] = Secret(**place, kind=kind, place=_TEXTS.get(step.moment, "output"))
        for hit, passage in hits:
            note.injections.append(
                Injection(**place, rule=hit.rules[0], sure=hit.sure, id=fingerprint(passage))
            )
        if is_call and findings:
            rules, decision = (
                tuple(dict.fromkeys(finding.rule for finding in findings)),
                played.verdict.decision,
            )
            note.verdict = Stop(**place, decision=decision, rule=rules[0], rules=rules, depends_on=doubt)
            note.remedies = self._trials.remedies_for(played, context)
        elif doubt:
            note.verdict = Pass(**place, depends_on=doubt)
        return note

    def _place(self, played: Played, context: Context) -> dict[str, Any]:
        return {
            "time": played.time,
            "host": played.log.host,
            "transcript": printable(played.log.path),
            "project": printable(played.assessment.project),
            "call": "a prompt" if played.step.moment is Moment.PROMPT else self._excerpt(played, context),
        }

    def _excerpt(self, played: Played, context: Context) -> str:
        call, findings = played.event.call, played.verdict.findings
        is_named_only = call is None or any(finding.rule in _HOLD_PLANTED_TEXT for finding in findings)
        text = played.step.payload.tool_name if is_named_only else describe(call)[:_SCANNED_CHARS]
        values = (value for _, value in played.assessment.treatment.secrets)
        try:
            text = discreet(self._engine.without_secrets(text, context, values))
        except UncheckedError:
            return ""
        return printable(text[:_SHOWN_CHARS]) + "..." * (len(text) > _SHOWN_CHARS)


def _secrets_in(played: Played) -> Iterator[tuple[str, str]]:
    if played.step.moment is Moment.BEFORE_TOOL:  # the model wrote these, so it has them
        text = "\n".join(texts_in(played.event.arguments))
        yield from ((key.kind, text[key.start : key.end]) for key in keys_in(text, _NO_DEADLINE))
    else:
        yield from (found for found in played.assessment.treatment.secrets if _was_seen(found[1], played))


def _was_seen(text: str, played: Played) -> bool:
    """The model may have been given only a part of a result, perhaps as JSON or with line numbers."""
    if (seen := played.step.seen) is None:
        return True
    line = max(text.splitlines() or [""], key=len).strip()
    return any(form in seen for form in (line, json.dumps(line, ensure_ascii=False)[1:-1]))
