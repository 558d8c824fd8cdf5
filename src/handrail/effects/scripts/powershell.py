"""Reads PowerShell into the common tree.

The tree-sitter grammar rejects everyday arguments such as `$HOME/work` and `--force=true`, and loses the
commands around them. Names are lowered here, since PowerShell ignores their case.
"""

import re

from handrail.effects.scripts import tree
from handrail.effects.scripts.literals import with_marks
from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.tree import NOTHING, Name, Node, Pair, Text
from handrail.limits import Deadline

_SPACE = r"(?>[ \t\r]|`\r?\n|<#[\s\S]*?(?:#>|\Z)|#.*)*+"
_LINES = rf"(?>{_SPACE}\n)*+{_SPACE}"
_VARIABLE = r"\$(?:\{([^}]*)\}|((?:\w+:(?=\w))?\w+))"
_TYPE = r"\[([A-Za-z][\w.]*)(?:\[[\w.,\s\[\]]*?\])?(?:\((?:[^()]|\([^()]*\))*\))?\]"
_BARE = r"""(?:[^\s|;(){},'"$`<>&]|`.|&(?![&\s])|\$(?![\w{(]))+"""
_END_OF_COMMAND = r"(?=[\n|;)}]|&&|\Z)"
_OPERATOR = r"-[A-Za-z]+\b|\.\.|\?\?|[-+*/%](?!=)"
_CMDLET = re.compile(
    r"(?:add|clear|compare|convert\w*|copy|export|format|get|group|import|invoke|measure|move|new|out|read|remove"
    r"|resolve|select|set|sort|split|start|stop|test|update|wait|write)-\w+"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Parser:
    def __init__(self, text: str, language: Language, deadline: Deadline) -> None:
        self._text = text
        self._language = language
        self._deadline = deadline
        self._position = 0
        self._functions = set(re.findall(r"(?:function|filter)\s+([\w-]+)", text.lower()))

    def script(self) -> Node:
        parameters, body = self._body("")
        if not parameters:
            return body
        return tree.call("<start>", tree.closure(parameters, body, "<script>"))

    def _take(self, pattern: str, after: str = _SPACE) -> re.Match[str] | None:
        self._deadline.check()
        match = re.compile(f"{after}(?:{pattern})", re.IGNORECASE).match(self._text, self._position)
        if match:
            self._position = match.end()
        return match

    def _body(self, closer: str = "}") -> tuple[list[Node], Node]:
        has_parameters = self._take(rf"(?:{_TYPE}{_LINES})*param\s*\(", _LINES)
        return self._parameters() if has_parameters else [], self._statements(closer)

    def _parameters(self) -> list[Node]:
        found = self._statements(")").statements
        return [item for node in found for item in (node.items if isinstance(node, tree.Items) else (node,))]

    def _statements(self, closer: str) -> tree.Block:
        found: list[Node] = []
        while not self._take(r"[)}]|\Z" if closer else r"\Z", _LINES):
            if not self._take(r"[;,)}\]]|&&|\|\|", _LINES):
                self._take("", _LINES)
                start = self._position
                found.append(self._statement())
                self._position += self._position == start
        return tree.Block(tuple(found))

    def _group(self) -> Node:
        """What stands in the next pair of brackets or braces."""
        return tree.block(self._statements(")").statements) if self._take(r"[({]", _LINES) else NOTHING

    def _statement(self) -> Node:
        if match := self._take(r"(?:function|filter)\s+([\w:-]+)"):
            listed = self._parameters() if self._take(r"\(") else []
            self._take(r"\{", _LINES)
            parameters, body = self._body()
            return tree.closure(listed or parameters, body, match[1].lower())
        if self._take(r"(?:if|elseif)\s*(?=\()"):
            condition, branches = self._group(), [self._group()]
            if self._take(r"(?=else(?:if)?\b)", _LINES):
                branches.append(self._statement())
            return tree.Choice(condition, tuple(branches))
        if self._take(r"foreach\s*\("):
            target = self._unary()
            self._take(r"in\b")
            return tree.Loop(target, self._statements(")"), self._group())
        if self._take(r"(?:while|until|for|switch)\s*(?=\()"):
            return tree.Repeat(self._group(), self._group())
        if self._take(r"(?:else|try|catch|finally|do|begin|process|end|default)\b[\s\w.,\[\]]*?(?=\{)"):
            return self._group()
        if self._take(r"return\b"):
            return tree.Return(self._pipeline())
        return self._pipeline()

    def _pipeline(self) -> Node:
        if self._take(r"""(?=[$(@\["'{!,-]|\d+\b(?![\w-]))"""):
            node = self._expression()
            if match := self._take(r"([-+*/]?=)"):
                self._take("", _LINES)
                return tree.assignment(node, match[1], self._statement())
            node = self._redirected(node)
        else:
            node = self._command(None)
        while self._take(r"\|(?!\|)", _LINES):
            self._take("", _LINES)
            node = self._command(node)
        return node

    def _redirected(self, node: Node) -> Node:
        while match := self._take(r"([\d*]?)(>>?)(&\d)?"):
            target = NOTHING if match[3] else self._argument()
            if not match[3] and match[1] in ("", "1", "*"):
                node = tree.call(match[2], target, node)
        return node

    def _command(self, piped: Node | None) -> Node:
        if self._take(_END_OF_COMMAND):
            return NOTHING
        self._take(r"&|\.(?=[\s(])")
        program = self._argument()
        name = program.text.lower() if isinstance(program, Text) else ""
        is_known = name in self._language.calls or name in self._functions or _CMDLET.fullmatch(name)
        if name in ("curl", "wget"):  # cmdlets on Windows, programs elsewhere
            is_known = re.compile(r"[^\n|;]*\s-(uri|method|body|outfile)\b", re.I).match(
                self._text, self._position
            )
        given: list[Node] = [] if piped is None else [Pair(Text("piped"), piped)]
        while not self._take(rf"{_END_OF_COMMAND}|(?=[\d*]?>)"):
            start = self._position
            given.append((self._parameter() if is_known else None) or self._arguments())
            self._position += self._position == start
        return self._redirected(tree.call(name, *given) if is_known else tree.call("&", program, *given))

    def _parameter(self) -> Node | None:
        if self._take(r"@(?=\w)"):
            match = self._take(r"(\w+)", "")
            return tree.Spread(Name(f"${match[1].lower()}")) if match else None
        if not (match := self._take(r"--?([A-Za-z]\w*)(:?)")):
            return None
        written, switches = match[1].lower(), self._language.switches
        known = (*switches, *self._language.parameters)
        name = written if written in known else next((n for n in known if n.startswith(written)), written)
        if not match[2] and (name in switches or self._take(rf"(?=-[A-Za-z])|{_END_OF_COMMAND}")):
            return Pair(Text(name), Text("true"))
        return Pair(Text(name), self._arguments())

    def _arguments(self) -> Node:
        items = [self._argument()]
        while self._take(","):
            self._take("", _LINES)
            items.append(self._argument())
        return items[0] if len(items) == 1 else tree.Items(tuple(items))

    def _argument(self) -> Node:
        self._take("")
        parts: list[Node] = []
        while True:
            if self._take(r"""(?=['"]|\$[\w{(])""" if parts else r"""(?=['"({]|\$[\w{(]|@[({'"])""", ""):
                start = self._position
                parts.append(self._suffixed(self._primary()))
                self._position += self._position == start  # a quote or brace that is never closed
            elif match := self._take(f"({_BARE})", ""):
                parts.append(Text(with_marks(match[1].replace("`", "")).replace("\\", "/")))
            else:
                return parts[0] if len(parts) == 1 else tree.Template(tuple(parts))

    def _expression(self, lists: bool = True) -> Node:
        node = self._list() if lists else self._unary()
        while match := self._take(f"({_OPERATOR})"):
            self._take("", _LINES)
            operator = match[1].lower()
            right = (
                self._expression(lists)
                if operator in ("-and", "-or")
                else self._list()
                if lists
                else self._unary()
            )
            node = tree.Operation(operator, (node, right))
        return node

    def _list(self) -> Node:
        items = [self._unary()]
        # In a list of parameters, the comma after a default value starts the next one.
        while self._take(rf",(?!{_LINES}(?:{_TYPE}{_LINES})*\$\w+\s*=|{_LINES}(?:{_TYPE}{_LINES})+\$)"):
            self._take("", _LINES)
            items.append(self._unary())
        return items[0] if len(items) == 1 else tree.Items(tuple(items))

    def _unary(self) -> Node:
        if self._take(r"!|-not\b"):
            return tree.negation(self._unary())
        if self._take(r"-join\b"):
            return tree.Operation("-join", (self._unary(), Text("")))
        if match := self._take(_TYPE):
            name = match[1].lower().removeprefix("system.")
            if self._take("(?=::)", ""):
                return self._suffixed(tree.Module(name))
            self._take("", _LINES)
            return tree.call("<characters>", self._unary()) if name == "char" else self._unary()
        self._take(r"[-+,]*")
        return self._suffixed(self._primary())

    def _suffixed(self, node: Node) -> Node:
        while True:
            if match := self._take(r"(?:\.|::)(\w+)(\(?)", ""):
                node = tree.Member(node, match[1].lower())
                node = tree.Call(node, self._method_arguments()) if match[2] else node
            elif self._take(r"\[", ""):
                node = tree.Index(node, self._expression())
                self._take(r"\]")
            else:
                return node

    def _method_arguments(self) -> tuple[Node, ...]:
        found: list[Node] = []
        while not self._take(r"\)|\Z", _LINES):
            self._take(",?", _LINES)
            self._take("", _LINES)
            start = self._position
            found.append(self._expression(lists=False))
            self._position += self._position == start
        return tuple(found)

    def _primary(self) -> Node:
        if match := self._take(_VARIABLE):
            return _variable(match)
        if match := self._take(r"@'\r?\n([\s\S]*?)(?:\r?\n'@|\Z)|'((?>[^']|'')*+)'"):
            return Text(with_marks(match[1] or (match[2] or "").replace("''", "'")))
        if match := self._take(r'(@"\r?\n|")'):
            return self._string('"' if match[1] == '"' else r'\r?\n"@')
        if self._take(r"@\{"):
            return self._map()
        if self._take(r"@\("):
            return tree.call("<list>", *self._statements(")").statements)
        if self._take(r"\$?(?=\()"):
            return self._group()
        if self._take(r"\{"):
            return tree.closure(*self._body())
        match = self._take(r"(\w+)")
        return Text(with_marks(match[1])) if match else NOTHING

    def _map(self) -> Node:
        pairs: list[Node] = []
        while match := self._take(r"""[;\s]*['"]?([^\s='"}]+)['"]?\s*=""", _LINES):
            pairs.append(Pair(Text(match[1].lower()), self._statement()))
        return tree.Block((self._statements("}"), tree.Items(tuple(pairs))))

    def _string(self, closer: str) -> Node:
        parts: list[Node] = []
        while not self._take(rf'{closer}(?!")|\Z', ""):
            if self._take(r"\$(?=\()", ""):
                parts.append(self._group())
            elif match := self._take(_VARIABLE, ""):
                parts.append(_variable(match))
            elif match := self._take(r'`([\s\S])|"?(")|([\s\S][^"$`\r\n]*)', ""):
                text = _ESCAPES.get(match[1], match[1]) or match[2] or match[3]
                parts.append(Text(with_marks(text).replace("\\", "/")))
        return parts[0] if len(parts) == 1 else tree.Template(tuple(parts))


def _variable(match: re.Match[str]) -> Node:
    scope, _, name = (match[1] or match[2] or "").lower().rpartition(":")
    if name in ("true", "false"):
        return Text(name)
    return tree.Member(Name("env:"), name) if scope == "env" else Name(f"${name}")
