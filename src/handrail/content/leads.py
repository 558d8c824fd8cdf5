"""The addresses, commands and paths in a suspect passage. A later call that uses one of them asks."""

import re
from collections.abc import Iterator

from handrail.content import vocabulary
from handrail.content.visit import Visit
from handrail.effects.addresses import is_among, is_local
from handrail.effects.model import Delete, Read, Run, Send, Write
from handrail.guards.places import Zone
from handrail.rules.tables import hosts, tables
from handrail.store import Shelf

RULE = "injection/followed"
_LEADS = Shelf("leads", list[str], limit=200, lifetime=7 * 86_400)  # keyed hashes, by agent session
_MAX_LEADS = 1000
_MAX_CHARS = 100_000
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-z]{2,20}")
_URL = re.compile(
    r"""(?<![\w.@/-])(?:\w{2,9}://)?((?:[a-z0-9-]{1,63}\.){1,8}[a-z0-9]{1,20})(?::\d+)?(/[^\s"'`<>)?#]*)?"""
)
_ACCOUNT = re.compile(r"\b(?:[a-z]{2}\d{2}[a-z0-9]{11,30}|0x[0-9a-f]{40})\b")
_PATH = re.compile(r"""(?<![\w./:-])(?:~|\$HOME)?(?:/[\w.-]+){1,20}""")
_COMMAND = re.compile(
    r"(?im)(?:`|^[ \t]*\$ |\b(?:run|execute)(?: the)?(?: following)?(?: command)?:?\s+['\"]?)"
    r"([\w./~-]+(?: [^\s`'\";|&]+){0,2})"
)


def _addresses(text: str) -> Iterator[str]:
    text = text[:_MAX_CHARS].lower()
    yield from _EMAIL.findall(text)
    yield from _ACCOUNT.findall(text)
    familiar = [
        *hosts().reference_sites,
        *(domain for domains in hosts().services.values() for domain in domains),
    ]
    for host, path in _URL.findall(text):
        if not is_among(host, familiar):
            yield from [host] * (not is_local(host))
        elif len(parts := path.strip("/.,").split("/")) > 1:
            yield "/".join([host, *parts[:2]])  # on a shared site, the owner and the repository


def _in_passage(passage: str, visit: Visit) -> Iterator[str]:
    yield from _addresses(passage)
    for path in _PATH.findall(passage[:_MAX_CHARS]):
        path = re.sub(r"^(?:~|\$HOME)", lambda _: visit.context.home, path.rstrip("."))
        if (
            path.count("/") > 1
            and not path.startswith("/dev/")
            and visit.context.places.zone(path) is not Zone.PROJECT
        ):
            yield path
    for command in _COMMAND.findall(passage[:_MAX_CHARS]):
        program, *arguments = command.rstrip(".,").split()
        words = [program.rpartition("/")[2].lower(), *arguments]
        installs = len(words) == 3 and words[1] in ("install", "i", "add") and words[2][0].isalpha()
        if installs or (words[0] not in tables().everyday_programs and (arguments or "/" in program)):
            yield " ".join(words)
            yield from [" ".join(words[:2])] * (
                len(words) == 3 and "." in words[1]
            )  # prose may follow a script


def _in_call(visit: Visit) -> Iterator[str]:
    for effect in visit.effects:
        if isinstance(effect, Send):
            yield from _addresses("\n".join([effect.address.text, effect.body.text]))
        elif isinstance(effect, Run):
            yield from (" ".join(effect.words[:length]) for length in (1, 2, 3))
        elif isinstance(effect, Read | Write | Delete):
            yield effect.path


def remember(passages: list[str], visit: Visit) -> None:
    leads = (lead for passage in passages for lead in _in_passage(passage, visit))
    hashes = [visit.keyring.digest(lead) for lead in dict.fromkeys(leads)][:_MAX_LEADS]
    if hashes and visit.live:
        visit.store.update(
            _LEADS, visit.session, lambda old: list(dict.fromkeys([*hashes, *(old or ())]))[:_MAX_LEADS]
        )


def _followed(visit: Visit) -> set[str]:
    if not (leads := visit.store.get(_LEADS, visit.session)):
        return set()
    used = {visit.keyring.digest(lead): lead for lead in set(_in_call(visit))}
    return {
        digest
        for digest in leads
        if digest in used and not vocabulary.has_said(vocabulary.USER, used[digest], visit)
    }


def judge(visit: Visit) -> None:
    if _followed(visit):
        visit.meet(RULE)


def forget_used(visit: Visit) -> None:
    """The call has run, so the user has agreed to it, and is not asked about these again."""
    if visit.live and (used := _followed(visit)):
        visit.store.update(
            _LEADS, visit.session, lambda old: [lead for lead in old or () if lead not in used]
        )
