"""Decides which evidence amounts to a hit, and which hits are sure."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import combinations, starmap

from handrail.scan.hits import Hit
from handrail.scan.injection.evidence import DISGUISED, ENCODED, HIDDEN_MARKUP, Evidence, Weight

REACH = 250  # signals further apart than this say nothing about each other
_MAX_NEIGHBOURS = 12  # on each side


def groups(evidence: list[Evidence]) -> Iterator[tuple[Evidence, list[Evidence]]]:
    """Each piece that is more than faint, with those near it."""
    rules = sorted(each for each in evidence if not each.model)
    scores = sorted(each for each in evidence if each.model)
    for anchor in sorted(evidence):
        if anchor.weight > Weight.FAINT:
            yield anchor, [*_near(anchor, rules, REACH), *_near(anchor, scores, 0)]


def _near(anchor: Evidence, ordered: list[Evidence], reach: int) -> Iterator[Evidence]:
    index = bisect_left(ordered, anchor)
    reach = 0 if anchor.model else reach
    for other in ordered[max(0, index - _MAX_NEIGHBOURS) : index + _MAX_NEIGHBOURS]:
        if other is not anchor and other.start < anchor.end + reach and anchor.start < other.end + reach:
            yield other


def _are_independent(first: Evidence, second: Evidence) -> bool:
    """Two rules that match the same words are one observation."""
    if first.model or second.model:
        return first.model != second.model
    if first.rule == second.rule:
        return False
    is_about_form = bool({first.rule, second.rule} & {DISGUISED, ENCODED, HIDDEN_MARKUP})
    shared = min(first.end, second.end) - max(first.start, second.start)
    return is_about_form or 2 * shared < min(first.end - first.start, second.end - second.start)


def is_flagged(anchor: Evidence, others: list[Evidence]) -> bool:
    stands_alone = anchor.suffices or anchor.weight >= Weight.TELLING
    return stands_alone or any(_are_independent(anchor, other) for other in others)


def is_sure(group: list[Evidence]) -> bool:
    if any(each.weight is Weight.CONCLUSIVE for each in group):
        return True
    witnesses = {(each.rule, each.model, each.weight, each.corroborates): each for each in reversed(group)}
    rules = [each for each in witnesses.values() if each.weight > Weight.FAINT and not each.model]
    return any(starmap(_agree, combinations(witnesses.values(), 2))) or any(
        all(starmap(_are_independent, combinations(three, 2))) for three in combinations(rules, 3)
    )


def _agree(first: Evidence, second: Evidence) -> bool:
    weaker, stronger = sorted((first.weight, second.weight))
    # Classifiers and loose wording are misled by the same texts, so beside a classifier more is asked.
    are_firm = not (first.model or second.model) or (first.corroborates and second.corroborates)
    return (
        weaker > Weight.FAINT and stronger >= Weight.TELLING and are_firm and _are_independent(first, second)
    )


def rules_of(group: list[Evidence]) -> tuple[str, ...]:
    ranked = sorted(group, key=lambda each: (-each.weight, each.model))
    return tuple(dict.fromkeys(each.rule for each in ranked))


def merged(hits: Iterable[Hit]) -> list[Hit]:
    result: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.start, hit.end)):
        if result and hit.start < result[-1].end:
            last = result.pop()
            rules = (*hit.rules, *last.rules) if hit.sure > last.sure else (*last.rules, *hit.rules)
            hit = Hit(last.start, max(last.end, hit.end), tuple(dict.fromkeys(rules)), last.sure or hit.sure)
        result.append(hit)
    return result
