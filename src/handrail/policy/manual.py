"""Writes docs/rules.md from the rule data."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from handrail.rules.catalog import Rule

_EXAMPLES_SHOWN = 4
_INTRODUCTION = """\
# Rules

<!-- Generated from the rule data: handrail rules --markdown > docs/rules.md -->

Each rule has a decision under the `default` and the `strict` preset. Your
[config](configuration.md#rules) can change it. `handrail rules ID` shows all of a rule's examples. Many
depend on what is on the disk: a command that discards uncommitted work passes when there is none."""


def rules_page(rules: Sequence[Rule]) -> str:
    blocks = [_INTRODUCTION]
    by_id = sorted(rules, key=lambda rule: rule.id)
    for category, members in groupby(by_id, key=lambda rule: rule.id.partition("/")[0]):
        group = list(members)
        table = ["| Rule | Default | Strict | The call |", "|---|---|---|---|", *map(_row, group)]
        blocks += [f"## {category}", "\n".join(table)]
        for rule in group:
            blocks += _section(rule)
    return "\n\n".join(blocks) + "\n"


def _row(rule: Rule) -> str:
    link = f"[`{rule.id}`](#{rule.id.replace('/', '')})"
    reason = _prose(rule.reason).replace("|", "\\|")
    return f"| {link} | {rule.decision} | {rule.strict or rule.decision} | {reason} |"


def _section(rule: Rule) -> Iterator[str]:
    yield f"### {rule.id}"
    yield _prose(f"The call {rule.reason}. {rule.safer}")
    examples = [
        "\n".join([heading, *commands[:_EXAMPLES_SHOWN]])
        for heading, commands in (("# Meets the rule", rule.stops), ("# Passes", rule.passes))
        if commands
    ]
    if examples:
        code = "\n\n".join(examples)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        yield f"{fence}sh\n{code}\n{fence}"


def _prose(text: str) -> str:
    """Escapes what Markdown would take for markup, outside code spans."""
    return re.sub(r"(`[^`]*`)|([*<\[\\_~])", lambda match: match[1] or f"\\{match[2]}", text)
