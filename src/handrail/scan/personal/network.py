"""E-mail addresses and public IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

from handrail.rules.personal import personal_rules
from handrail.scan.hits import Sensitive
from handrail.scan.personal.context import Context

_EMAIL = re.compile(
    r"(?<![\w.%+-])\.{0,3}(?P<all>(?P<user>\w[\w.%+'-]{0,63}+)@"
    r"(?P<domain>(?:[\w-]{1,63}+\.){1,8}(?P<top>[^\W\d_]{2,24})))(?!\w)"
)
_LOGIN_BEFORE = re.compile(r"(?://[^\s/?#,\"']*|\b(?:ssh|scp|sftp|mosh|ssh-copy-id) (?:-\S+ (?:\S+ )?)*)\Z")
_REMOTE_PATH = re.compile(r":(?:[~/]|[\w.-]{1,64}/)")
_IP = re.compile(
    r"(?<![\w.])(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?!\w|\.\w)"
    r"|(?<![\w.])[23][0-9A-Fa-f]{3}(?::[0-9A-Fa-f]{0,4}){1,6}:[0-9A-Fa-f]{1,4}(?!\w|:\w)"
    r"|(?<![\w:])(?:[0-9A-Fa-f]{1,4}:){7}[0-9A-Fa-f]{1,4}(?![\w:])"
)
_NETWORK_SUFFIX = re.compile(r"/(?!32\b|128\b)[0-9]{1,3}\b(?!\.[0-9])")
_PINNED_OR_URL = re.compile(r"(?:[=~<>]=|[A-Za-z][/@-]|://\[?)\Z")


def find_emails(context: Context) -> Iterator[Sensitive]:
    text, mail = context.text, personal_rules().mail
    if "@" not in text:
        return
    for match in context.matches(_EMAIL):
        is_machine = (
            match["user"].lower() in mail.machine_users
            or match["domain"].lower().endswith(mail.machine_domains)
            or match["top"].lower() in mail.not_top_level.split()
            or _LOGIN_BEFORE.search(context.before(match.start()))
            or _REMOTE_PATH.match(text, match.end())
        )
        if not is_machine:
            yield Sensitive(*match.span("all"), "EMAIL", by_format=True)


def find_public_ips(context: Context) -> Iterator[Sensitive]:
    for match in context.matches(_IP):
        if _is_public(match[0]) and not _is_something_else(match, context):
            yield Sensitive(*match.span(), "IP", by_format=True)


def _is_public(value: str) -> bool:
    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast and value not in personal_rules().network.resolvers


def _is_something_else(match: re.Match[str], context: Context) -> bool:
    """A whole network, a URL's host, or a version with four parts."""
    start = match.start()
    if _NETWORK_SUFFIX.match(context.text, match.end()) or _PINNED_OR_URL.search(context.before(start)):
        return True
    if ":" in match[0] or (context.announces("IP", start, 1) and not context.announces("VERSION", start, 4)):
        return False
    parts = [int(part) for part in match[0].split(".")]
    if max(parts[:3]) < 20 and parts[3] < 32:
        return not context.announces("IP", start, 3) or context.announces("VERSION", start)
    return context.announces("VERSION", start, 4 if parts[1] < 10 else 1)
