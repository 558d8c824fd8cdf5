"""Hosts, as URLs and commands name them."""

import ipaddress
import re
from collections.abc import Iterable

_HOST = re.compile(r"(?:[a-zA-Z][\w+.-]*://)?(?:[^/?#\\]*@)?(\[[^\]]*\]|[^/:?#\\\s]*)")
_LOCAL_NAMES = ("localhost", "host.docker.internal")


def host_of(address: str) -> str:
    match = _HOST.match(address.strip())
    return match[1].lower().rstrip(".") if match else ""


def is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return is_among(host, _LOCAL_NAMES)
    return address.is_loopback or address.is_unspecified


def is_among(host: str, domains: Iterable[str]) -> bool:
    dotted = "." + host
    return any(dotted.endswith("." + domain.lower().removeprefix("*.")) for domain in domains)
