"""Which addresses an export may use."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def check_address(url: str) -> None:
    """A ValueError says what it must be. It never quotes the address, which may hold a token."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or " " in url:
        raise ValueError("an address that starts with https:// or http://")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_private_channel(url: str) -> bool:
    return urlsplit(url).scheme == "https" or is_loopback(url)


def shown(url: str) -> str:
    """Without a login, a path or a query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
