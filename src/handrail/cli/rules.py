"""`handrail rules`: every rule, and what it decides here."""

import os
from collections.abc import Sequence

import click
import msgspec

from handrail.cli._shared import COLOURS, json_option, print_json, say, styled, warn
from handrail.config.decisions import decision_for
from handrail.config.reading import nearest
from handrail.config.settings import Settings
from handrail.folders import Folders
from handrail.policy.manual import rules_page
from handrail.policy.sources import Sources
from handrail.projects import project_root
from handrail.rules.catalog import Rule, catalog
from handrail.store import ForgivingStore, Store


@click.command()
@click.argument("name", required=False)
@json_option
@click.option("--markdown", is_flag=True, help="Print the reference page, with the default decisions.")
def command(name: str | None, as_json: bool, markdown: bool) -> None:
    """List the rules, with their decisions in this project.

    NAME is a category, such as git, or a rule id, which is shown with its examples.

    \b
    Examples:
      handrail rules git
      handrail rules git/force-push
    """
    if as_json and markdown:
        raise click.UsageError("Choose one of --json and --markdown.")
    rules = _select(name)
    if markdown:
        click.echo(rules_page(rules), nl=False)
        return
    folders = Folders.for_user()
    sources = Sources(folders, ForgivingStore(Store(folders.state)), typed=True)
    config = sources.config([project_root(os.getcwd())], os.environ)
    warn(config.problems)
    if as_json:
        print_json([_report(rule, config.settings) for rule in rules])
        return
    _list(rules, config.settings)
    if name in catalog():
        _show_examples(rules[0])
    if config.settings.preset == "observe":
        say()
        say("The observe preset is on: these decisions are only recorded.")


def _select(name: str | None) -> list[Rule]:
    category = f"{(name or '').removesuffix('*').removesuffix('/')}/"
    rules = [
        rule for rule in catalog().values() if not name or rule.id == name or rule.id.startswith(category)
    ]
    if name and not rules:
        meant = nearest(name, {*catalog(), *(rule_id.partition("/")[0] for rule_id in catalog())})
        raise click.BadParameter(f"no such rule or category; the nearest is {meant}.", param_hint="NAME")
    return sorted(rules, key=lambda rule: rule.id)


def _report(rule: Rule, settings: Settings) -> dict[str, object]:
    by_preset = {"default": rule.decision, "strict": rule.strict or rule.decision}
    return msgspec.structs.asdict(rule) | by_preset | {"decision": decision_for(rule, settings)}


def _list(rules: Sequence[Rule], settings: Settings) -> None:
    width = max(len(rule.id) for rule in rules)
    for rule in rules:
        decision = decision_for(rule, settings)
        click.echo(f"{rule.id:<{width}}  {styled(f'{decision:<6}', COLOURS[decision])}  {rule.reason}")


def _show_examples(rule: Rule) -> None:
    say()
    say(f"Safer: {rule.safer}")
    for heading, examples in (("Meets the rule:", rule.stops), ("Passes:", rule.passes)):
        if examples:
            say()
            say(heading)
        for line in "\n".join(examples).splitlines():
            say(f"  {line}")
