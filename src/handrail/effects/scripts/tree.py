"""The small tree that every language is read into. It keeps what moves data and drops the rest."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import astuple


class Node(Struct, frozen=True, gc=False):
    """On its own: something that holds nothing, such as `null`."""


class Text(Node, frozen=True):
    text: str  # numbers too


class Name(Node, frozen=True):
    name: str


class Module(Node, frozen=True):
    name: str
    opened: bool = False  # its members can be used without its name


class Template(Node, frozen=True):
    parts: tuple[Node, ...]


class Items(Node, frozen=True):
    """A list or a map, or a pattern that takes one apart."""

    items: tuple[Node, ...]
    flat: bool = False  # only a run of items, which belongs to the list or call around it


class Pair(Node, frozen=True):
    key: Node
    value: Node


class Spread(Node, frozen=True):
    value: Node


class Member(Node, frozen=True):
    owner: Node
    name: str


class Index(Node, frozen=True):
    owner: Node
    key: Node


class Call(Node, frozen=True):
    callee: Node
    arguments: tuple[Node, ...]


class Operation(Node, frozen=True):
    operator: str
    operands: tuple[Node, ...]


class Assign(Node, frozen=True):
    """Among parameters and in patterns, `value` is the default."""

    target: Node
    value: Node
    declares: bool = False


class Block(Node, frozen=True):
    statements: tuple[Node, ...]


class Choice(Node, frozen=True):
    condition: Node
    branches: tuple[Node, ...]


class Loop(Node, frozen=True):
    target: Node  # NOTHING for the language's implicit variable
    over: Node
    body: Node


class Repeat(Node, frozen=True):
    condition: Node
    body: Node


class Share(Node, frozen=True):
    """Assignments to these names reach outside the function."""

    names: tuple[str, ...]


class Return(Node, frozen=True):
    value: Node


class Later:
    """A part of the tree that is built only if it is needed."""

    def __init__(self, build: Callable[[], Node]) -> None:
        self._build = build

    @cached_property
    def node(self) -> Node:
        return self._build()


class Function(Node, frozen=True, gc=True):
    name: str
    parameters: tuple[Node, ...]
    body: Later


class Class(Node, frozen=True):
    name: str
    body: Node
    bases: tuple[Node, ...] = ()


NOTHING = Node()
NOT = Name("!")
_NAME_SEPARATORS = re.compile(r"::|\\")
_PIPES = ("|>", "%>%")


def walk(root: Node) -> Iterator[Node]:
    """The node and those under it, except in the bodies of functions."""
    waiting: list[object] = [root]
    for item in waiting:
        if isinstance(item, Node):
            yield item
            waiting += astuple(item)
        elif isinstance(item, tuple):
            waiting += item


def flatten(nodes: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(
        item for node in nodes for item in (node.items if isinstance(node, Items) and node.flat else (node,))
    )


def block(statements: Iterable[Node]) -> Node:
    found = tuple(statements)
    return found[0] if len(found) == 1 else Block(found)


def call(name: str, *arguments: Node) -> Call:
    return Call(Name(name), flatten(arguments))


def closure(parameters: Iterable[Node], body: Node, name: str = "") -> Function:
    plain = (
        Assign(Name(p.key.text), p.value) if isinstance(p, Pair) and isinstance(p.key, Text) else p
        for p in flatten(parameters)
    )
    return Function(name, tuple(plain), Later(lambda: body))


def dotted(text: str) -> Node:
    first, *rest = _NAME_SEPARATORS.sub(".", text).strip(".:&").split(".")
    result: Node = Name(first)
    for name in rest:
        result = Member(result, name)
    return result


def negation(operand: Node) -> Node:
    return Call(NOT, (operand,))


def pair(key: Node, value: Node) -> Pair:
    return Pair(Text(key.name) if isinstance(key, Name) and key.name[:1] != "$" else key, value)


def assignment(target: Node, operator: str, value: Node) -> Node:
    """`a = b`, or one like `a += b`."""
    combining = operator.removesuffix("=") if operator.endswith("=") and operator not in (":=", "") else ""
    if isinstance(target, Assign):  # Perl's `my $a` is an expression of its own
        return Assign(target.target, value, declares=True)
    if isinstance(target, Call) and isinstance(target.callee, Member) and not target.arguments:
        target = target.callee
    return Assign(target, Operation(combining, (target, value)) if combining else value)


def operation(operator: str, operands: list[Node]) -> Node:
    """Operands joined by one operator, from left to right."""
    if operator in ("=>", "to"):
        return Pair(operands[0], operands[-1])
    if operator in _PIPES:
        result = operands[0]
        for stage in operands[1:]:
            callee, rest = (stage.callee, stage.arguments) if isinstance(stage, Call) else (stage, ())
            result = Call(callee, (result, *rest))
        return result
    return Operation(operator, tuple(operands))
