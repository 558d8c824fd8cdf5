"""Text as far as it can be known before a call runs, and where it came from."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from handrail.limits import MAX_COMMAND_CHARS
from handrail.verdicts import Span

# Marks within a text. They survive joining and re-parsing, so `rm -rf /tmp/$(...)` keeps its known start.
UNKNOWN = "\0"
UNSET = "\1"  # a variable that nothing defines: it may hold anything, or nothing


class Origin(StrEnum):
    FILE = "file"  # name: its path. Guards decide whether it is a credential.
    VARIABLE = "variable"  # name: that of a variable which looks secret
    ENVIRONMENT = "environment"  # all variables at once; name: "remote" for another machine's
    SECRET_STORE = "secret store"  # name: the service that the printed token is for, if known
    HISTORY = "history"  # what git holds; name: the file, or nothing for the uncommitted changes
    DOWNLOAD = "download"  # name: the host
    SHELL_SESSION = "shell session"  # what a shell prints while it obeys input that we cannot see


class Source(Struct, frozen=True):
    origin: Origin
    name: str = ""
    span: Span | None = None
    keywords: tuple[str, ...] = ()  # if any, only the lines or entries that hold one of them
    legible: bool = True  # false once it has passed through something that may not repeat its input


class Value(Struct, frozen=True):
    text: str
    sources: frozenset[Source] = frozenset()
    file: str = ""  # set while the value is exactly this file's content, which is read only on demand

    @property
    def known(self) -> bool:
        return is_known(self.text)

    def with_text(self, text: str) -> "Value":
        return Value(text, self.sources)

    def opaque(self) -> "Value":
        """The same data in a form that we cannot predict: encoded, compressed, cut or sorted."""
        return Value(UNKNOWN, self.sources)

    def derived(self) -> "Value":
        """What an unknown program makes of the data. Sending it counts as a leak; printing it does not."""
        return Value(UNKNOWN, frozenset(replace(source, legible=False) for source in self.sources))

    def narrowed(self, *keywords: str) -> "Value":
        """Only the lines, or the entries of a parsed file, that hold one of the keywords."""
        sources = (replace(source, keywords=source.keywords or keywords) for source in self.sources)
        return Value(UNKNOWN, frozenset(sources))


EMPTY = Value("")
ANYTHING = Value(UNKNOWN)


def is_known(text: str) -> bool:
    return UNKNOWN not in text and UNSET not in text


def readable(text: str) -> str:
    return text.replace(UNKNOWN, "…").replace(UNSET, "…")


def join(values: Iterable[Value], separator: str = "") -> Value:
    parts = [value for value in values if separator or value.text or value.sources]
    if len(parts) == 1:
        return parts[0]
    texts = [part.text for part in parts]
    sources = EMPTY.sources.union(*[part.sources for part in parts])
    if sum(map(len, texts)) + len(separator) * (len(texts) - 1) > MAX_COMMAND_CHARS:
        return Value(UNKNOWN, sources)  # `a=$a$a` in a loop must not fill the memory
    return Value(separator.join(texts), sources)
