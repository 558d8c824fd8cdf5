"""Tells from a script's words alone that it can have no effect, which saves parsing it."""

import re
from collections import defaultdict
from functools import cache

from handrail.effects.scripts.libraries import may_destroy
from handrail.effects.scripts.recipes import EFFECTS
from handrail.effects.scripts.tables import language_named

_WORD = re.compile(r"[A-Za-z_]\w*")
_STEP = re.compile(r"\b(\w+)\(")


def may_have_effects(name: str, text: str) -> bool:
    language = language_named(name)
    if re.search(language.signs, text):
        return True
    words = set(_WORD.findall(text.lower() if language.ignores_case else text))
    if name != "awk" and may_destroy(words):
        return True
    triggers = _triggers(name)
    return any(
        "" in triggers[word] or not words.isdisjoint(triggers[word]) for word in words & triggers.keys()
    )


@cache
def _triggers(name: str) -> dict[str, set[str]]:
    """The last word of each entry with an effect, and the modules of which one must be named too."""
    language = language_named(name)
    spellings = defaultdict(set)
    for alias, target in language.aliases.items():
        spellings[target.partition(".")[0]].update(_WORD.findall(alias))
    triggers: dict[str, set[str]] = defaultdict(set)
    for entry, formula in (*language.calls.items(), *language.values.items()):
        if EFFECTS.isdisjoint(_STEP.findall(formula)) or not (words := _WORD.findall(entry)):
            continue
        if "..." in entry or entry.endswith(".<any>"):  # a library, whose name is spelled in many ways
            triggers[words[0].rpartition("_")[2]].add("")
            triggers[words[0]].add("")
            continue
        needs_module = "." in entry and entry[0] not in ".<"
        triggers[words[-1]] |= {words[0], *spellings[words[0]]} if needs_module else {""}
    for alias, target in language.aliases.items():
        if (words := _WORD.findall(target)) and words[-1] in triggers:
            triggers[_WORD.findall(alias)[-1]].add("")
    return dict(triggers)
