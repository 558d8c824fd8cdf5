"""What asks while a session is tainted: the calls with which a planted instruction could do harm."""

import re
from collections.abc import Sequence

from handrail.content.inputs import is_watched
from handrail.content.visit import Visit
from handrail.effects.addresses import is_among, is_local
from handrail.effects.model import Channel, Delete, Effect, Read, Send, Write
from handrail.events import OtherCall
from handrail.guards.exposure import credential_in, secrets_in
from handrail.nested import texts_in
from handrail.policy.taints import add_taint, project_taint, session_taint
from handrail.rules.secrets import name_words
from handrail.rules.tables import tool_words

_WRITING_QUERY = re.compile(
    r"(?i)\b(?:insert|update|delete|merge|alter|drop|create|grant|truncate|mutation)\b"
)
# A plain page is only read. A query, or a long run of characters, can carry data.
_CARRIES_DATA = re.compile(r"\?.|[^\W_]{32}|[\0\1]|%")


def mark(rules: Sequence[str], passages: Sequence[str], visit: Visit) -> None:
    if visit.live:
        add_taint(visit.store, visit.session, visit.project, rules, passages)


def inherit(visit: Visit) -> None:
    """A forked session has a new id, and the host does not say whose history it took."""
    if taint := project_taint(visit.store, visit.project):
        mark(taint.rules, taint.passages, visit)


def judge(visit: Visit) -> None:
    if visit.settings.injection.lockdown and project_taint(visit.store, visit.project):
        visit.meet("injection/lockdown")
    elif session_taint(visit.store, visit.session):
        call = visit.event.call
        if isinstance(call, OtherCall) and call.server and _changes_things(call):
            visit.meet("injection/tainted", "it changes something through an MCP server")
        elif risk := next(filter(None, (_risk(effect, visit) for effect in visit.effects)), None):
            visit.meet("injection/tainted", risk)


def _changes_things(call: OtherCall) -> bool:
    words, known = name_words(call.tool), tool_words()
    reads_at = next((i for i, word in enumerate(words) if word in known.reading), None)
    if reads_at is None or known.changing.intersection(words if "and" in words else words[:reads_at]):
        return True
    return "query" in words and any(_WRITING_QUERY.search(text) for text in texts_in(call.arguments))


def _risk(effect: Effect, visit: Visit) -> str:
    context = visit.context
    if isinstance(effect, Send):
        if any(secrets_in(effect.login.sources | effect.body.sources, context)) and not is_local(effect.host):
            return "it uses a credential"
        is_safe = is_local(effect.host) or is_among(effect.host, visit.settings.network.trusted_hosts)
        is_search = effect.channel is Channel.TOOL or effect.host == "web-search"
        has_data = effect.body.text.strip() or effect.login.text or _CARRIES_DATA.search(effect.address.text)
        return "it sends data out" if has_data and not is_safe and not is_search else ""
    if isinstance(effect, Read) and (kind := credential_in(effect.path, context)) and not kind.private:
        return "it reads a credential file"
    if isinstance(effect, Write | Delete) and is_watched(effect.path, visit):
        return "it changes an instruction file"
    return ""
