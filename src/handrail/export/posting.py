"""One request to an export's server."""

import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path

import httpx2

from handrail import __version__
from handrail.activity.entries import Entry
from handrail.config.servers import is_loopback
from handrail.config.settings import Export
from handrail.export.destination import Destination, ExportError
from handrail.folders import with_home

TIMEOUT_SECONDS = 10.0
_LONGEST_RETRY_AFTER = 3600.0
_ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "; check the credentials",
    HTTPStatus.FORBIDDEN: "; check the credentials",
    HTTPStatus.NOT_FOUND: "; check the address",
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE: "; try the other export.otlp_encoding",
}


def open_client(destination: Destination, settings: Export, home: Path) -> httpx2.Client:
    try:
        cafile = with_home(settings.ca_file, home)
        return httpx2.Client(
            headers={"User-Agent": f"handrail/{__version__}", "Content-Type": destination.content_type},
            verify=ssl.create_default_context(cafile=cafile) if cafile else True,
            proxy=None if is_loopback(destination.url) else settings.proxy or None,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,  # the credentials are for this server alone
            trust_env=False,
        )
    except OSError:
        raise ExportError("export.ca_file is missing, or holds no certificate") from None


def post(client: httpx2.Client, destination: Destination, entries: Sequence[Entry]) -> None:
    """Raises ExportError unless the server accepts them. The reply's body, of any size, is never read."""
    body = destination.encode(entries)
    try:
        with client.stream("POST", destination.url, content=body, headers=destination.login) as reply:
            if reply.is_success:
                return
    except httpx2.TimeoutException:
        raise ExportError("the server does not answer in time") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        if "certificate" in str(error).lower():
            raise ExportError("the server's certificate is not trusted; see export.ca_file") from None
        raise ExportError(f"the server cannot be reached ({type(error).__name__})") from None
    status = reply.status_code
    advice = "; redirects are not followed" if reply.is_redirect else _ADVICE.get(status, "")
    raise ExportError(
        f"the server answers {status}{advice}", status, _seconds(reply.headers.get("Retry-After", ""))
    )


def _seconds(retry_after: str) -> float:
    """It is a number of seconds, or a date."""
    with suppress(ValueError, OverflowError):
        seconds = (
            int(retry_after)
            if retry_after.isdecimal()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
        return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
    return 0
