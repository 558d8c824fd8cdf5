"""Secrets that are shown to the model, or copied out of their place."""

import os
from collections.abc import Iterator
from itertools import starmap

from handrail.effects.model import Print, Write
from handrail.effects.values import Origin
from handrail.guards.context import Context, Met
from handrail.guards.exposure import Kind, credential_in, is_real_secret, secrets_in
from handrail.guards.places import Zone, resolved


def judge_print(effect: Print, context: Context) -> Iterator[Met]:
    variables = context.event.environment.items()
    for secret in secrets_in((source for source in effect.sources if source.legible), context):
        source = secret.source
        if secret.kind in (Kind.PRIVATE, Kind.FOLDER):
            continue
        if source.origin is Origin.FILE:
            yield Met("credentials/show-file", span=source.span)
        elif secret.kind is not Kind.ENVIRONMENT:
            yield Met("credentials/show-secret", span=source.span)
        elif source.keywords or (not source.name and any(starmap(is_real_secret, variables))):
            yield Met("credentials/show-environment", span=source.span)


def judge_copy(effect: Write, context: Context) -> Iterator[Met]:
    for secret in secrets_in((source for source in effect.content.sources if source.legible), context):
        if secret.kind not in (Kind.FILE, Kind.SETTINGS):
            continue
        origin, target = secret.source.name, resolved(effect.path)
        beside = os.path.dirname(resolved(origin)) == os.path.dirname(target)
        # An env file that becomes another env file of the project is as well guarded as before.
        in_project = secret.kind is Kind.SETTINGS and context.places.zone(target) is Zone.PROJECT
        is_kept_safe = credential_in(target, context) and (
            beside or in_project or secret.kind is Kind.SETTINGS
        )
        if not is_kept_safe and not (
            beside and os.path.basename(target).startswith(os.path.basename(origin))
        ):
            yield Met("credentials/copy")
