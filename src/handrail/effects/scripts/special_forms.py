"""Syntax that a table's selectors cannot express, rewritten in the common tree's terms."""

import re
from collections.abc import Callable

from handrail.effects.scripts import tree
from handrail.effects.scripts.tree import (
    NOTHING,
    Assign,
    Call,
    Function,
    Items,
    Member,
    Name,
    Node,
    Pair,
    Text,
)

Nodes = tuple[Node, ...]
_RENAMING = re.compile(r"(?<!\s)(?:\s+as\s+|\s*=>\s*)")


def imports(module: str, names: list[str], alias: str = "") -> Node:
    """`names` may be dotted, renamed or wildcards. They lie in `module`, if there is one."""
    statements: list[Node] = []
    for entry in names:
        path, *renamed = _RENAMING.split(entry.strip().replace("\\", "."))
        full = f"{module}.{path}".strip(".")
        if path in ("*", "_"):
            statements.append(tree.Module(module, opened=True))
        elif module or renamed or alias:
            bound = alias or (renamed or path.split("."))[-1]
            statements.append(Assign(Name(bound), tree.Module(full), declares=True))
        elif "." not in path:
            statements.append(Assign(Name(path), tree.Module(path), declares=True))
    return tree.Block(tuple(statements))


def _dotted(node: Node) -> str:
    if isinstance(node, Member):
        return f"{_dotted(node.owner)}.{node.name}"
    return node.name if isinstance(node, Name) else ""


def _javascript_import(source: Nodes, *clauses: Nodes) -> Node:
    module = tree.call("require", *source)
    return tree.block(
        [module, *(Assign(target, module, declares=True) for part in clauses for target in part)]
    )


def _javascript_loop(target: Nodes, operator: Nodes, over: Nodes, body: Nodes) -> Node:
    whole = tree.block(over)
    keys = Call(Member(whole, "keys"), ())
    return tree.Loop(tree.block(target), keys if operator == (Name("in"),) else whole, tree.block(body))


def _counting_loop(start: Nodes, condition: Nodes, body: Nodes) -> Node:
    """`for (i = 0; i < a.length; i++)` goes through the positions of `a`."""
    match condition[:1]:
        case (
            tree.Operation("<", (Name() as counter, Member(whole, "length") | Call(Name("count"), (whole,)))),
        ):
            return tree.Loop(counter, Call(Member(whole, "keys"), ()), tree.block(body))
    return tree.Block((*start, tree.Repeat(tree.block(condition), tree.block(body))))


def _php_loop(over: Nodes, target: Nodes, body: Nodes) -> Node:
    """`$key => $value` comes as a list that holds one pair."""
    match target:
        case (Items((Pair(key, value),)),):
            pattern: Node = Items((key, value))
        case _:
            pattern = Items((NOTHING, tree.block(target)))
    return tree.Loop(pattern, Call(Member(tree.block(over), "entries"), ()), tree.block(body))


def _python_decorated(definition: Nodes, decorators: Nodes) -> Node:
    function = tree.block(definition)
    if isinstance(function, Function) and any(_dotted(name).endswith("property") for name in decorators):
        return Assign(Name(function.name), tree.call("<getter>", function), declares=True)
    return function


def _parallel_assignment(targets: Nodes, values: Nodes) -> Node:
    if len(values) == 1 and len(targets) > 1:
        return Assign(Items(targets), values[0])
    return tree.block(map(Assign, targets, values))


def _perl_declaration(one: Nodes, several: Nodes) -> Node:
    return Assign(one[0] if one else Items(several), NOTHING, declares=True)


def _perl_choice(condition: Nodes, parts: Nodes) -> Node:
    """The first branch is left empty, since `unless` turns the condition round."""
    return tree.Choice(tree.block(condition), (NOTHING, *(part for part in parts if part not in condition)))


def _perl_loop(target: Nodes, over: Nodes, body: Nodes) -> Node:
    return tree.Loop(target[0] if target else NOTHING, tree.call("<list>", *over), tree.block(body))


def _perl_map(name: Nodes, callback: Nodes, items: Nodes) -> Node:
    return Call(name[0], (tree.closure((), tree.block(callback)), *items))


def _scala_arguments(arguments: Nodes) -> Node:
    """`a = b` names an argument, and one with a `_` in it is a function."""

    def read(node: Node) -> Node:
        if isinstance(node, Assign):
            return tree.pair(node.target, node.value)
        return tree.closure((), node) if not isinstance(node, Name) and Name("_") in tree.walk(node) else node

    return Items(tuple(map(read, arguments)), flat=True)


def _arms(subject: Nodes, arms: Nodes) -> Node:
    return tree.Choice(NOTHING, tuple(Call(arm, subject) for arm in arms))


def _scala_function(name: Nodes, parameters: Nodes, body: Nodes, annotations: Nodes) -> Node:
    function = tree.closure(parameters, tree.block(body), _dotted(tree.block(name)))
    return Call(function, ()) if Name("main") in annotations else function


def _signature_function(signature: Nodes, body: Nodes) -> Node:
    head = signature[0] if signature else NOTHING
    if isinstance(head, tree.Operation):  # a guard or a result type follows
        head = head.operands[0]
    if isinstance(head, Call):
        return tree.closure(head.arguments, tree.block(body), _dotted(head.callee))
    return tree.closure(head.items if isinstance(head, Items) else (), tree.block(body), _dotted(head))


def _julia_assignment(target: Nodes, value: Nodes) -> Node:
    if isinstance(target[0], Call):
        return _signature_function(target, value)
    return Assign(
        target[0] if len(target) == 1 else Items(target), value[0] if len(value) == 1 else Items(value)
    )


def _elixir_call(target: Nodes, arguments: Nodes, body: Nodes) -> Node:
    """In Elixir, definitions and control flow are calls too."""
    options = {
        item.key.text: item.value
        for item in arguments
        if isinstance(item, Pair) and isinstance(item.key, Text)
    }
    plain = tuple(item for item in arguments if not isinstance(item, Pair))
    body += tuple(options[key] for key in ("do", "else") if key in options)
    first = plain[0] if plain else NOTHING
    match _dotted(target[0]):
        case "def" | "defp":
            return _signature_function(plain, body)
        case "defmodule":
            return tree.Class(_dotted(first), tree.Block(body))
        case "import":
            return tree.Module(_dotted(first), opened=True)
        case "alias":
            return Assign(Name(_dotted(options.get("as", first)).rpartition(".")[2]), first)
        case "for" | "with":
            result = tree.block(body)
            for clause in reversed(plain):
                if isinstance(clause, tree.Operation) and clause.operator == "<-":
                    result = tree.Loop(clause.operands[0], clause.operands[1], result)
                else:
                    result = tree.Choice(clause, (result,))
            return result
        case "case" | "cond" | "if" | "unless" | "try":
            return tree.Choice(
                first, tuple(Call(arm, plain) if isinstance(arm, Function) else arm for arm in body)
            )
    return Call(target[0], arguments + body)


def _elixir_prefix(sign: Nodes, operand: Nodes) -> Node:
    value = operand[0] if operand else NOTHING
    if sign == (Name("@"),) and isinstance(value, Call):  # sets a module's attribute
        return Assign(value.callee, tree.block(value.arguments))
    if sign != (Name("&"),):
        return value
    if isinstance(value, Text):
        return Name(f"&{value.text}")
    if isinstance(value, tree.Operation) and value.operator == "/":
        named = value.operands[0]
        return named.callee if isinstance(named, Call) else named
    return tree.closure([Name("&1")], value)


def _braces(statements: Nodes) -> Node:
    """Scala's braces hold a function if they start with its parameters."""
    if statements and isinstance(head := statements[0], Function) and not head.name:
        return tree.closure(head.parameters, tree.Block((head.body.node, *statements[1:])))
    return tree.Block(statements)


REWRITES: dict[str, Callable[..., Node]] = {
    "arms": _arms,
    "counting_loop": _counting_loop,
    "scala_arguments": _scala_arguments,
    "braces": _braces,
    "elixir_call": _elixir_call,
    "elixir_prefix": _elixir_prefix,
    "javascript_import": _javascript_import,
    "javascript_loop": _javascript_loop,
    "parallel_assignment": _parallel_assignment,
    "perl_choice": _perl_choice,
    "perl_declaration": _perl_declaration,
    "perl_loop": _perl_loop,
    "perl_map": _perl_map,
    "python_decorated": _python_decorated,
    "php_loop": _php_loop,
    "scala_function": _scala_function,
    "julia_assignment": _julia_assignment,
    "signature_function": _signature_function,
}
