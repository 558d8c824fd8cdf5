"""Where the languages that are read from tokens depart from the C-like pattern."""

import re

from handrail.effects.scripts import tree
from handrail.effects.scripts.literals import perl_variable
from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.token_parser import PRECEDENCE, Parser
from handrail.effects.scripts.tokens import Kind
from handrail.effects.scripts.tree import NOTHING, Node, Text
from handrail.limits import Deadline

_GLOB = re.compile(r"(?<=[ (])<([\w/.~$]*\*[\w/.*]*)>")
_HEREDOC = re.compile(
    r"""<<~?(?P<quote>["']?)(?P<end>[A-Za-z_]\w*)(?P=quote)(?P<rest>.*\n)"""
    r"""(?P<body>(?:.*\n){0,2000}?)[ \t]*(?P=end)$""",
    re.MULTILINE,
)


class R(Parser):
    def braces(self) -> Node:
        return tree.Block(tuple(self.sequence("}")))

    def statement(self) -> Node:
        node = self.expression()
        return tree.Assign(self.operand(), node) if self.take("->", "->>") else node


class Awk(Parser):
    def braces(self) -> Node:
        return tree.Block(tuple(self.sequence("}")))

    def declaration(self) -> Node | None:
        return super().declaration() if self.peek().text == "function" else None

    def operand(self) -> Node:
        parts = [super().operand()]
        while self.at_operand() or (
            self.peek().text == "(" and not isinstance(parts[0], tree.Choice | tree.Loop)
        ):
            parts.append(super().operand())
        return parts[0] if len(parts) == 1 else tree.Template(tuple(parts))

    def suffix(self, node: Node) -> Node | None:
        return None if self.peek().spaced or isinstance(node, Text) else super().suffix(node)

    def expression(self, floor: int = 0) -> Node:
        node = super().expression(floor)
        match node:
            case tree.Operation("|", (command, tree.Assign(target, _))):
                return tree.Assign(target, tree.call("`", command))
        return node

    def keyword(self, word: str) -> Node | None:
        if word == "getline":
            target = self.primary() if self.at_operand() else tree.Name("$0")
            return tree.Assign(
                target, tree.call("getline", self.operand()) if self.take("<") else tree.Name("$0")
            )
        if word not in ("print", "printf"):
            return super().keyword(word)
        given: list[Node] = []
        while self.at_operand() or self.peek().text == "(" or self.take(","):
            given.append(self.expression(PRECEDENCE["|"]))
        text = tree.call("sprintf" if word == "printf" else "<line>", *given or [tree.Name("$0")])
        if self.peek().text in (">", ">>", "|"):
            operator = self.advance().text
            self.take("&")
            return tree.call(operator, self.operand(), text)
        return tree.call("print", text)


class Nix(Parser):
    def statement(self) -> Node:
        if self.peek().kind is Kind.NAME and self.peek(1).text == "=":
            target = self.name(self.advance().text)
            self.advance()
            return tree.Assign(target, self.expression(PRECEDENCE["in"]), declares=True)
        return self.expression()

    def item(self) -> Node:
        return self.expression()

    def braces(self) -> Node:
        bindings = self.sequence("}")
        if self.take(":"):  # the parameters of a file, which Nix calls by itself
            return self.expression()
        return tree.Items(
            tuple(tree.pair(b.target, b) if isinstance(b, tree.Assign) else b for b in bindings)
        )

    def primary(self) -> Node:
        if not self.take("["):
            return super().primary()
        items: list[Node] = []
        while self.peek().kind is not Kind.END and not self.take_on_any_line("]", ";", "}", ")", ","):
            self.skip_lines()
            items.append(self._selection())
        return tree.Items(tuple(items))

    def _selection(self) -> Node:
        node = self.primary()
        while self.take("."):
            node = tree.Member(node, self.advance().text)
        return node

    def operand(self) -> Node:
        self.skip_lines()
        node, given = self._selection(), []
        while self.at_operand() or self.peek().text in ("(", "[", "{"):
            given.append(self._selection())
        return tree.Call(node, tuple(given)) if given else node

    def keyword(self, word: str) -> Node | None:
        if word in ("let", "with"):
            statements = []
            while self.peek().kind is not Kind.END and not self.take_on_any_line(
                "in" if word == "let" else ";"
            ):
                self.skip_lines()
                statements.append(
                    self.advance().node if self.peek().text in tuple(";,)]}") else self.statement()
                )
            return tree.Block((*statements, self.expression()))
        if word == "if":
            condition = self.expression()
            return tree.Choice(
                condition, tuple(self.expression() for w in ("then", "else") if self.take_on_any_line(w))
            )
        parameters = [word]
        if not self.take(":"):
            return self.primary() if word == "rec" else None
        while self.peek(1).text == ":":
            parameters.append(self.advance().text)
            self.advance()
        return tree.closure(map(tree.Name, parameters), self.expression())


class Perl(Parser):
    def __init__(self, text: str, language: Language, deadline: Deadline) -> None:
        super().__init__(_GLOB.sub(r' glob("\1")', _HEREDOC.sub(_as_string, text)), language, deadline)

    def statement(self) -> Node:
        node = super().statement()
        if isinstance(node, tree.Choice | tree.Loop | tree.Repeat | tree.Function | tree.Block):
            return node
        if self.take("if", "unless"):
            return tree.Choice(self.expression(), (node,))
        if self.take("while", "until"):
            return tree.Repeat(self.expression(), node)
        return (
            tree.Loop(NOTHING, tree.call("<list>", *self.bare_arguments()), node)
            if self.take("for", "foreach")
            else node
        )

    def declaration(self) -> Node | None:
        return None

    def item(self) -> Node:
        if self.peek(1).text == "=>":
            return super().item()
        node = self.expression(PRECEDENCE["or"])
        return (
            tree.Items((tree.Pair(Text("handle"), node), self.item()), flat=True)
            if self.at_operand()
            else node
        )

    def name(self, text: str) -> Node:
        return perl_variable(text, self.peek().text) if text[:1] in "$@%" else tree.dotted(text)

    def suffix(self, node: Node) -> Node | None:
        if isinstance(node, tree.Function) and node.name:
            return None
        if self.peek().text == "{" and not self.peek().spaced and _is_variable(node):
            self.advance()
            key = (
                Text(self.advance().text)
                if self.peek(1).text == "}" and self.peek().text.isidentifier()
                else None
            )
            return tree.Index(node, tree.block([*filter(None, [key]), *self.sequence("}")]))
        return super().suffix(node)

    def bare_call(self, node: Node) -> Node | None:
        if (
            _is_variable(node)
            or isinstance(node, tree.Call)
            or (isinstance(node, tree.Name) and node.name.isupper() and node.name not in self.language.calls)
        ):
            return None
        call = super().bare_call(node)
        if isinstance(call, tree.Call) and self.at_operand():  # `map { ... } LIST`
            return tree.Call(call.callee, (*call.arguments, *self.bare_arguments()))
        return call

    def braces(self) -> Node:
        if self.peek().text == "}" or self.peek(1).text == "=>":
            return tree.Items(tree.flatten(self.sequence(")")))
        return tree.closure((), tree.Block(tuple(self.sequence("}"))))

    def keyword(self, word: str) -> Node | None:
        if word in ("my", "our", "local"):
            target = tree.Items(tuple(self.sequence(")"))) if self.take("(") else self.primary()
            return tree.Assign(target, NOTHING, declares=True)
        if word == "sub":
            name = self.advance().text if self.peek().kind is Kind.NAME else ""
            parameters = self.parameters() if self.take("(") else []
            return tree.closure(parameters, self.body(), name)
        return super().keyword(word)

    def loop(self) -> Node:
        self.take("my")
        target = self.name(self.advance().text) if self.peek().kind is Kind.NAME else NOTHING
        return tree.Loop(target, tree.call("<list>", self.primary()), self.body())


def _as_string(heredoc: re.Match[str]) -> str:
    """Pygments knows a heredoc only at the end of its line."""
    quote = heredoc["quote"] or '"'
    return quote + heredoc["body"].replace(quote, "\\" + quote) + quote + heredoc["rest"]


def _is_variable(node: Node) -> bool:
    return isinstance(node, tree.Index) or (isinstance(node, tree.Name) and node.name[:1] in "$@")
