"""What a tool returned, made fit for the model: secrets masked, planted instructions withheld."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from msgspec.structs import replace

from handrail.content import injections, masking, tokenizing
from handrail.content.placeholders import merged
from handrail.content.receipts import without_sealed
from handrail.content.visit import Visit
from handrail.effects.model import Read, Run
from handrail.events import EditCall, OtherCall, PatchCall, ReadCall, WriteCall
from handrail.nested import texts_in
from handrail.scan.hits import Channel, Sensitive
from handrail.scanning import Scanner, channel_of

_VIEWERS = {"cat", "head", "tail", "sed", "nl", "cd", "echo", "printf", "ls", "pwd"}


def treat(visit: Visit, scanner: Scanner, memory: masking.Memory) -> None:
    event, call = visit.event, visit.event.call
    pieces = list(dict.fromkeys(event.output))
    text = "\n".join(pieces)  # scanned as one, since a list of short strings says little piece by piece
    if not text.strip():
        return
    files, spans = _files_shown(visit), []
    if visit.is_on(masking.RULE):
        spans = masking.secret_spans(text, visit, memory, "".join(files[:1]))
        starts = dict(zip(pieces, accumulate((len(piece) + 1 for piece in pieces), initial=0), strict=False))
        for value, kind in masking.labelled_secrets(event.output_labels, visit):
            spans.append(Sensitive(starts[value], starts[value] + len(value), kind))
    if spans:
        visit.note_secrets(text, merged(spans))
        masking.report(spans, visit)
    if not isinstance(call, WriteCall | EditCall | PatchCall):  # these echo the agent's own words
        instructs = files and all(channel_of(file) is Channel.INSTRUCTION_FILE for file in files)
        channel = Channel.INSTRUCTION_FILE if instructs or event.output_instructs else Channel.TOOL_OUTPUT
        hits = scanner.injections(
            without_sealed(text, visit.keyring), channel, visit.settings, visit.deadline
        )
        spans += injections.respond(text, hits, visit)
    server = call.server if isinstance(call, OtherCall) else ""
    if server:
        tokenizing.note_response(text, server, visit)
    for piece, own_spans in _by_piece(pieces, merged(spans)) if event.output_can_be_replaced else ():
        for span in own_spans:
            value = piece[span.start : span.end]
            memory.note(visit.keyring.id_of(value), value, span.kind)
        covered = visit.keyring.cover(piece, own_spans)
        covered = tokenizing.with_values(covered, visit) if server else covered
        if covered != piece:
            visit.result.output[piece] = covered
    if isinstance(call, OtherCall) and len(pieces) > 1:
        _carry_over(visit.result.output, set(pieces))


def _carry_over(changes: dict[str, str], pieces: set[str]) -> None:
    """MCP gives a result as JSON text and as data. Only the text shows a password next to its key."""
    for before, after in list(changes.items()):
        with suppress(ValueError, RecursionError):
            pairs = list(zip(texts_in(json.loads(before)), texts_in(json.loads(after)), strict=True))
            changes.update((old, new) for old, new in pairs if old != new and old in pieces)


def _files_shown(visit: Visit) -> list[str]:
    """The files that the output consists of, if it holds little else."""
    call = visit.event.call
    if isinstance(call, ReadCall):
        return list(call.paths)
    if any(isinstance(effect, Run) and effect.words[0] not in _VIEWERS for effect in visit.effects):
        return []
    return [effect.path for effect in visit.effects if isinstance(effect, Read)]


def _by_piece(pieces: list[str], spans: list[Sensitive]) -> Iterator[tuple[str, list[Sensitive]]]:
    """Each piece, with the parts of the joined text's spans that lie in it."""
    start, remaining = 0, spans[::-1]
    for piece in pieces:
        end, own = start + len(piece), []
        while remaining and remaining[-1].start < end:
            span = remaining.pop()
            if max(span.start, start) < min(span.end, end):
                own.append(
                    replace(span, start=max(span.start, start) - start, end=min(span.end, end) - start)
                )
            if span.end > end:
                remaining.append(replace(span, start=end + 1))
                break
        yield piece, own
        start = end + 1
