"""Data that leaves the machine."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from handrail.disk import read_text
from handrail.effects.addresses import is_among, is_local
from handrail.effects.model import Channel, Send
from handrail.effects.paths import is_on_disk
from handrail.effects.values import Origin, Source, Value, is_known
from handrail.events import OtherCall
from handrail.guards.context import Context, Met
from handrail.guards.exposure import NOBODY, Kind, Secret, secrets_in, service_named_in
from handrail.guards.known import SHORTEST_SCANNED_TEXT, keys_in, known_secrets, occurrences
from handrail.rules.secrets import name_words, secrets
from handrail.rules.tables import hosts

_USER_INFO = re.compile(r"\w+://[^/?#]*@")
_SENT = "network/send-secret"
_MAYBE_SENT = "network/send-private"


def judge(effect: Send, context: Context) -> Iterator[Met]:
    host, settings = effect.host, context.settings.network
    if effect.channel is Channel.SOCKET and any(
        s.origin is Origin.SHELL_SESSION for s in effect.body.sources
    ):
        yield Met("network/reverse-shell")
    if is_local(host) or is_among(host, settings.trusted_hosts):
        return
    listed = "" if is_among(host, settings.unblocked_hosts) else host  # as the built-in lists see it
    is_catcher = is_among(listed, hosts().request_catchers) or is_among(host, settings.blocked_hosts)
    is_public = is_catcher or is_among(listed, hosts().drop_sites)
    in_user_info = _USER_INFO.match(effect.address.text) and is_known(effect.address.text.rpartition("@")[2])
    for value, as_login in ((effect.login, True), (effect.address, bool(in_user_info)), (effect.body, False)):
        for secret in _secrets_of(value, effect.channel, context):
            if rule := (_SENT if is_public else _rule_for(secret, effect, as_login)):
                yield Met(rule)
    has_files = any(source.origin is Origin.FILE for source in effect.body.sources)
    has_data = bool(effect.body.text.strip() or effect.address.sources)
    if is_catcher:
        yield Met("network/request-catcher")
    elif is_public and has_data and not host.startswith("gist."):
        yield Met("network/upload", "a paste or file-drop site")
    elif has_files and is_among(listed, hosts().tunnels):
        yield Met("network/upload", "a tunnel")
    elif has_files and effect.channel is Channel.SOCKET:
        yield Met("network/upload", "a raw socket")


def _secrets_of(value: Value, channel: Channel, context: Context) -> Iterator[Secret]:
    found = list(secrets_in(value.sources, context))
    yield from found
    files = (source.name for source in value.sources if source.origin is Origin.FILE and source.legible)
    texts = [
        unquote(value.text),
        *(read_text(name) or "" for name in files if is_on_disk(name) and not found),
    ]
    call = context.event.call
    is_tokenized = channel is Channel.TOOL and isinstance(call, OtherCall) and bool(call.server)
    spelled_out = Source(Origin.VARIABLE)
    for text in (text for text in texts if len(text) >= SHORTEST_SCANNED_TEXT):
        for _, known in occurrences(text, known_secrets(context)):
            yield Secret(Kind.TOKEN, spelled_out, known.service, known.name)
        if not (is_tokenized and text is texts[0]):
            yield from (
                Secret(Kind.TOKEN, spelled_out, key.service) for key in keys_in(text, context.deadline)
            )


def _rule_for(secret: Secret, effect: Send, as_login: bool) -> str | None:
    host, is_token = effect.host, secret.kind in (Kind.TOKEN, Kind.STORED)
    if effect.channel is Channel.CLIPBOARD:
        return None if secret.kind in (Kind.PRIVATE, Kind.FOLDER) else "credentials/copy"
    if effect.channel is Channel.LOGIN:  # the user's own server or bucket, most likely
        if secret.kind in (Kind.TOKEN, Kind.FOLDER) or not secret.source.legible:
            return None
        return _MAYBE_SENT if secret.kind in (Kind.SETTINGS, Kind.PRIVATE, Kind.STORED) else _SENT
    if effect.channel is Channel.TOOL:
        return None if as_login and secret.service in ("", service_named_in(host)) else _SENT
    if secret.service != NOBODY and _is_its_service(secret, effect):
        return None
    if as_login and secret.service != NOBODY and _may_be_its_service(secret, host):
        return None
    if is_token and not secret.service and _is_unnamed(host):
        return None
    is_unsure = not secret.source.legible or secret.kind in (Kind.PRIVATE, Kind.FOLDER)
    is_unsure |= is_token and secret.service != NOBODY and (not secret.service or _is_unnamed(host))
    is_unsure |= bool(secret.service) and host.startswith(secret.service + ".")
    return _MAYBE_SENT if is_unsure else _SENT


def _is_its_service(secret: Secret, effect: Send) -> bool:
    if secret.service:
        return is_among(effect.host, hosts().services.get(secret.service, ()))
    # ACME_API_KEY is for acme.com.
    owner = "".join(effect.host.split(".")[-2:-1]).replace("-", "")
    words = [word for word in name_words(secret.name) if word not in secrets().words and len(word) > 3]
    return any(word in owner for word in words)


def _may_be_its_service(secret: Secret, host: str) -> bool:
    return (
        not secret.service
        or _is_unnamed(host)
        or (secret.service in hosts().self_hosted and not host[-1:].isdecimal())
    )


def _is_unnamed(host: str) -> bool:
    """It comes from a variable or a command, as in `$API_URL/users`."""
    return not is_known("".join(host.split(".")[-2:]))
