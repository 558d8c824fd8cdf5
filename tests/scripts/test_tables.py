"""The language tables fit the steps and the grammars that they name."""

import ast
import inspect
from pathlib import Path

import pytest

import handrail.rules
from handrail.effects.scripts import grammars, steps
from handrail.effects.scripts.glance import may_have_effects
from handrail.effects.scripts.recipes import STEPS, recipe
from handrail.effects.scripts.tables import language_named

NAMES = sorted(file.stem for file in Path(handrail.rules.__file__).with_name("languages").glob("*.toml"))
FUNCTIONS = {
    name.rstrip("_"): function
    for module in steps.__all__
    for name, function in vars(getattr(steps, module)).items()
    if name.rstrip("_") in STEPS and inspect.isfunction(function)
}


def formulas(name):
    language = language_named(name)
    return {*language.calls.values(), *language.values.values(), *language.operators.values()}


def calls_in(formula):
    found = (node for node in ast.walk(ast.parse(formula)) if isinstance(node, ast.Call))
    return [(node.func.id, node.args) for node in found if node.func.id not in ("when", "unless")]


@pytest.mark.parametrize("name", NAMES)
def test_each_recipe_gives_its_steps_what_they_take(name):
    for formula in formulas(name):
        assert callable(recipe(formula))
        for step, given in calls_in(formula):
            signature = inspect.signature(FUNCTIONS[step])
            signature.bind(*["flow"] * ("flow" in signature.parameters), *given)


@pytest.mark.parametrize("name", [name for name in NAMES if language_named(name).grammar])
def test_each_node_type_is_in_the_grammar(name):
    grammar = grammars.installed(language_named(name).grammar)
    if grammar is None:
        pytest.skip("this platform has no wheel of the grammar")
    own = set(language_named(name).syntax) - set(
        language_named("javascript").syntax if name == "typescript" else ()
    )
    assert [kind for kind in own if not grammar.id_for_node_kind(kind, True)] == []


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("python", "rows = table.get('a'); rows.remove(1); print(rows)", False),
        ("python", "out.flush(); rows.dropna(); deleted = 1", False),
        ("python", "client.deleteBucket(a)", True),
        ("python", "from os import remove as r; r(a)", True),
        ("python", "import httpx; httpx.post(a)", True),
        ("ruby", "puts `a`", True),
        ("awk", "$1 > 2 { n++ }", False),
    ],
)
def test_a_glance_tells_which_scripts_are_worth_parsing(language, code, expected):
    assert may_have_effects(language, code) is expected
