"""Guards on the text that passes between the model and its tools, as opposed to what a call does."""

from collections.abc import Sequence

from handrail.audit import Auditor
from handrail.content import inputs, leads, masking, outputs, taint, vocabulary
from handrail.content.placeholders import Keyring
from handrail.content.receipts import Receipts
from handrail.content.restoring import restore
from handrail.content.tokenizing import Tokenizer
from handrail.content.visit import Visit, tally
from handrail.effects.model import Channel, Effect, Send
from handrail.events import AFTER_TOOL, Event, Moment, OtherCall
from handrail.folders import Folders
from handrail.guards.context import Context
from handrail.guards.known import keys_in
from handrail.scan.hits import Hit, Sensitive
from handrail.scanning import Scanner, channel_of
from handrail.store import ForgivingStore


class ContentGuards:
    def __init__(
        self, folders: Folders, store: ForgivingStore, *, saves: bool = True, skims: bool = False
    ) -> None:
        """Without `saves`, nothing is written but to the store."""
        self._store = store
        self._keyring = Keyring(folders.state, saves=saves)
        self.receipts = Receipts(store, self._keyring)
        self._memory = masking.Memory()
        self._scanner = Scanner(folders, store, saves=saves, skims=skims)
        self._auditor = Auditor(folders, store, self._scanner)

    def warm_up(self) -> None:
        self._scanner.warm_up()

    def visit(self, context: Context, project: str, *, live: bool) -> Visit:
        return Visit(context, project, self._store, self._keyring, live)

    def inspect(self, visit: Visit, effects: Sequence[Effect], *, on_duty: bool) -> None:
        """Fills in the visit's result. Off duty, placeholders issued earlier are still kept off the disk."""
        moment, project, live = visit.event.moment, visit.project, visit.live
        if moment is Moment.BEFORE_TOOL:
            visit.effects = effects
            self._restore(visit)
        if not on_duty:
            return
        if moment in AFTER_TOOL:
            leads.forget_used(visit)
            outputs.treat(visit, self._scanner, self._memory)
        elif moment is Moment.BEFORE_TOOL:
            self._before_tool(visit)
        elif moment is Moment.PROMPT:
            self._on_prompt(visit)
        elif visit.event.is_fork:
            taint.inherit(visit)
        if live and project and moment in (Moment.START, Moment.PROMPT, Moment.BEFORE_TOOL):
            self._audit(visit)
        visit.result.user_notes += self._scanner.take_notices() if live else []

    def secret_spans(self, text: str, visit: Visit) -> list[Sensitive]:
        return masking.secret_spans(text, visit, self._memory)

    def question_was_put(self, event: Event, project: str) -> None:
        self._auditor.acknowledge(event, project)

    def _audit(self, visit: Visit) -> None:
        news = self._auditor.news(visit.event, visit.project, visit.settings, visit.deadline)
        visit.result.findings += news.findings
        visit.result.asks_about_project = bool(news.findings)
        visit.result.user_notes += filter(None, [news.user_note])

    def _restore(self, visit: Visit) -> None:
        def find_hits(text: str, path: str) -> list[Hit]:
            return self._scanner.injections(text, channel_of(path), visit.settings, visit.deadline)

        restore(visit, self._memory, find_hits)

    def _before_tool(self, visit: Visit) -> None:
        call = visit.event.call
        taint.judge(visit)
        leads.judge(visit)
        inputs.judge(visit, self._scanner)
        leaves = any(isinstance(effect, Send) and effect.channel is Channel.TOOL for effect in visit.effects)
        if isinstance(call, OtherCall) and leaves and call.server:
            Tokenizer(call, visit).tokenize()

    def _on_prompt(self, visit: Visit) -> None:
        prompt = visit.event.prompt
        vocabulary.learn(prompt, vocabulary.USER, visit)
        keys = keys_in(prompt, visit.deadline)
        if keys and visit.is_on(masking.RULE):
            visit.note_secrets(prompt, keys)
            masking.report_exposure(
                tally(key.kind for key in keys), "this prompt, which is never changed", visit
            )
