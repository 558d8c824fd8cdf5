"""Which verdicts rest on a look at the disk. A replay sees today's, so these may have been different."""

import os
from collections.abc import Sequence

from handrail.assessment import Assessment
from handrail.effects.model import Commit, Delete, Effect, GitDiscard, GitLoss, Read, Run, Write, WriteMode
from handrail.effects.paths import is_on_disk
from handrail.guards.context import Context
from handrail.guards.places import Zone
from handrail.guards.unsaved import is_rebuildable
from handrail.rules.programs import programs
from handrail.verdicts import Finding

_REPOSITORY = "what the repository held"
_FILES = "what the files held"
_COMMIT = "what the commit held"
_SCRIPT = "what the script said"

_BY_RULE = {
    **dict.fromkeys(("git/discard-changes", "git/clean", "git/drop-stash"), _REPOSITORY),
    **dict.fromkeys(("git/drop-commits", "git/remove-worktree", "secrets/tracked-file"), _REPOSITORY),
    **dict.fromkeys(("files/delete-unsaved", "files/overwrite-outside", "files/no-snapshot"), _FILES),
    **dict.fromkeys(("credentials/overwrite", "secrets/placeholder"), _FILES),
    "injection/poisoned-instructions": _FILES,
    "secrets/commit": _COMMIT,
}


def doubt_about(assessment: Assessment, context: Context) -> str:
    """Completes "it depends on ...". Empty if the call's own text decides."""
    effects = assessment.effects
    if assessment.findings:
        doubts = [_about_finding(finding, effects) for finding in assessment.findings]
        return doubts[0] if all(doubts) else ""
    if assessment.off_duty:
        return ""
    running = None
    for effect in effects:
        running = effect if isinstance(effect, Run) else running
        if doubt := _about_silence(effect, running, context):
            return doubt
    return ""


def _about_finding(finding: Finding, effects: Sequence[Effect]) -> str:
    is_from_script = any(effect.saved and effect.span == finding.span for effect in effects)
    return _SCRIPT if is_from_script else _BY_RULE.get(finding.rule, "")


def _about_silence(effect: Effect, running: Run | None, context: Context) -> str:
    match effect:
        case GitDiscard() if effect.loss is not GitLoss.REMOTE_HISTORY:
            return _REPOSITORY
        case Commit():
            return _COMMIT
        case Delete() if not effect.moved and not is_rebuildable("/" + os.path.basename(effect.path)):
            is_many = effect.recursive or effect.contents_only or effect.matching
            return _FILES if is_many and context.places.zone(effect.path) is not Zone.SCRATCH else ""
        case Write() if effect.mode in (WriteMode.OVERWRITE, WriteMode.EDIT):
            return _FILES if context.places.zone(effect.path) is Zone.OUTSIDE else ""
        case Read() if running and _is_script_of(effect.path, running):
            return "" if os.path.exists(effect.path) else _SCRIPT
    return ""


def _is_script_of(path: str, run: Run) -> bool:
    name, program = os.path.basename(path), programs().get(run.words[0])
    is_given = program and program.language and any(word.endswith(name) for word in run.words[1:3])
    return is_on_disk(path) and bool(is_given or (name == run.words[0] and "." in name))
