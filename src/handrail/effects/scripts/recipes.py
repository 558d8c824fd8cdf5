"""Turns a table's recipe, such as `write(a | path, b)`, into a function of a call's arguments."""

import ast
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from handrail.effects.scripts.things import Arguments, Thing, constant, is_set, listing, nothing

if TYPE_CHECKING:
    from handrail.effects.scripts.flow import Flow

Recipe = Callable[["Flow", Arguments], Thing]
Step = TypeVar("Step", bound=Callable[..., Thing | None])

STEPS: dict[str, Callable[..., Thing | None]] = {}
EFFECTS: set[str] = set()
_POSITIONS = {"a": 0, "b": 1, "c": 2, "d": 3, "e": 4, "last": -1}


def step(function: Step) -> Step:
    """Makes a function usable in recipes. It gets the flow, then things; None stands for no result."""
    STEPS[function.__name__.rstrip("_")] = function
    return function


def pure(function: Step) -> Step:
    """A step that needs no flow."""
    STEPS[function.__name__.rstrip("_")] = lambda _, *things: function(*things)
    return function


def effect(function: Step) -> Step:
    """A step that can reach outside the script. A script that names none is not worth parsing."""
    EFFECTS.add(function.__name__.rstrip("_"))
    return step(function)


@cache
def recipe(text: str) -> Recipe:
    return _compile(ast.parse(text, mode="eval").body)


def _compile(node: ast.expr) -> Recipe:
    match node:
        case ast.Constant(value):
            return lambda *_: nothing() if value is None else constant(str(value))
        case ast.UnaryOp(ast.USub(), ast.Constant()):
            return lambda *_: constant(ast.unparse(node))
        case ast.Name(name):
            return _argument(name)
        case ast.Attribute(owner, name):
            whole = _compile(owner)
            return lambda flow, given: _named(Arguments([whole(flow, given)]), name)
        case ast.BinOp(left, ast.BitOr(), right):
            first, second = _compile(left), _compile(right)
            return lambda flow, given: second(flow, given) if (found := first(flow, given)).absent else found
        case ast.BinOp(left, ast.Add(), right):
            return _step("concatenate", [left, right])
        case ast.List(items):
            parts = [_compile(item) for item in items]
            return lambda flow, given: _list([t for part in parts if not (t := part(flow, given)).absent])
        case ast.Tuple(items):
            parts = [_compile(item) for item in items]
            return lambda flow, given: [part(flow, given) for part in parts][-1]
        case ast.Call(ast.Name("when" | "unless" as name), [condition, consequence]):
            flag, result, wanted = _compile(condition), _compile(consequence), name == "when"
            return lambda flow, given: (
                result(flow, given) if is_set(flag(flow, given)) is wanted else nothing()
            )
        case ast.Call(ast.Name(name), arguments):
            return _step(name, arguments)
    raise ValueError(f"not a recipe: {ast.unparse(node)}")


def _step(name: str, arguments: list[ast.expr]) -> Recipe:
    function, parts = STEPS[name], [_compile(argument) for argument in arguments]
    return lambda flow, given: function(flow, *[part(flow, given) for part in parts]) or nothing()


def _argument(name: str) -> Recipe:
    if name in _POSITIONS:
        position = _POSITIONS[name]
        return lambda _, given: next(iter(_plain(given)[position:]), None) or nothing()
    special: dict[str, Recipe] = {
        "this": lambda _, given: given.this or nothing(),
        "args": lambda _, given: _list(_plain(given)),
        "rest": lambda _, given: _list(_plain(given)[1:]),
        "named": lambda _, given: Thing(fields=given.named) if given.named else nothing(),
        "everything": lambda _, given: Thing(items=given.positional.copy(), fields=given.named or None),
        "callback": lambda _, given: next((item for item in given.all if item.closure), None) or nothing(),
    }
    return special.get(name) or (lambda _, given: _named(given, name))


def _plain(given: Arguments) -> list[Thing]:
    return [item for item in given.positional if not item.closure]


def _list(items: list[Thing]) -> Thing:
    return listing(items) if items else nothing()


def _named(given: Arguments, name: str) -> Thing:
    """A named argument, or that entry of an argument which is a map of options."""
    wanted = name.strip("_")
    for fields in (given.named, *(item.fields for item in given.positional if item.fields)):
        for key, item in fields.items():
            if key.lower() == wanted:
                return item
    return nothing()
