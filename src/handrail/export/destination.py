"""A server that takes entries in batches."""

from collections.abc import Callable, Mapping, Sequence
from urllib.parse import urlsplit

from msgspec import Struct

from handrail.activity.entries import Entry
from handrail.config.servers import is_private_channel


class ExportError(Exception):
    """Why entries cannot be sent. The message is stored and shown, so it quotes no key and no reply."""

    def __init__(self, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class Destination(Struct, frozen=True, kw_only=True):
    url: str
    login: Mapping[str, str]  # headers
    content_type: str
    encode: Callable[[Sequence[Entry]], bytes]
    batch_size: int

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if (self.login or "@" in parts.netloc or parts.query) and not is_private_channel(self.url):
            raise ExportError("its credentials would travel in clear text; use an https:// address")
