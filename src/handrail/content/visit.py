"""One event as the content guards see it, and what they make of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from handrail import effects as analyser
from handrail.config.decisions import decision_for
from handrail.content.placeholders import Keyring
from handrail.effects.model import Effect
from handrail.guards.context import Context
from handrail.limits import UncheckedError
from handrail.policy.records import is_news, session_of, was_told
from handrail.rules.catalog import catalog
from handrail.scan.hits import Hit, Sensitive
from handrail.store import ForgivingStore
from handrail.verdicts import Decision, Finding


class Treatment(Struct):
    findings: list[Finding] = field(default_factory=list)
    model_notes: list[str] = field(default_factory=list)
    user_notes: list[str] = field(default_factory=list)
    noted_rules: list[str] = field(default_factory=list)
    asks_about_project: bool = False
    arguments: Any = None  # the tool's whole input, if it is rewritten
    output: dict[str, str] = field(default_factory=dict)  # each text that changes, and what it becomes
    secrets: list[tuple[str, str]] = field(default_factory=list)  # found in the text: (kind, value)
    injections: list[tuple[Hit, str]] = field(default_factory=list)  # likewise, each with its passage


class Visit:
    """A visit that is not live changes nothing in the store."""

    def __init__(
        self, context: Context, project: str, store: ForgivingStore, keyring: Keyring, live: bool
    ) -> None:
        self.context = context
        self.event = context.event
        self.settings = context.settings
        self.deadline = context.deadline
        self.project = project
        self.session = session_of(context.event)
        self.store = store
        self.keyring = keyring
        self.live = live
        self.result = Treatment()

    @cached_property
    def effects(self) -> Sequence[Effect]:
        """Before a tool, the engine sets these. After one, they are seldom needed."""
        try:
            return analyser.analyse(self.event, self.deadline, {})
        except UncheckedError:
            return []  # the user has let the call run all the same

    def is_on(self, rule: str) -> bool:
        return decision_for(catalog()[rule], self.settings) is not Decision.SILENT

    def is_news(self, topic: str) -> bool:
        return not self.live or is_news(self.store, f"{self.session} {topic}")

    def has_heard(self, topic: str) -> bool:
        return was_told(self.store, f"{self.session} {topic}")

    def note_secrets(self, text: str, spans: Iterable[Sensitive]) -> None:
        self.result.secrets += ((span.kind, text[span.start : span.end]) for span in spans)

    def meet(self, rule: str, detail: str = "") -> None:
        self.result.findings.append(Finding(rule, detail))

    def tell_model(self, rule: str, note: str) -> None:
        self.result.noted_rules.append(rule)
        self.result.model_notes.append(f"Handrail [{rule}]: {note}")

    def tell_user(self, rule: str, note: str) -> None:
        self.result.noted_rules.append(rule)
        self.result.user_notes.append(f"Handrail [{rule}]: {note}")


def tally(kinds: Iterable[str]) -> str:
    return ", ".join(f"{number} {kind}" for kind, number in Counter(kinds).most_common(8))
