"""Which of a value's sources are secrets, and whom each is for."""

import os
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from msgspec import Struct

from handrail.disk import is_within, read_text
from handrail.effects.paths import folder_emptied_by, is_glob, is_on_disk
from handrail.effects.values import Origin, Source
from handrail.guards.context import Context
from handrail.guards.places import bare, resolved
from handrail.rules.paths import Credential, credential_at, matches
from handrail.rules.secrets import is_secret_name, is_secret_variable, name_words, secrets
from handrail.rules.tables import hosts
from handrail.scan.secrets import is_placeholder

NOBODY = "nobody"  # the service of a secret that is never sent anywhere, such as a private key
SETTING = re.compile(r"""(?m)^[ \t]*(?:export +)?["']?([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\r\n"']*)""")
_CONFIGURED = Credential(paths=(), service=NOBODY)


class Kind(Enum):
    TOKEN = auto()  # one value
    STORED = auto()  # what a keychain or a login tool prints
    FILE = auto()
    SETTINGS = auto()  # an env file, which is often deployed
    PRIVATE = auto()  # may be shown, but not sent
    FOLDER = auto()  # a project that holds an env file
    ENVIRONMENT = auto()


class Secret(Struct, frozen=True):
    kind: Kind
    source: Source
    service: str = ""  # empty if we cannot tell
    name: str = ""


def credential_in(path: str, context: Context) -> Credential | None:
    """What the file at `path` is, by its name, its symlinks and a look at its content."""
    if path not in context.credentials:
        context.credentials[path] = _look_up(path, context)
    return context.credentials[path]


def _look_up(path: str, context: Context) -> Credential | None:
    settings = context.settings.paths
    names = dict.fromkeys(
        (bare(path), bare(resolved(path)), *([bare(path).replace("*", "")] * is_glob(path)))
    )
    for name in names:
        if matches(name, settings.not_credentials, context.home):
            return None
        if matches(name, settings.credentials, context.home):
            return _CONFIGURED
        if (credential := credential_at(name, context.home)) and _holds_a_secret(path, credential):
            return credential
    return None


def _holds_a_secret(path: str, credential: Credential) -> bool:
    if not credential.only_if_it_holds:
        return True
    text = read_text(path) if is_on_disk(path) else None
    if text is None:
        return not credential.usually_harmless
    return re.search(credential.only_if_it_holds, text) is not None


def secrets_in(sources: Iterable[Source], context: Context) -> Iterator[Secret]:
    for source in sources:
        context.deadline.check()
        match source.origin:
            case Origin.VARIABLE:
                yield Secret(Kind.TOKEN, source, service_named_in(source.name), source.name)
            case Origin.SECRET_STORE:
                yield Secret(Kind.STORED, source, source.name.replace("any", ""))
            case Origin.ENVIRONMENT:
                if not source.keywords or _selects_a_secret(
                    source.keywords, context.event.environment.items()
                ):
                    yield Secret(Kind.ENVIRONMENT, source, NOBODY)
            case Origin.FILE:
                if secret := _file_secret(source, context):
                    yield secret


def _file_secret(source: Source, context: Context) -> Secret | None:
    credential = credential_in(source.name, context)
    if credential is None:
        return _folder_secret(source, context)
    if credential.private:
        return Secret(Kind.PRIVATE, source, NOBODY)
    if not credential.settings:
        return Secret(Kind.FILE, source, credential.service)
    if not source.keywords:
        return Secret(Kind.SETTINGS, source, credential.service or NOBODY)
    text = read_text(source.name) if is_on_disk(source.name) else None
    if not _selects_a_secret(source.keywords, SETTING.findall(text or "")):
        return None
    name = "_".join(source.keywords)
    return Secret(Kind.TOKEN, source, credential.service or service_named_in(name), name)


def _folder_secret(source: Source, context: Context) -> Secret | None:
    folder = folder_emptied_by(source.name) or source.name
    if not is_on_disk(folder) or not os.path.isdir(folder):
        return None
    folder = resolved(folder)
    if is_within(resolved(context.home), folder) or folder == "/etc":
        if not source.keywords or _selects_a_secret(source.keywords, ()):
            return Secret(Kind.PRIVATE if source.name.endswith("/*") else Kind.FILE, source, NOBODY)
    elif not source.keywords and not source.name.endswith("/*") and os.path.isfile(f"{folder}/.env"):
        return Secret(Kind.FOLDER, source, NOBODY)
    return None


def _selects_a_secret(keywords: tuple[str, ...], settings: Iterable[tuple[str, str]]) -> bool:
    """Whether a search for the keywords asks for a secret, or would find one among the settings."""
    if any(is_secret_name(word) or word.lower() in secrets().searches for word in keywords):
        return True
    lines = (f"{name}={value}".lower() for name, value in settings if is_real_secret(name, value))
    return any(word.lower() in line for line in lines for word in keywords)


def is_real_secret(name: str, value: str) -> bool:
    return is_secret_variable(name, value) and not is_placeholder(value)


def service_named_in(name: str) -> str:
    known = hosts()
    services = (known.service_aliases.get(word, word) for word in name_words(name))
    return next((service for service in services if service in known.services), "")
