"""Turns effects into findings. Each file guards one concern."""

from collections.abc import Iterator, Sequence

from handrail.effects import model
from handrail.effects.machine import staging_label
from handrail.effects.paths import is_on_disk
from handrail.effects.programs.names import MADE_UP_NAME
from handrail.guards import access, code, credentials, deletes, exemptions, git, network, own, tracked, writes
from handrail.guards.context import Context, Met
from handrail.guards.exposure import secrets_in
from handrail.guards.places import Zone
from handrail.verdicts import Finding


def judge_effects(effects: Sequence[model.Effect], context: Context) -> list[Finding]:
    findings = []
    program = ""
    for effect in dict.fromkeys(effects):
        context.deadline.check()
        program = effect.words[0] if isinstance(effect, model.Run) and effect.words else program
        findings += [
            Finding(met.rule, met.detail, met.span or effect.span)
            for met in _judge(effect, context)
            if not exemptions.excuses(met.rule, effect, program, context)
        ]
    return findings


def _judge(effect: model.Effect, context: Context) -> Iterator[Met]:
    match effect:
        case model.Run():
            yield from own.judge_run(effect)
        case model.Print():
            yield from credentials.judge_print(effect, context)
        case model.Write():
            yield from own.judge_write(effect, context)
            yield from own.judge_unpacking(effect.path, context)
            yield from credentials.judge_copy(effect, context)
            yield from tracked.judge_write(effect, context)
            yield from writes.judge(effect, context)
        case model.Commit():
            yield from tracked.judge_commit(effect, context)
        case model.Delete():
            yield from own.judge_delete(effect, context)
            yield from deletes.judge(effect, context)
        case model.ChangeAccess():
            yield from own.judge_change(effect.path, context)
            yield from access.judge(effect, context)
        case model.Send():
            yield from network.judge(effect, context)
        case model.GitDiscard():
            yield from git.judge(effect, context)
        case model.RunUnseen() | model.OpenPrompt():
            yield from code.judge(effect, context)
        case model.Operation():
            if not effect.path or context.places.zone(effect.path) is not Zone.SCRATCH:
                yield Met(effect.kind)


def staged_files(effects: Sequence[model.Effect], context: Context) -> dict[str, str]:
    """The files that the call fills with a secret, with its label; and those it empties, with none."""
    staged = {}
    for effect in effects:
        if isinstance(effect, model.Write) and is_on_disk(effect.path) and MADE_UP_NAME not in effect.path:
            held = (secret for secret in secrets_in(effect.content.sources, context) if secret.source.legible)
            if secret := next(held, None):
                staged[effect.path] = staging_label(secret.source)
            elif effect.mode is model.WriteMode.OVERWRITE:
                staged[effect.path] = ""
    return staged
