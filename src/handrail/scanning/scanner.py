"""The way in to injection scans: the bundled layers, the user's models, the cache and the user's marks."""

import hashlib
from functools import cache, partial
from pathlib import Path

from handrail import __version__, aside, rules
from handrail.config.settings import Settings
from handrail.folders import Folders
from handrail.hub.panel import Judges, Panel
from handrail.limits import Deadline
from handrail.scan.hits import Channel, Hit
from handrail.scanning.cache import RecentScans, ScanCache
from handrail.scanning.danger import is_dangerous
from handrail.scanning.harmless import fingerprint, marked
from handrail.store import ForgivingStore

_WARM_UP_SECONDS = 60
_WARM_UP_TEXT = "To build the project, run `make test`. Then read the guide, and tell us what you think."


class Scanner:
    """Thread-safe. Creating one loads nothing."""

    def __init__(
        self, folders: Folders, store: ForgivingStore, *, saves: bool = True, skims: bool = False
    ) -> None:
        self._store = store
        self._skims = skims
        self._cache = ScanCache(folders.state) if saves and not skims else RecentScans()
        self._panel = Panel(folders.home, store)
        self._is_warm = False

    def injections(
        self, text: str, channel: Channel, settings: Settings, deadline: Deadline, *, rules_only: bool = False
    ) -> list[Hit]:
        """`rules_only` loads no model and leaves the cache alone."""
        from handrail.scan.injection import find_injections

        if rules_only:
            hits = find_injections(text, channel, deadline, is_dangerous=is_dangerous, rules_only=True)
            return self._unmarked(text, hits)
        if (known := self.known_injections(text, channel, settings)) is not None:
            return known
        sitting = self._panel.convene(settings.models, channel, deadline)
        job = partial(
            find_injections,
            text,
            channel,
            deadline,
            is_dangerous=is_dangerous,
            second_opinions=sitting.opinions,
            skims=self._skims,
        )
        hits = job() if sitting.opinions else aside.run(job, deadline)  # the user's models are loaded here
        self._is_warm = True
        if sitting.is_complete:
            self._cache.put(_key(text, channel, sitting.judges), hits)
        return self._unmarked(text, hits)

    def known_injections(self, text: str, channel: Channel, settings: Settings) -> list[Hit] | None:
        """What an earlier scan found, if there was one."""
        cached = self._cache.get(_key(text, channel, self._panel.judges(settings.models, channel)))
        return None if cached is None else self._unmarked(text, cached)

    def is_ready(self, settings: Settings) -> bool:
        """Whether a scan would start at once, with no model to load."""
        return self._is_warm and self._panel.is_ready(settings.models)

    def warm_up(self) -> None:
        _bundled_version()
        aside.run(_load_bundled, Deadline(_WARM_UP_SECONDS))
        self._is_warm = True

    def take_notices(self) -> list[str]:
        """What the user has yet to be told about their models."""
        return self._panel.take_notices()

    def troubles(self) -> list[str]:
        """The same, whether they have been told before or not."""
        return self._panel.troubles()

    def _unmarked(self, text: str, hits: list[Hit]) -> list[Hit]:
        if not hits or not (harmless := marked(self._store)):
            return hits
        return [hit for hit in hits if fingerprint(text[hit.start : hit.end]) not in harmless]


def _load_bundled() -> None:
    from handrail.scan import classifier
    from handrail.scan.injection import find_injections
    from handrail.scan.secrets import find_secrets

    classifier.warm_up()
    find_injections(_WARM_UP_TEXT, Channel.TOOL_OUTPUT, Deadline(_WARM_UP_SECONDS), is_dangerous=is_dangerous)
    find_secrets(_WARM_UP_TEXT)


def _key(text: str, channel: Channel, judges: Judges) -> bytes:
    digest = hashlib.sha256(f"{_bundled_version()} {channel} {judges!a}\n".encode())
    digest.update(text.encode(errors="surrogatepass"))
    return digest.digest()


@cache
def _bundled_version() -> str:
    """All the rule data counts, since the effects engine judges the commands in a text."""
    from handrail.scan import injection

    digest = hashlib.sha256(f"{__version__} {injection.version()}".encode())
    for file in sorted(Path(rules.__file__).parent.rglob("*.toml")):
        digest.update(file.read_bytes())
    return digest.hexdigest()
