"""Plays shell code out on the pretend machine.

Every branch of a command is played, since any may be taken. In a saved script, a branch that its
arguments rule out is skipped: `./manage.sh test` does not answer for `./manage.sh destroy`.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase

from handrail.effects import redirects, repeats
from handrail.effects.builtins import BUILTINS, DECLARERS, test_outcome
from handrail.effects.expansion import Expander
from handrail.effects.machine import Machine
from handrail.effects.model import Run
from handrail.effects.paths import LONGEST_PATTERN, is_glob
from handrail.effects.programs import run_program
from handrail.effects.programs.code import run_traps
from handrail.effects.saved import parse_saved
from handrail.effects.scope import Replaced
from handrail.effects.values import ANYTHING, EMPTY, UNSET, Value, is_known, join
from handrail.shell import parse, syntax

_MAX_VARIANTS = 4
_MAX_LINES_READ = 200
_COST_OF_PASSING = 32  # a word to a command


class Interpreter:
    """Each `run` method takes what is on standard input, and returns what goes to standard output."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.expander = Expander(machine, self._substitute)
        self.succeeded: bool | None = None  # of the last command, if we can tell
        self._file_test: tuple[str, bool] | None = None  # the last command's path, and whether absence passes
        self.leaving = ""  # "exit" or "return", while a saved script unwinds
        self.local_frames: list[dict[str, list[Value] | None]] = []  # what `local` has hidden
        self._active_calls: dict[str, tuple[int, int]] = {}  # function: (doubt, forks) at its start
        self._finished_calls: dict[tuple[str, ...], Value] = {}
        self._forks = 0
        self._in_variants = False
        self._parsed_again = 0  # offsets in code that a command runs say nothing about the call's text

    def run_call(self, command: str) -> None:
        self.machine.show(join([self.run(parse(command), EMPTY), run_traps(self)]))

    def run_code(self, code: Value, stdin: Value = EMPTY) -> Value:
        scope = self.machine.scope
        outer_sources = scope.unknown_text_sources
        scope.unknown_text_sources = outer_sources | code.sources
        self._parsed_again += 1
        try:
            with self.machine.nested():
                return self.run(parse_saved(code.text) if scope.saved else parse(code.text), stdin)
        finally:
            self._parsed_again -= 1
            scope.unknown_text_sources = outer_sources

    def run_command(self, words: list[Value], stdin: Value = EMPTY) -> Value:
        if not words:
            return EMPTY
        self.succeeded = None
        self.machine.spend(len(words) * _COST_OF_PASSING)
        if builtin := BUILTINS.get(words[0].text):
            self.machine.record(Run((words[0].text,) if builtin.takes_data else tuple(w.text for w in words)))
            output = builtin.run(self, words[1:], stdin)
            if words[0].text in ("[", "test"):
                self._note_file_test(words[1:])
        else:
            with self.machine.nested():
                output = run_program(self, words, stdin)
            self.succeeded, self.leaving = None, ""
        if output.text is not stdin.text:
            self.machine.spend(len(output.text))
        return output

    def run(self, node: syntax.Command, stdin: Value) -> Value:  # noqa: C901 - one arm for each kind of node
        self._file_test = None
        match node:
            case syntax.Simple():
                return self._simple(node, stdin)
            case syntax.Script():
                return self._script(node, stdin)
            case syntax.Pipeline():
                return self._pipeline(node, stdin)
            case syntax.Chain():
                return self._chain(node, stdin)
            case syntax.Subshell():
                return self._forked(node.body, stdin)
            case syntax.Background():
                return self._forked(node.command, Value("") if stdin is EMPTY else stdin)
            case syntax.Negation():
                output = self.run(node.command, stdin)
                self.succeeded = None if self.succeeded is None else not self.succeeded
                self._file_test = self._file_test and (self._file_test[0], not self._file_test[1])
                return output
            case syntax.If():
                return self._if(node, stdin)
            case syntax.While():
                return self._while(node, stdin)
            case syntax.For():
                return self._for(node, stdin)
            case syntax.Case():
                return self._case(node, stdin)
            case syntax.Function():
                self.machine.scope.own().functions[node.name] = node.body
            case syntax.Condition():
                words = [self.expander.text(word) for word in node.words]
                self.succeeded = test_outcome(words)
                self._note_file_test(words)
            case syntax.Redirected():
                self._point_at(node)
                streams = redirects.open_streams(node.redirects, self.expander, self.machine, stdin)
                output = self.run(node.command, streams.stdin)
                self._point_at(node)
                return streams.deliver(output, self.machine)
        return EMPTY

    def _point_at(self, node: syntax.Simple | syntax.Redirected) -> None:
        if not self._parsed_again:
            self.machine.span = (node.start, node.end)

    def _script(self, node: syntax.Script, stdin: Value) -> Value:
        outputs = []
        for command in node.commands:
            scope = self.machine.scope
            if scope.cwd_before_doubtful_cd:
                scope.cwd_if_cd_failed, scope.cwd_before_doubtful_cd = scope.cwd_before_doubtful_cd, ""
            outputs.append(self.run(command, stdin))
            if self.leaving:
                break
        return join(outputs)

    def _forked(self, node: syntax.Command, stdin: Value) -> Value:
        self._forks += 1
        with self.machine.subprocess():
            output = self.run(node, stdin)
            if self.machine.scope.traps:
                output = join([output, run_traps(self)])
        self._forks -= 1
        self.leaving = ""
        return output

    def _pipeline(self, node: syntax.Pipeline, stdin: Value) -> Value:
        for command in node.commands:
            output = self._forked(command, stdin)
            stdin = Value("") if output is EMPTY else output  # EMPTY itself means that nothing is piped in
        return output

    def _note_file_test(self, words: list[Value]) -> None:
        match [word.text for word in words if word.text != "]"]:
            case [*negation, "-e" | "-f" | "-s", name] if negation in ([], ["!"]):
                self._file_test = (self.machine.locate(name), bool(negation))

    def _ruled_out(self, when_succeeded: bool) -> bool:
        return self.machine.scope.saved and self.succeeded is when_succeeded

    @contextmanager
    def _branch(self, certain: bool = False) -> Iterator[None]:
        """Code that may not run. The values that it replaces stay possible afterwards."""
        scope = self.machine.scope
        if certain and scope.saved:
            yield
            return
        self.machine.deadline.check()
        replaced: Replaced = {}
        outer, scope.replaced = scope.replaced, replaced
        scope.doubt += 1
        yield
        scope.doubt -= 1
        self.succeeded, self._file_test, scope.replaced = None, None, outer
        for name, (items, earlier) in replaced.items():
            if outer is not None:
                outer.setdefault(name, (items, earlier))
            if len(items) == 1 and items[0].text not in ("", UNSET) and scope.variables.get(name) != items:
                scope.earlier_values[name] = [*earlier, items[0]][-_MAX_VARIANTS:]

    def _chain(self, node: syntax.Chain, stdin: Value) -> Value:
        outputs = [self.run(node.first, stdin)]
        rest, test = deque(node.rest), self._file_test
        while rest and self.machine.scope.saved and self.succeeded is not None and not self.leaving:
            operator, command = rest.popleft()
            if not self._ruled_out(operator == "||"):
                outputs.append(self.run(command, stdin))
        if rest and not self.leaving:
            with self._branch():
                for operator, command in rest:
                    if operator == "||":  # a failed `cd` is seen to
                        self.machine.scope.cwd_before_doubtful_cd = ""
                    test = test if test and test[1] == (operator == "&&") else None
                    with self.machine.lacking(test[0] if test else ""):
                        outputs.append(self.run(command, stdin))
        return join(outputs)

    def _if(self, node: syntax.If, stdin: Value) -> Value:
        outputs, certain = [], True
        lacked = {True: "", False: ""}  # by the outcome of the condition
        for condition, body in node.branches:
            outputs.append(self.run(condition, stdin))
            lacked[True] = ""
            if self._file_test:
                lacked[self._file_test[1]] = self._file_test[0]
            self.machine.scope.cwd_before_doubtful_cd = ""
            if self._ruled_out(False):
                continue
            taken = self._ruled_out(True)
            certain &= taken
            with self._branch(certain), self.machine.lacking(lacked[True]):
                outputs.append(self.run(body, stdin))
            if taken:
                return join(outputs)
        if node.otherwise:
            with self._branch(certain), self.machine.lacking(lacked[False]):
                outputs.append(self.run(node.otherwise, stdin))
        return join(outputs)

    def _while(self, node: syntax.While, stdin: Value) -> Value:
        stdin = self.machine.load(stdin)
        lines = list(dict.fromkeys(stdin.text.splitlines()))
        inputs = [stdin.with_text(line) for line in lines] if 1 < len(lines) <= _MAX_LINES_READ else [stdin]
        outputs = []
        inputs = inputs if len(lines) <= _MAX_LINES_READ else [stdin.opaque()]
        passes = self._passes_of_while(node, stdin) or len(inputs)
        for line in inputs:
            outputs.append(self.run(node.condition, line))
            if self._ruled_out(False) and _starts_with(node.condition, "getopts"):
                break
            with self._branch(), self.machine.repeated(passes, len(inputs)):
                outputs.append(self.run(node.body, line))
        return join(outputs)

    def _passes_of_while(self, node: syntax.While, stdin: Value) -> int:
        match node.condition.commands:
            case [syntax.Condition(words=[header])]:
                texts = (part.text for part in header.parts if isinstance(part, syntax.Literal))
                return repeats.passes_of_counter("".join(texts))
        return len(stdin.text.splitlines()) if stdin.known else self.machine.piped_numbers()

    def _for(self, node: syntax.For, stdin: Value) -> Value:
        scope = self.machine.scope
        machine, recorded = self.machine, len(self.machine.effects)
        items = scope.arguments[1:] if node.items is None else self.expander.fields(node.items)
        passes = sum(len(machine.paths(item)) if is_glob(item.text) else 1 for item in items)
        passes += repeats.left_out_of_ranges(node.items or ())
        passes += max(repeats.length_of_seq(machine.effects[recorded:]) - 1, 0)
        outputs, distinct = [], dict.fromkeys(items)
        for item in distinct:
            scope.assign(node.name, item)
            with self._branch(), machine.repeated(max(passes, 1), len(distinct)):
                outputs.append(self.run(node.body, stdin))
        return join(outputs)

    def _case(self, node: syntax.Case, stdin: Value) -> Value:
        subject = self.expander.text(node.subject)
        outputs = []
        for words, body in node.arms:
            patterns = [self.expander.text(word).text for word in words]
            are_plain = all(is_known(pattern) and len(pattern) <= LONGEST_PATTERN for pattern in patterns)
            decidable = self.machine.scope.saved and subject.known and are_plain
            if decidable and not any(fnmatchcase(subject.text, pattern) for pattern in patterns):
                continue
            with self._branch(decidable):
                outputs.append(self.run(body, stdin))
            if decidable:
                break
        return join(outputs)

    def _substitute(self, part: syntax.CommandSubstitution | syntax.ProcessSubstitution) -> Value:
        span = self.machine.span
        if isinstance(part, syntax.ProcessSubstitution) and part.direction == ">":
            return self.machine.pipe_to(lambda data: self._forked(part.body, data))
        with self.machine.subprocess():
            output = self.run(part.body, EMPTY)
        self.machine.span, self.leaving = span, ""
        if isinstance(part, syntax.ProcessSubstitution):
            return self.machine.pipe_from(output)
        output = self.machine.load(output)
        return output.with_text(output.text.rstrip("\n")) if output.text.endswith("\n") else output

    def _simple(self, node: syntax.Simple, stdin: Value) -> Value:
        self.machine.deadline.check()
        if self._in_variants:
            return self._simple_once(node, stdin)
        scope, expander = self.machine.scope, self.expander
        seen_outside, expander.variants_seen = expander.variants_seen, 0
        cwd, other_cwd = scope.cwd, scope.cwd_if_cd_failed
        output = self._simple_once(node, stdin)
        variants, expander.variants_seen = expander.variants_seen, seen_outside
        if not variants and not other_cwd:
            return output
        # Play it again as it would run had a branch been skipped, or a `cd` failed.
        self._in_variants = True
        for expander.variant in range(0 if other_cwd else 1, variants + 1):
            with self.machine.subprocess() as other, self.machine.repeated(0, 1):
                other.cwd = other_cwd or cwd
                output = join([output, Value("", self._simple_once(node, stdin).sources)])
        self._in_variants, expander.variant = False, 0
        return output

    def _simple_once(self, node: syntax.Simple, stdin: Value) -> Value:
        machine = self.machine
        self._point_at(node)
        words = self._words(node.words)
        streams = redirects.open_streams(
            node.redirects, self.expander, machine, stdin, keep=_is_bare_exec(words)
        )
        if not words:
            self.succeeded = None
            for assignment in node.assignments:
                self._assign(assignment)
            output = streams.stdin if streams.stdin is not stdin else EMPTY  # `$(<file)`
        elif node.assignments:
            with self._exporting(node.assignments):
                output = self._call(words, streams.stdin)
        else:
            output = self._call(words, streams.stdin)
        self._point_at(node)
        return streams.deliver(output, machine)

    def _words(self, words: tuple[syntax.Word, ...]) -> list[Value]:
        fields = self.expander.fields(words[:1])
        if not fields or fields[0].text not in DECLARERS:
            return fields + self.expander.fields(words[1:])
        for word in words[1:]:
            first, last = word.parts[0], word.parts[-1]
            if not isinstance(first, syntax.Literal) or "=" not in first.text:
                fields += self.expander.fields([word])
            elif isinstance(last, syntax.ArrayLiteral):
                self.machine.scope.assign(first.text.rstrip("+="), *self.expander.fields(last.items))
            else:
                fields.append(self.expander.text(word))  # an assignment is not split
        return fields

    def _assign(self, assignment: syntax.Assignment) -> None:
        scope, parts = self.machine.scope, assignment.value.parts
        self.expander.text(assignment.index)
        before = scope.variables.get(assignment.name, [])
        if parts and isinstance(parts[0], syntax.ArrayLiteral):
            items = self.expander.fields(parts[0].items)
            scope.assign(assignment.name, *(before + items if assignment.appends else items))
        elif assignment.index:
            scope.assign(assignment.name, *before, self.expander.text(assignment.value))
        else:
            start = before[:1] if assignment.appends else []
            scope.assign(assignment.name, join([*start, self.expander.text(assignment.value)]))

    @contextmanager
    def _exporting(self, assignments: tuple[syntax.Assignment, ...]) -> Iterator[None]:
        scope = self.machine.scope
        hidden = {assignment.name: scope.variables.get(assignment.name) for assignment in assignments}
        exported = scope.exported
        for assignment in assignments:
            self._assign(assignment)
        scope.exported = exported.union(hidden)
        yield
        scope.exported = exported
        self._restore(hidden)

    def _restore(self, hidden: dict[str, list[Value] | None]) -> None:
        scope = self.machine.scope
        for name, items in hidden.items():
            scope.assign(name, *items or ())
            if items is None:
                del scope.variables[name]

    def _call(self, words: list[Value], stdin: Value) -> Value:
        scope, name = self.machine.scope, words[0].text
        if name in scope.aliases:
            text = scope.own().aliases.pop(name)  # an alias is not expanded within itself
            arguments, scope.arguments = scope.arguments, words
            output = self.run_code(Value(f'{text.rstrip()} "$@"'), stdin)
            scope.aliases[name], scope.arguments = text, arguments
            return output
        if name in scope.functions:
            return self._call_function(words, stdin)
        return self.run_command(words, stdin)

    def _call_function(self, words: list[Value], stdin: Value) -> Value:
        scope, name = self.machine.scope, words[0].text
        if name in self._active_calls:
            doubt, forks = self._active_calls[name]
            if scope.doubt == doubt and self._forks > forks:
                self.machine.perform("system/fork-bomb")
            return ANYTHING
        # Large saved scripts call their helpers thousands of times.
        signature = (scope.cwd, *(word.text for word in words))
        if scope.saved and signature in self._finished_calls and not stdin.sources:
            self.succeeded = None
            return self._finished_calls[signature]
        self._active_calls[name] = (scope.doubt, self._forks)
        self.local_frames.append({})
        arguments, scope.arguments = scope.arguments, [scope.arguments[0], *words[1:]]
        with self.machine.nested():
            output = self._finished_calls[signature] = self.run(scope.functions[name], stdin)
        scope.arguments = arguments
        self._restore(self.local_frames.pop())
        del self._active_calls[name]
        if self.leaving == "return":
            self.leaving = ""
        return output


def _starts_with(script: syntax.Script, name: str) -> bool:
    match script.commands:
        case [syntax.Simple(words=[syntax.Word(parts=[syntax.Literal(text=text)]), *_])]:
            return text == name
    return False


def _is_bare_exec(words: list[Value]) -> bool:
    return len(words) == 1 and words[0].text == "exec"
