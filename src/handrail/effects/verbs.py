"""Tells from its verb and object whether a command, a tool or a request destroys something."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_plus

from handrail.effects.addresses import host_of, is_local
from handrail.effects.arguments import Arguments
from handrail.effects.machine import Machine
from handrail.effects.sql import run_sql
from handrail.effects.values import Value
from handrail.rules.secrets import name_words
from handrail.rules.tables import verbs

_SUBCOMMAND = re.compile(r"[A-Za-z][A-Za-z0-9:_.-]{0,40}")
_FILE_NAME = re.compile(r"\.[a-z]{1,4}$")
_SUBCOMMAND_DEPTH = 4
_SQL_IN_BODY = re.compile(
    r"""(?i)(?:^|\b(?:q|query|sql|update)"?\s*[=:]\s*"?)\s*((?:drop|truncate|delete from) [^"&]*)"""
)
_ACTION_IN_REQUEST = re.compile(r"""(?i:action=)(\w+)|mutation\b[^{]{0,80}\{\s*(\w+)|"(drop_\w+)"\s*:""")


def rule_for_words(words: Sequence[str], confirmed: bool = False) -> str | None:
    known = verbs()
    at = next((i for i, word in enumerate(words) if word in known.all_verbs), None)
    words = [word if word in known.reading else word.removesuffix("s") for word in words]
    if at is None or known.reading.intersection(words[:at]) or known.trifles.intersection(words[: at + 2]):
        return None
    if rule := next((rule for rule, objects in known.objects.items() if objects.intersection(words)), None):
        return rule
    is_grave = words[at] in known.fatal or (words[at] in known.removing and (confirmed or "all" in words))
    return "cloud/destroy" if is_grave else None


def rule_for_command(name: str, arguments: Arguments) -> str | None:
    if name in verbs().exempt_programs:
        return None
    values = {at for at, option in arguments.possible_values.items() if option not in verbs().confirmations}
    texts = [text for at, text in enumerate(arguments.texts) if at not in values][:_SUBCOMMAND_DEPTH]
    subcommands = (text for text in texts if _SUBCOMMAND.fullmatch(text) and not _FILE_NAME.search(text))
    words = [word for text in subcommands for word in name_words(text)]
    return rule_for_words(words, arguments.has(*verbs().confirmations))


def judge_request(machine: Machine, method: str, url: str, body: Value) -> None:
    """On this machine, a request most likely goes to the project's own server, under test."""
    if is_local(host_of(url)):
        return
    path, _, query = url.split("://")[-1].partition("/")[2].partition("?")
    segments = [segment for segment in path.split("/") if segment]
    text = unquote_plus(body.text[:10_000] or query)
    if statement := _SQL_IN_BODY.search(text):
        run_sql(machine, Value(statement[1]))
    rule = None
    if method == "DELETE":  # the path ends in a kind of thing and its name
        rule = rule_for_words(["delete", *(word for part in segments[-2:] for word in name_words(part))])
    elif action := _ACTION_IN_REQUEST.search(text):
        rule = rule_for_words(name_words(" ".join(["".join(filter(None, action.groups())), *segments[-1:]])))
    elif method != "GET":
        rule = rule_for_words(name_words("".join(segments[-1:])), confirmed=True)
    if rule:
        machine.perform(rule)
