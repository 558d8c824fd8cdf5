"""Reads the tokens of a language with C-like brackets into the common tree. It skips what it cannot place."""

from handrail.effects.scripts import tree
from handrail.effects.scripts.literals import name_or_hole
from handrail.effects.scripts.special_forms import imports
from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.tokens import Kind, Token, tokenize
from handrail.effects.scripts.tree import NOTHING, Node, Text
from handrail.limits import Deadline

_ASSIGNMENTS = ("=", "<-", "<<-", "+=", "-=", ".=", "|=", ":=")
_LEVELS = (
    "or and",
    " ".join(_ASSIGNMENTS),
    "? ?:",
    "|| // &&",
    "== != < > <= >= =~ !~ ~ eq ne in as",
    "| & << >> ..",
    "+ - . ++",
    "* / % %in% |> %>%",
)
PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_CLOSERS = (")", "]", "}")
_DECLARERS = ("def", "my", "our", "local", "var", "val", "final", "static", "private", "public")
_KEYWORDS = ("if", "unless", "else", "elsif", "for", "foreach", "while", "until", "then")


class Parser:
    def __init__(self, text: str, language: Language, deadline: Deadline) -> None:
        self.language = language
        self._deadline = deadline
        self._tokens = tokenize(
            text, language, lambda code: type(self)(code, language, deadline).script(), deadline
        )
        self._position = 0

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def advance(self) -> Token:
        self._deadline.check()
        token = self.peek()
        self._position += 1
        return token

    def take(self, *texts: str) -> bool:
        found = self.peek().text in texts
        self._position += found
        return found

    def take_on_any_line(self, *texts: str) -> bool:
        start = self._position
        self.skip_lines()
        if self.take(*texts):
            return True
        self._position = start
        return False

    def skip_lines(self) -> None:
        while self.take("\n"):
            pass

    def at_operand(self) -> bool:
        token = self.peek()
        is_word = token.kind is Kind.NAME and token.text not in PRECEDENCE and token.text not in _KEYWORDS
        return is_word or token.kind is Kind.VALUE

    def script(self) -> Node:
        return tree.Block(tuple(self.sequence("")))

    def sequence(self, closer: str) -> list[Node]:
        """Statements, arguments or items, up to the closing bracket."""
        found: list[Node] = []
        while self.peek().kind is not Kind.END and not (closer and self.take(*_CLOSERS)):
            self._deadline.check()
            start = self._position
            if not self.take("\n", ";", ",", *_CLOSERS):
                found.append(self.item() if closer in (")", "]") else self.statement())
            self._position += self._position == start
        return found

    def item(self) -> Node:
        if self.peek().kind in (Kind.NAME, Kind.VALUE) and self.peek(1).text in ("=", ":", "=>"):
            key = self.advance()
            self.advance()
            return tree.pair(tree.Name(key.text) if key.text else key.node, self.expression())
        return self.expression()

    def statement(self) -> Node:
        if self.take("{"):
            return tree.Block(tuple(self.sequence("}")))
        if self.take("import"):
            words = []
            while self.peek().kind is not Kind.END and not self.take("\n", ";"):
                words.append(f" {token.text} " if (token := self.advance()).text == "as" else token.text)
            return imports("", ["".join(words)])
        if self.take("try", "finally", "catch"):
            return tree.Choice(self.primary() if self.peek().text == "(" else NOTHING, (self.body(),))
        if self.take("class"):
            name = self.advance().text
            while self.peek().kind is not Kind.END and self.peek().text != "{":
                self.advance()
            return tree.Class(name, self.statement())
        return self.declaration() or self.expression()

    def declaration(self) -> Node | None:
        """`def a = 1`, `String a = b`, `void f(a) {`."""
        words = 0
        while self.peek(words).kind is Kind.NAME and self.peek(words).text not in (
            *_KEYWORDS,
            "return",
            "new",
        ):
            words += 1
        first, following = self.peek().text, self.peek(words).text
        if words < 2 or not (
            first in (*_DECLARERS, "void", "function") or first[0].isupper() or following == "="
        ):
            return None
        self._position += words - 1
        name = self.advance().text
        if self.take("("):
            return tree.closure(self.parameters(), self.body(), name)
        return tree.Assign(tree.Name(name), self.expression() if self.take("=") else NOTHING, declares=True)

    def parameters(self) -> list[Node]:
        found: list[Node] = []
        while self.peek().kind is not Kind.END and not self.take(")", "->"):
            token = self.advance()
            if token.kind is Kind.NAME and self.take("="):
                found.append(tree.Assign(tree.Name(token.text), self.expression()))
            elif token.kind is Kind.NAME and self.peek().text in (",", ")", "->"):
                found.append(tree.Name(token.text))
        return found

    def body(self) -> Node:
        self.skip_lines()
        return self.statement()

    def expression(self, floor: int = 0) -> Node:
        left = self.operand()
        while (level := PRECEDENCE.get(operator := self.peek().text, 0)) > floor:
            self.advance()
            if operator in _ASSIGNMENTS:
                left = tree.assignment(left, operator, self.expression(level - 1))
            elif operator == "?":
                chosen = self.expression()
                self.take_on_any_line(":")
                left = tree.Choice(left, (chosen, self.expression(level - 1)))
            elif operator != "++":
                left = tree.operation(operator, [left, self.expression(level)])
        return left

    def operand(self) -> Node:
        self.skip_lines()
        if self.take("!", "not"):
            return tree.negation(self.operand())
        while self.take("-", "+", "++", "--", "\\", "&", "*", "@", "new"):
            pass
        node = self.primary()
        while (longer := self.suffix(node)) is not None:
            node = longer
        return node

    def suffix(self, node: Node) -> Node | None:
        token = self.peek()
        if isinstance(node, tree.Choice | tree.Loop | tree.Repeat):
            return None
        if self.take_on_any_line(*self.language.member_signs):
            return tree.Member(node, self.advance().text) if self.peek().kind is Kind.NAME else node
        if self.take("("):
            return tree.Call(node, tree.flatten(self.sequence(")")))
        if not token.spaced and self.take("["):
            key = tree.block(self.sequence("]"))
            return tree.Index(node, key.items[0] if isinstance(key, tree.Items) and key.items else key)
        return self.bare_call(node) if self.language.bare_calls else None

    def bare_call(self, node: Node) -> Node | None:
        if self.peek().text == "{" and isinstance(node, tree.Call):
            return tree.Call(node.callee, (*node.arguments, self.primary()))
        if not isinstance(node, tree.Name | tree.Member) or not (
            self.at_operand() or self.peek().text == "{"
        ):
            return None
        if self.peek().text == "{":
            return tree.Call(node, (self.primary(),))
        return tree.Call(node, tree.flatten(self.bare_arguments()))

    def bare_arguments(self) -> list[Node]:
        found = [self.item()]
        while self.take(","):
            self.skip_lines()
            found.append(self.item())
        return found

    def primary(self) -> Node:
        if self.peek().text in (*_CLOSERS, ";", ",") or self.peek().kind is Kind.END:
            return NOTHING
        token = self.advance()
        if token.kind is Kind.VALUE:
            return token.node
        if token.kind is Kind.NAME:
            return self.keyword(token.text) or self.name(token.text)
        if token.text == "(":
            items = self.sequence(")")
            is_one = len(items) == 1 and not isinstance(items[0], tree.Pair)
            return items[0] if is_one else tree.Items(tree.flatten(items), flat=True)
        if token.text == "[":
            return tree.Items(tree.flatten(self.sequence("]")))
        return self.braces() if token.text == "{" else NOTHING

    def name(self, text: str) -> Node:
        return name_or_hole(text)

    def braces(self) -> Node:
        ahead = 0
        while self.peek(ahead).kind is Kind.NAME or self.peek(ahead).text == ",":
            ahead += 1
        parameters = self.parameters() if self.peek(ahead).text == "->" else []
        return tree.closure(parameters, tree.Block(tuple(self.sequence("}"))))

    def keyword(self, word: str) -> Node | None:
        match word:
            case "if" | "unless" | "elsif":
                condition, branches = self.primary(), [self.body()]
                if self.take_on_any_line("elsif"):
                    branches.append(self.keyword("if") or NOTHING)
                elif self.take_on_any_line("else"):
                    branches.append(self.body())
                return tree.Choice(
                    tree.negation(condition) if word == "unless" else condition, tuple(branches)
                )
            case "while" | "until":
                return tree.Repeat(self.primary(), self.body())
            case "for" | "foreach":
                return self.loop()
            case "function":
                self.take("(")
                return tree.closure(self.parameters(), self.body())
            case "return":
                return tree.Return(NOTHING if self.peek().text == "\n" else self.expression())
            case "true" | "false" | "TRUE" | "FALSE":
                return Text(word.lower())
            case "null" | "NULL" | "undef":
                return tree.Block(())
        return None

    def loop(self) -> Node:
        self.take("(")
        self.take(*_DECLARERS)
        if self.peek(2).text in ("in", ":"):
            self.advance()  # a type
        if self.peek(1).text not in ("in", ":"):
            return tree.Block((*self.sequence(")"), self.body()))
        target = self.name(self.advance().text)
        self.advance()
        return tree.Loop(target, tree.block(self.sequence(")")), self.body())
