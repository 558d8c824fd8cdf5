"""Private keys in PEM armour, whole or cut short at either end."""

import re
from collections.abc import Iterator

from handrail.scan.hits import Sensitive
from handrail.scan.secrets.patterns import compiled, ending_at
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.values import is_random

MARK = "PRIVATE KEY"
_LONGEST_KEY = 40_000
_HEAD = r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,24}"
_TAIL = r"(?: BLOCK)? ?-{4,5}"
_RUN = r"[A-Za-z0-9+/]{20,}+=*"
# A line of the body, behind whatever a tool puts before it and inside whatever quotes code puts around it.
_LINE = r"""(?<![A-Za-z0-9+/])([A-Za-z0-9+/]++=*)(?=[\s\\"',+]{0,8}$|["']|\.\.\.|…| ?\[)"""
_MOST_OTHER_LINES = 5  # such as Proc-Type, Comment and blank lines


def private_key(rule: object, reading: Reading, start: int, end: int) -> Iterator[Sensitive]:
    text = reading.text
    tail = compiled(_TAIL).match(text, end)
    head = tail and ending_at(_HEAD, text, start, 40)
    if not tail or not head:
        return
    if head[1] == "BEGIN":
        first, last = head.start(), _end_of_block(text, tail.end())
    else:
        first, last = _start_of_body(text, head.start(), reading.resume.get(id(rule), 0)), tail.end()
    reading.skip(rule, max(last, tail.end()))
    if any(is_random(run[0]) for run in compiled(_RUN).finditer(text, first, last)):
        yield Sensitive(first, last, "PRIVATE_KEY", "nobody", True)


def _end_of_block(text: str, start: int) -> int:
    armour = compiled(_HEAD).search(text, start, start + _LONGEST_KEY)
    limit = armour.start() if armour else start + _LONGEST_KEY
    footer = armour and armour[1] == "END" and compiled(f"[A-Z ]{{0,12}}{_TAIL}").match(text, armour.end())
    if footer and sum(map(len, compiled(_RUN).findall(text, start, limit))) > (limit - start) / 5:
        return footer.end()
    end, others = start, 0
    for line in compiled(r"[^\r\n]+").finditer(text, start, limit):
        run = _body_in(line[0])
        if run and (len(run[1]) >= 20 or (end > start and _is_last_line(run[1]))):
            end = line.start() + run.end()
            if len(run[1]) < 40:
                break
        elif end > start or (others := others + 1) > _MOST_OTHER_LINES:
            break
    return end


def _body_in(line: str) -> re.Match[str] | None:
    runs = () if "DEK-Info" in line else compiled(_LINE).finditer(line)
    return max(runs, key=lambda run: len(run[1]), default=None)


def _is_last_line(run: str) -> bool:
    return run.endswith("=") or (not run.isdecimal() and not run[1:].islower() and is_random(run))


def _start_of_body(text: str, end: int, earliest: int) -> int:
    """For a key whose beginning is not shown."""
    start = end
    lines = compiled(r"[^\r\n]+").finditer(text, max(earliest, end - _LONGEST_KEY), end)
    for number, line in enumerate(reversed(list(lines))):
        run = _body_in(line[0])
        if run and (len(run[1]) >= 40 or (number < 2 and _is_last_line(run[1]))):
            start = line.start() + run.start()
        elif number >= 2 or start < end:
            break
    return start
