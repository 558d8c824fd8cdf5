"""From a tree-sitter tree to the common tree, as a language's `[syntax]` table directs."""

import importlib
import re
from collections.abc import Callable, Iterator
from functools import cache, partial

import tree_sitter
from tree_sitter import Node as Syntax

from handrail.effects.scripts import special_forms, tree
from handrail.effects.scripts.literals import (
    name_or_hole,
    perl_variable,
    string_parts,
    template,
    with_marks,
    word_list,
)
from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.things import MAX_ITEMS
from handrail.effects.scripts.tree import NOTHING, Items, Later, Name, Node, Text
from handrail.limits import Deadline

_CHUNK_BYTES = 16 * 1024
_MAX_CHILDREN = 4 * MAX_ITEMS
_CONSTANTS = re.compile(
    rb"""(?>[\s\d.,:=>()\[\]{}+-]+|"(?>[^"\\$#]|\\.)*+"|'(?>[^'\\]|\\.)*+'|(?i:true|false|null|none|nil)\b|\w+:)*+"""
)
_KEY_SEPARATORS = ("=>", "=", ":")

Selection = list[Syntax]


@cache
def installed(grammar: str) -> tree_sitter.Language | None:
    if not grammar:
        return None
    module, _, function = grammar.partition(":")
    try:
        return tree_sitter.Language(getattr(importlib.import_module(module), function or "language")())
    except ImportError:
        return None


def parse(text: str, language: Language, grammar: tree_sitter.Language, deadline: Deadline) -> Node:
    source = text.encode(errors="replace") + b"\n"

    def chunk(offset: int, _: object) -> bytes:
        # Recovery from errors can be slow. Running out of input is the way to end it.
        return source[offset : offset + _CHUNK_BYTES] if deadline.remaining() else b""

    root = tree_sitter.Parser(grammar).parse(chunk).root_node
    deadline.check()
    reader = Reader(source, root, language, lambda code: parse(code, language, grammar, deadline))
    return tree.Block(reader.each(_named(root)))


@cache
def _form(form: str) -> tuple[str, list[list[str]]]:
    builder, *selectors = form.split()
    return builder, [selector.split("|") for selector in selectors]


def _named(node: Syntax) -> Selection:
    return [child for child in node.named_children if not child.is_extra or child.is_error]


def _select(node: Syntax, selector: str) -> Selection:
    if selector.isidentifier():
        return node.children_by_field_name(selector)
    if selector == ".":
        return [node]
    if "/" in selector:
        first, _, rest = selector.partition("/")
        return [found for child in _select(node, first) for found in _select(child, rest)]
    if selector[0] == "@":
        return [child for child in node.children if child.type == selector[1:]]
    if selector[0] == "#":
        return [child for child in node.children if not child.is_named][int(selector[1:]) :][:1]
    start, colon, end = selector.partition(":")
    children = _named(node)[int(start or 0) : int(end) if end else None]
    return children if colon else children[:1]


class Reader:
    """Each `as_` method is a builder. It gets the node, then one selection for each selector."""

    def __init__(self, source: bytes, root: Syntax, language: Language, parse: Callable[[str], Node]) -> None:
        self._source = source
        self._root = root
        self._language = language
        self._syntax = language.syntax
        self._parse = parse

    def read(self, node: Syntax) -> Node:
        form = self._syntax.get(node.type)
        if form is None:
            return self.one(_named(node))
        builder, selectors = _form(form)
        selections: list[Selection | str] = []
        for alternatives in selectors:
            found: Selection | str = []
            for selector in alternatives:
                if found := selector[1:] if selector[0] == "'" else _select(node, selector):
                    break
            selections.append(found)
        built: Node = getattr(self, f"as_{builder}")(node, *selections)
        return built

    def each(self, nodes: Selection) -> tuple[Node, ...]:
        return tuple([self.read(node) for node in nodes if node.is_named])

    def one(self, nodes: Selection) -> Node:
        if len(nodes) == 1:
            return self.read(nodes[0])
        return tree.block(self.each(nodes)) if nodes else NOTHING

    def text(self, node: Syntax) -> str:
        return self._between(node.start_byte, node.end_byte)

    def _between(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")

    def _word(self, nodes: Selection | str) -> str:
        return nodes if isinstance(nodes, str) else "".join([self.text(node) for node in nodes])

    def _arguments(self, selections: tuple[Selection, ...]) -> tuple[Node, ...]:
        return tree.flatten(node for selection in selections for node in self.each(selection))

    def as_skip(self, _: Syntax) -> Node:
        return NOTHING

    as_piece = as_skip

    def as_only(self, _: Syntax, *parts: Selection) -> Node:
        return self.one([node for part in parts for node in part])

    def as_name(self, node: Syntax, *parts: Selection | str) -> Node:
        text = "".join(map(self._word, parts)) if parts else self.text(node)
        return name_or_hole(text)

    def as_dotted(self, node: Syntax) -> Node:
        return tree.dotted(self.text(node))

    def as_perl_variable(self, node: Syntax) -> Node:
        inner = [part for child in _named(node) for part in _named(child)]
        return (
            self.one(inner)
            if inner
            else perl_variable(self.text(node), self._between(node.end_byte, node.end_byte + 1))
        )

    def as_text(self, node: Syntax, *parts: Selection | str) -> Node:
        return Text(with_marks("".join(map(self._word, parts)) if parts else self.text(node).strip(": ")))

    def as_words(self, _: Syntax, content: Selection) -> Node:
        return word_list(with_marks(" ".join(map(self.text, content))))

    def as_string(self, node: Syntax, content: Selection) -> Node:
        content = [part for part in content if self._syntax.get(part.type) != "skip"]
        return self._string(node, content[0].start_byte, content[-1].end_byte) if content else Text("")

    def as_sigil(self, node: Syntax, content: Selection) -> Node:
        string = self.as_string(node, content)
        is_list = self.text(node).startswith(("~w", "~W"))
        return Items(word_list(string.text).items) if is_list and isinstance(string, Text) else string

    def as_quoted(self, node: Syntax) -> Node:
        quotes = 3 if self.text(node).startswith('"""') else 1
        return self._string(node, node.start_byte + quotes, node.end_byte - quotes)

    def as_heredoc(self, node: Syntax, body_type: str) -> Node:
        start = self._source.find(b"\n", node.end_byte) + 1
        body = self._root.descendant_for_byte_range(start, start + 1)
        while body is not None and body.type != body_type:
            body = body.parent
        if body is None or not body.children:
            return NOTHING
        return self._string(body, start, body.children[-1].start_byte)

    def as_command(self, node: Syntax, content: Selection, name: str = "`") -> Node:
        return tree.call(name, self.as_string(node, content))

    def _string(self, node: Syntax, start: int, end: int) -> Node:
        opening = self._between(node.start_byte, start)
        language = self._language

        def plain(until: int) -> list[Node]:
            return string_parts(
                self._between(start, until), opening, language, language.interpolation, self._parse
            )

        parts: list[Node] = []
        for hole in self._holes(node):
            if start <= hole.start_byte < end:
                braces = hole.prev_sibling is not None and hole.prev_sibling.type == "{"  # PHP's "{$a}"
                parts += plain(hole.start_byte - braces)
                parts.append(self.read(hole))
                start = hole.end_byte + braces
        return template(parts + plain(end))

    def _holes(self, node: Syntax) -> Iterator[Syntax]:
        for child in node.named_children:
            form = self._syntax.get(child.type)
            if form == "piece":
                yield from self._holes(child)
            elif form != "skip":
                yield child

    def as_template(self, _: Syntax, parts: Selection) -> Node:
        return tree.Template(self.each(parts))

    def as_run(self, node: Syntax) -> Items:
        """Items with commas between, and perhaps keys before them."""
        items: list[Node] = []
        keyed = False
        for child in self._telling_children(node):
            kind = self.text(child) if child.type == "operator" else child.type
            if kind in _KEY_SEPARATORS:
                keyed = bool(items)
            elif child.is_named and not child.is_extra:
                item = self.read(child)
                items.append(tree.pair(items.pop(), item) if keyed else item)
                keyed = False
        return Items(tree.flatten(items), flat=True)

    def _telling_children(self, node: Syntax) -> Selection:
        """All of them, except in a long table of constants: the flow keeps only its start anyway."""
        if node.child_count > _MAX_CHILDREN:
            kept = [child for index in range(_MAX_CHILDREN) if (child := node.child(index))]
            if _CONSTANTS.fullmatch(self._source, kept[-1].end_byte, node.end_byte):
                return kept
        return node.children

    def as_list(self, node: Syntax) -> Node:
        return Items(self.as_run(node).items)

    def as_pair(self, _: Syntax, key: Selection | str, value: Selection) -> Node:
        return tree.pair(Text(key) if isinstance(key, str) else self.one(key), self.one(value))

    def as_entry(self, _: Syntax, key: Selection, value: Selection) -> Node:
        """A pair whose key is an expression, even if it is a plain name."""
        return tree.Pair(self.one(key), self.one(value))

    def as_shorthand(self, node: Syntax) -> Node:
        return tree.Pair(Text(self.text(node)), Name(self.text(node)))

    def as_spread(self, node: Syntax, *name: Selection | str) -> Node:
        return tree.Spread(self.as_name(node, *name) if name else self.one(_named(node)))

    def as_member(self, _: Syntax, owner: Selection, name: Selection) -> Node:
        result = self.one(owner)
        for part in name:
            result = tree.Member(result, self.text(part))
        return result

    def as_index(self, _: Syntax, owner: Selection, key: Selection) -> Node:
        found = tree.flatten(self.each(key))
        return tree.Index(self.one(owner), found[0] if len(found) == 1 else Items(found))

    def as_slice(self, node: Syntax) -> Node:
        return Text(self.text(node))

    def as_call(self, _: Syntax, callee: Selection | str, *arguments: Selection) -> Node:
        called = Name(callee) if isinstance(callee, str) else self._callee(callee)
        given = self._arguments(arguments)
        if isinstance(called, tree.Call) and len(given) == 1 and isinstance(given[0], tree.Function):
            return tree.Call(called.callee, called.arguments + given)  # a block after the brackets
        return tree.Call(called, given)

    def _callee(self, nodes: Selection) -> Node:
        return self.one(nodes) if not nodes or nodes[0].is_named else Name(self.text(nodes[0]))

    def as_method(self, _: Syntax, owner: Selection, name: Selection | str, *arguments: Selection) -> Node:
        word = self._word(name)
        callee = tree.Member(self.one(owner), word) if owner else Name(word)
        return tree.Call(callee, self._arguments(arguments))

    def as_binary(self, node: Syntax) -> Node:
        operator = self._operator(node)
        operands: list[Node] = []
        # A long chain is as deep as it is long, so it is walked without recursion.
        kind = node.type
        while node.type == kind and self._operator(node) == operator and len(parts := _named(node)) > 1:
            operands.append(self.read(parts[-1]))
            node = parts[0]
        if not operands:
            return self.one(_named(node))
        if operator in ("=", "\\\\"):  # Elixir's match and default value
            return tree.Assign(self.read(node), operands[0])
        return tree.operation(operator, [self.read(node), *reversed(operands)])

    def _operator(self, node: Syntax) -> str:
        found = node.children_by_field_name("operator") or node.children[1:-1]
        return " ".join([self.text(part) for part in found if not part.is_extra])

    def as_unary(self, node: Syntax) -> Node:
        operand = self.one(_named(node)[-1:])
        sign = self.text(node.children[0])
        if sign == "-" and isinstance(operand, Text):
            return Text(sign + operand.text)
        if sign in ("!", "not"):
            return tree.negation(operand)
        return tree.call("<test>", operand) if sign in ("#", "typeof", "delete", "defined?") else operand

    def as_assign(
        self, _: Syntax, target: Selection, value: Selection, operator: Selection | str = ""
    ) -> Node:
        return tree.assignment(self.one(target), self._word(operator), self.one(value))

    def as_declare(self, _: Syntax, target: Selection, value: Selection | None = None) -> Node:
        targets = self.each(target)
        pattern = targets[0] if len(targets) == 1 else Items(targets)
        return tree.Assign(pattern, self.one(value or []), declares=True)

    def as_function(self, _: Syntax, name: Selection | str, parameters: Selection, body: Selection) -> Node:
        word = self._word(name).replace(":", ".")
        statements = [node for node in body if node not in parameters]
        found = tree.flatten(self.each(parameters))
        return tree.Function(word, found, Later(partial(self.one, statements)))

    def as_class(self, _: Syntax, name: Selection, body: Selection, *bases: Selection) -> Node:
        return tree.Class(self._word(name), tree.Block(self.each(body)), self._arguments(bases))

    def as_share(self, node: Syntax) -> Node:
        return tree.Share(tuple(map(self.text, _named(node))))

    def as_repeat(self, node: Syntax, condition: Selection) -> Node:
        return tree.Repeat(
            self.one(condition), self.one([child for child in _named(node) if child not in condition])
        )

    def as_fallback(self, node: Syntax) -> Node:
        """A branch whose condition we do not follow, such as an exception's handler."""
        return tree.Choice(NOTHING, (self.one(_named(node)),))

    def as_choice(self, node: Syntax, condition: Selection) -> Node:
        branches = [child for child in _named(node) if child not in condition]
        return tree.Choice(self.one(condition), self.each(branches))

    def as_loop(self, _: Syntax, target: Selection, over: Selection, body: Selection) -> Node:
        return tree.Loop(self.one(target), self.one(over[:1]), self.one(body))

    def as_comprehension(self, node: Syntax) -> Node:
        body, *clauses = self.each(_named(node))
        for clause in reversed(clauses):
            if isinstance(clause, tree.Loop):
                body = tree.Loop(clause.target, clause.over, body)
            else:
                body = tree.Choice(clause, (body,))
        return body

    def as_return(self, node: Syntax) -> Node:
        return tree.Return(self.one(_named(node)))

    def as_import(
        self, _: Syntax, module: Selection, names: Selection, alias: Selection | None = None
    ) -> Node:
        imported = [self.text(name) for name in names]
        return special_forms.imports(self._word(module), imported, self._word(alias or []))

    def as_special(self, node: Syntax, name: str, *parts: Selection) -> Node:
        read = (tree.flatten(self._callee([child]) for child in part) for part in parts)
        return special_forms.REWRITES[name](*read)
