"""Code that runs without Handrail having read it."""

from collections.abc import Iterator

from handrail.effects.addresses import is_among
from handrail.effects.model import OpenPrompt, RunUnseen
from handrail.effects.values import Origin
from handrail.guards.context import Context, Met


def judge(effect: RunUnseen | OpenPrompt, context: Context) -> Iterator[Met]:
    if isinstance(effect, OpenPrompt):
        if not context.event.typed_input_is_checked and not effect.saved:
            yield Met("code/interactive")
        return
    servers = [source.name for source in effect.sources if source.origin is Origin.DOWNLOAD]
    if not all(is_among(server, context.settings.network.trusted_hosts) for server in servers):
        yield Met("code/run-download")
    elif not servers and not effect.saved:
        yield Met("code/unresolved")
