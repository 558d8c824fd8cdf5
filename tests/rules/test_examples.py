"""Every example in the rule data, through the real engine."""

import re
from pathlib import Path

import pytest
from support.world import World

from handrail.effects.programs import HANDLERS
from handrail.policy.manual import rules_page
from handrail.rules.catalog import catalog
from handrail.rules.paths import credentials, special_paths
from handrail.rules.programs import programs
from handrail.rules.tables import hosts
from handrail.verdicts import Decision

RULES = catalog().values()
STOPS = [(rule, command) for rule in RULES for command in rule.stops]
PASSES = [(rule, command) for rule in RULES for command in rule.passes]
# Options and bare program names in a "safer" sentence are not commands.
SAFER = [(rule, command) for rule in RULES for command in re.findall("`([^`]+)`", rule.safer)]


@pytest.fixture(scope="module")
def world_for(world, tmp_path_factory):
    strict = World(tmp_path_factory.mktemp("strict"))
    strict.configure('preset = "strict"')
    return lambda rule: strict if rule.decision is Decision.SILENT else world


def name(value):
    return getattr(value, "id", value)


@pytest.mark.parametrize(("rule", "command"), STOPS, ids=name)
def test_a_stop_example_meets_its_rule(world_for, rule, command):
    assert rule.id in world_for(rule).rules(command)


@pytest.mark.parametrize(("rule", "command"), PASSES + SAFER, ids=name)
def test_look_alikes_and_safer_ways_are_silent(world_for, rule, command):
    assert world_for(rule).verdict(command).findings == ()


def test_strict_rules_are_silent_by_default(world):
    examples = [command for rule, command in STOPS if rule.decision is Decision.SILENT]
    assert [command for command in examples if world.rules(command)] == []


def test_the_data_refers_only_to_what_exists():
    assert {program.handler for program in programs().values()} == set(HANDLERS)
    assert set(special_paths().guarded) <= set(catalog())
    services = {kind.service for kind in credentials().credential} | set(hosts().service_aliases.values())
    assert services - {"", "nobody"} <= set(hosts().services)


def test_the_rules_page_is_up_to_date():
    page = Path(__file__).parents[2] / "docs" / "rules.md"
    assert page.read_text(encoding="utf-8") == rules_page(list(RULES))
