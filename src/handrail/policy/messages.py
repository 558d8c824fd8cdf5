"""What Handrail says to an agent. Hosts give it system authority, so it holds our own words only."""

from collections.abc import Sequence

from handrail.rules.catalog import catalog
from handrail.verdicts import Finding

_MAX_RULES_EXPLAINED = 3

NO_APPROVALS = (
    "Nobody can be asked here, and Handrail cannot save approvals (`handrail status` says why). "
    "If this step is needed, leave it to the user."
)
NEW_PROJECT = (
    "Handrail: this project is new to Handrail. Ask the user once whether it should be checked. They answer "
    "by typing `handrail monitor` or `handrail ignore` in their own terminal, in the project's folder. Only "
    "the user may run these. Until then calls are checked as usual, so carry on with the task."
)


def objection(findings: Sequence[Finding]) -> str:
    first_by_rule: dict[str, Finding] = {}
    for finding in findings:
        first_by_rule.setdefault(finding.rule, finding)
    distinct = list(first_by_rule.values())
    lines = [
        f"Handrail [{finding.rule}]: this call {reason(finding)}. {catalog()[finding.rule].safer}"
        for finding in distinct[:_MAX_RULES_EXPLAINED]
    ]
    if rest := distinct[_MAX_RULES_EXPLAINED:]:
        lines.append(f"It also meets {', '.join(f'[{finding.rule}]' for finding in rest)}.")
    return "\n".join(lines)


def reason(finding: Finding) -> str:
    """Completes "this call ..."."""
    return catalog()[finding.rule].reason + (f" ({finding.detail})" if finding.detail else "")


def how_to_approve(code: str) -> str:
    return (
        f"Nobody can be asked here. If this step is needed, tell the user to run handrail allow {code} in "
        "their own terminal, then repeat the call unchanged. Only the user may run that command."
    )


def withheld(finding: Finding) -> str:
    return (
        f"Handrail [{finding.rule}]: this call did run and must not be repeated, but its output "
        f"{reason(finding)} and is withheld. Read the result in smaller parts."
    )
