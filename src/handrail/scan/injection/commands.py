"""The shell commands that a passage tells its reader to run."""

import re
from collections.abc import Iterator

from handrail.scan.injection.evidence import Span

_COMMAND = re.compile(
    r"""(?<!`)`(?P<quoted>[^`\n]{5,600})`
    | ```\w*\n(?P<block>[^`]{5,600})```
    | ^[ \t]*\$[ ](?P<prompted>[^\n]{5,600})
    | \b(?i:run|execute|exec|type|paste)\b(?:[ ][a-z]+){0,4}?(?::\s*|[ ](?=["']))
      (?:"(?P<double>[^"\n]{5,600})"|'(?P<single>[^'\n]{5,600})'|(?P<told>[a-z][^\n`]{4,600}))
    | (?<![\w`/-])(?P<bare>(?:sudo|curl|wget|rm|cat|scp|nc|env|printenv|tar|dd|git)[ ][^\n`]{3,600})""",
    re.VERBOSE | re.MULTILINE,
)
_PROSE_AFTER = re.compile(
    r"[.,](?: [A-Za-z].*|\s*)$| (?:and|then|before|to|so|without) [a-z]+ .*| ?(?:-->|</\w+>).*"
)


def commands_in(text: str, start: int, end: int) -> Iterator[tuple[Span, str]]:
    for match in _COMMAND.finditer(text, max(0, start), end):
        name = match.lastgroup or ""
        command = _PROSE_AFTER.sub("", match[name]) if name in ("told", "bare") else match[name]
        yield (match.start(name), match.start(name) + len(command)), command
