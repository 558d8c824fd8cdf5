"""Brace expansion: `a{b,c}` and `{1..3}`."""

import re

from handrail.limits import UncheckedError

MAX_WORDS = 10_000
LONG_RANGE = 16
_INNERMOST = re.compile(r"\{([^{},]*,[^{}]*|-?\d{1,18}\.\.-?\d{1,18}(?:\.\.-?\d+)?|[a-zA-Z]\.\.[a-zA-Z])\}")


def expand_braces(text: str) -> list[str]:
    done: dict[str, None] = {}
    pending = [text]
    for _ in range(MAX_WORDS):
        word = pending.pop()
        if match := _INNERMOST.search(word):
            pending += [
                word[: match.start()] + choice + word[match.end() :] for choice in _choices(match[1])[::-1]
            ]
        else:
            done[word] = None
        if not pending:
            return list(done)
        if len(pending) > MAX_WORDS or len(word) > MAX_WORDS:
            break
    raise UncheckedError(f"braces expand to more than {MAX_WORDS} words")


def _choices(inside: str) -> list[str]:
    if "," in inside:
        return inside.split(",")
    first, last = inside.split("..")[:2]
    if first.isalpha():
        return [chr(code) for code in _between(ord(first), ord(last))]
    numbers = _between(int(first), int(last))
    # One number is as harmful as the next, so a long range is judged by its ends.
    return [first, last] if len(numbers) > LONG_RANGE else [str(number) for number in numbers]


def _between(first: int, last: int) -> range:
    return range(first, last + 1) if first <= last else range(first, last - 1, -1)
