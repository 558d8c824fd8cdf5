"""Lists, pipelines and compound commands.

Each level of nesting must cost few Python frames, so that MAX_NESTING levels fit the default recursion
limit. That is why lists and chains share one method, and quotes are read without recursion.
"""

import re
from contextlib import suppress

from msgspec.structs import replace

from handrail.limits import MAX_COMMAND_CHARS, UncheckedError
from handrail.shell import contexts
from handrail.shell.conditions import CONNECTIVE, read_condition
from handrail.shell.cursor import Cursor, MalformedError, keywords
from handrail.shell.redirects import REDIRECT, UNCLEAR_HEREDOC
from handrail.shell.simple import PLAIN_WORD, SimpleReader
from handrail.shell.source import Source
from handrail.shell.syntax import (
    Background,
    Case,
    Chain,
    Command,
    Condition,
    For,
    Function,
    If,
    Literal,
    Negation,
    Pipeline,
    Redirected,
    Script,
    Simple,
    Subshell,
    While,
    Word,
)
from handrail.shell.words import is_balanced

_OPENERS = ("if", "while", "until", "for", "select", "case", "{", "[[")
_CLOSERS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")
_OPENING_WORDS = [Word((Literal(opener, False),)) for opener in _OPENERS]
_KEYWORD = keywords((*_OPENERS, *_CLOSERS, "function", "coproc", "in", "]]", "!"))
_COMPOUND = re.compile(rf"\(|{keywords(_OPENERS).pattern}")
_LIST_END = re.compile(rf"\)|;[;&]|\Z|{keywords(_CLOSERS).pattern}")
_PIPELINE_PREFIX = re.compile(
    rf"{keywords('!').pattern}|{keywords(['time']).pattern}"
    rf"(?:[ \t]+{keywords(['-p']).pattern})?(?:[ \t]+{keywords(['--']).pattern})?"
)
_PIPE = re.compile(r"\|(?!\|)&?")
_SEPARATOR = re.compile(r"&|;(?![;&])")
_ARM_END = re.compile(r";;&?|;&")
_HEREDOC = re.compile(r"(?<!<)<<(?!<)")
_EMPTY_PARENTHESES = re.compile(r"[ \t]*\([ \t]*\)")
_PLAIN_NAME = re.compile(PLAIN_WORD)
_COPROCESS_NAME = re.compile(rf"{PLAIN_WORD}[ \t]*(?<!=)(?={_COMPOUND.pattern})")


def parse(text: str) -> Script:
    """Parse Bash. Raises ShellSyntaxError if it is not, and UncheckedError past a limit."""
    if len(text) > MAX_COMMAND_CHARS:
        raise UncheckedError(f"the command is longer than {MAX_COMMAND_CHARS:,} characters")
    parser = Parser(Source(text))
    try:
        script = parser.script()
        parser.expect_end()
    except MalformedError as error:
        raise parser.refusal(error.cause, error.offset) from None
    except RecursionError:  # the caller had already used much of the stack
        raise UncheckedError("the command is nested too deeply") from None
    return script


class Parser(SimpleReader):
    def __init__(self, written: Source, outer: Cursor | None = None) -> None:
        super().__init__(written, outer)
        self._not_arithmetic: set[int] = set()

    def script(self, one_line: bool = False) -> Script:
        """Read commands up to whatever could close them, which is left for the caller."""
        commands: list[Command] = []
        while self.skip_lines() and not _LIST_END.match(self.text, self.position):
            command = self._pipeline()
            rest = []
            while (char := self.peek()) and (connective := self.take(CONNECTIVE)):
                self.skip_lines()
                rest.append((connective[0], self._pipeline()))
            if rest:
                command = Chain(command, tuple(rest))
            commands.append(Background(command) if char == "&" else command)
            separated = char and self.take(_SEPARATOR)
            at_line_end = self.peek() in ("\n", "#")
            if at_line_end and one_line:
                self.end_line()
                return Script(tuple(commands))
            if not (separated or at_line_end):
                break
        if one_line:
            self.expect_end()
        return Script(tuple(commands))

    def expect_end(self) -> None:
        if self.position < len(self.text):
            raise self.error("a bracket, keyword or operator is out of place")

    def substitution(self, closer: str) -> Script:
        opened = self.position
        self.descend()
        outer_heredocs, was_inside = self.heredocs, self.in_substitution
        self.heredocs, self.in_substitution = [], True
        ends_blindly = self.text.startswith("(", opened)  # Bash only counts parentheses after `$((` or `<((`
        try:
            body = self.script()
            self.close(closer, "a substitution", opened)
        except MalformedError as error:
            if closer == "}" or ends_blindly:  # Bash may not look inside these yet
                raise self.refusal(error.cause, error.offset) from None
            raise
        # `${ commands; }` is new in Bash 5.3. Older versions end it at the first brace.
        if closer == "}" and self.text.find("}", opened) < self.position - 1:
            raise self.refusal("versions of Bash disagree on where a substitution in braces ends", opened)
        if ends_blindly and not is_balanced(self.reread(opened)[:-1], "()"):
            raise self.refusal("a substitution that starts with a parenthesis has no clear end", opened)
        if self.heredocs:
            if outer_heredocs or ends_blindly or closer == "}":
                raise self.refusal(UNCLEAR_HEREDOC, opened)
            outer_heredocs += self.heredocs
            outer_heredocs[0] = replace(
                outer_heredocs[0], left_at=outer_heredocs[0].left_at or self.position - 1
            )
        self.heredocs, self.in_substitution = outer_heredocs, was_inside
        self.depth -= 1
        return body

    def arithmetic(self) -> Word | None:
        start = self.position
        if start in self._not_arithmetic or not self.accept("(("):
            return None
        self.descend()
        earlier_heredocs = len(self.heredocs)
        expression = self.word(contexts.ARITHMETIC)
        self.depth -= 1
        if self.accept("))"):
            return expression
        self.close(")", "a parenthesis", start)
        # Outside a substitution, Bash loses its place here and runs the heredoc's body.
        if _HEREDOC.search(self.reread(start)) and not self.text.endswith("$", 0, start):
            raise self.refusal("a heredoc is inside two opening parentheses with no space between", start)
        self._not_arithmetic.add(start)
        del self.heredocs[earlier_heredocs:]
        self.position = start
        return None

    def deferred_script(self, source: Source) -> Script:
        parser = Parser(source, self)
        parser.descend()
        commands: list[Command] = []
        # Bash runs each line before it reads the next, and stops at a broken one.
        with suppress(MalformedError):
            while parser.skip_lines():
                commands += parser.script(one_line=True).commands
        return Script(tuple(commands))

    def deferred_text(self, source: Source) -> Word:
        if self.written.parent:
            self.count_reread(len(source.text))
        return Parser(source, self).expanded_text()

    def _pipeline(self) -> Command:
        negated = prefixed = False
        while prefix := self.take(_PIPELINE_PREFIX):
            prefixed = True
            negated ^= prefix[0] == "!"
            self.peek()
        commands: list[Command] = []
        while commands or not (prefixed and self.peek() in "\n;#)"):
            start = self.position
            if self.text.startswith("(", start) or _KEYWORD.match(self.text, start):
                commands.append(self._keyword_command())
            else:
                simple = self.simple()
                commands.append(self._short_function(simple, start) if self.peek() == "(" else simple)
            if self.peek() != "|" or not self.take(_PIPE):
                break
            self.skip_lines()
        command = commands[0] if len(commands) == 1 else Pipeline(tuple(commands)) if commands else Script(())
        return Negation(command) if negated else command

    def _keyword_command(self) -> Command:
        if self._accept_keyword("function"):
            name = self._name("the name of a function")
            self.take(_EMPTY_PARENTHESES)
            self.skip_lines()
            return Function(name, self._compound())
        if self._accept_keyword("coproc"):
            return Background(self._coprocess())
        return self._compound()

    def _coprocess(self) -> Command:
        self.peek()
        if _COMPOUND.match(self.text, self.position) or self.take(_COPROCESS_NAME):
            return self._compound()
        start = self.position
        self.descend()
        command = self.simple()
        self.depth -= 1
        if self.peek() == "(" or any(word in _OPENING_WORDS for word in command.words[1:2]):
            raise self.refusal("the name of a coprocess is not plain text", start)
        return command

    def _short_function(self, head: Simple, start: int) -> Function:
        name = self.text[start : self.position].rstrip(" \t")
        if len(head.words) != 1 or head.assignments or head.redirects or not self.take(_EMPTY_PARENTHESES):
            raise self.error("a parenthesis is out of place")
        self.skip_lines()
        return Function(name, self._compound())

    def _compound(self) -> Command:
        start = self.position
        command: Command
        if (expression := self.arithmetic()) is not None:
            command = Condition((expression,))
        elif opener := self.take(_COMPOUND):
            self.descend()
            match opener[0]:
                case "(":
                    command = Subshell(self._body())
                    self.close(")", "a parenthesis", start)
                case "{":
                    command = self._body("}")
                case "[[":
                    command = read_condition(self)
                case "if":
                    command = self._if()
                case "case":
                    command = self._case()
                case "for" | "select":
                    command = self._for()
                case _:
                    command = While(self._body("do"), self._body("done"))
            self.depth -= 1
        else:
            raise self.error("a keyword is out of place, or a function has no body")
        redirects = []
        end = self.position
        while self.peek() and (operator := self.take(REDIRECT)):
            redirects.append(self.redirect(operator))
            end = self.position
        return Redirected(command, tuple(redirects), *self.span(start, end)) if redirects else command

    def _accept_keyword(self, keyword: str) -> bool:
        match = _KEYWORD.match(self.text, self.position)
        return match is not None and match[0] == keyword and self.accept(keyword)

    def _expect_keyword(self, keyword: str) -> None:
        if not self._accept_keyword(keyword):
            raise self.error(f"`{keyword}` is missing")

    def _body(self, closer: str = "") -> Script:
        body = self.script()
        if not body.commands:
            raise self.error("a command is missing")
        if closer:
            self._expect_keyword(closer)
        return body

    def _name(self, purpose: str) -> str:
        """Read a word that Bash does not expand."""
        self.expect_word(purpose)
        start = self.position
        self.take(_PLAIN_NAME)  # read apart, so that `function f+(ls)` is not an extended glob
        self.word()
        return self.text[start : self.position]

    def _if(self) -> If:
        branches = [(self._body("then"), self._body())]
        while self._accept_keyword("elif"):
            branches.append((self._body("then"), self._body()))
        otherwise = self._body() if self._accept_keyword("else") else None
        self._expect_keyword("fi")
        return If(tuple(branches), otherwise)

    def _for(self) -> For | While:
        self.peek()
        if (header := self.arithmetic()) is not None:
            return While(Script((Condition((header,)),)), self._body(self._open_loop()))
        name = self._name("the variable of a loop")
        self.skip_lines()
        if not self._accept_keyword("in"):
            return For(name, None, self._body(self._open_loop()))
        items = []
        while self.at_word():
            items.append(self.word())
        return For(name, tuple(items), self._body(self._open_loop()))

    def _open_loop(self) -> str:
        """Pass the start of a `for` loop's body, and return the keyword that ends it."""
        self.peek()
        self.accept(";")
        self.skip_lines()
        if self._accept_keyword("{"):
            return "}"
        self._expect_keyword("do")
        return "done"

    def _case(self) -> Case:
        self.expect_word("the subject of `case`")
        subject = self.word()
        self.skip_lines()
        self._expect_keyword("in")
        arms = []
        self.skip_lines()
        while not self._accept_keyword("esac"):
            self.accept("(")
            patterns: list[Word] = []
            while not patterns or (self.peek() and self.accept("|")):
                self.expect_word("a pattern of `case`")
                patterns.append(self.word())
            self.close(")", "a pattern of `case`", self.position)
            arms.append((tuple(patterns), self.script()))
            if not self.take(_ARM_END):
                self._expect_keyword("esac")
                break
            self.skip_lines()
        return Case(subject, tuple(arms))
