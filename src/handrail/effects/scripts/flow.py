"""Plays the common tree out, following each value from where it is read to where it goes.

Every branch is played, since any may be taken. A function is played when it is called or handed over.
"""

from collections.abc import Callable
from typing import Any

from handrail.effects.scripts import containers, tree
from handrail.effects.scripts.calls import Calls
from handrail.effects.scripts.conditions import (
    globs_in,
    holds_a_mask,
    keywords_in,
    only_tells_folders_from_files,
)
from handrail.effects.scripts.outside import Outside
from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.things import (
    CLASS,
    ENTRY,
    ENVIRONMENT,
    KEY,
    PRESENT,
    RULED_OUT,
    Arguments,
    Closure,
    Frame,
    Thing,
    constant,
    data,
    either,
    is_set,
    listing,
    mixed,
    nothing,
    otherwise,
    with_alternative,
)
from handrail.effects.values import Source, Value, is_known, join

# Past so many nodes, loops and functions are no longer played once for each value, which keeps time linear.
_THOROUGH_STEPS = 20_000
_LONG_TEXT = 1000


class Flow:
    def __init__(self, language: Language, outside: Outside, arguments: list[Value]) -> None:
        self.language = language
        self.outside = outside
        self.machine = outside.machine
        self.arguments = arguments
        self.calls = Calls(self)
        self.frame = self.globals = Frame()
        self.gap_sources: frozenset[Source] = frozenset()  # behind the shell's marks in the code
        self.evaluated: set[str] = set()
        self.forks = 0
        self._steps = 0
        self._tests = 0
        self._postponed: list[Callable[[], object]] = []
        self._overwritten: dict[tuple[Frame, str], Thing] | None = None  # within the innermost branch
        self._entries: list[Thing] = []  # the innermost loop's entry, then what was made of it

    @property
    def is_thorough(self) -> bool:
        return self._steps < _THOROUGH_STEPS

    def play(self, node: tree.Node) -> Thing:
        self._steps += 1
        if not self._steps % 512:
            self.machine.deadline.check()
        thing = _PLAYERS[type(node)](self, node)
        if len(thing.value.text) > _LONG_TEXT and isinstance(
            node, tree.Operation | tree.Template | tree.Call
        ):
            self.machine.spend(len(thing.value.text))
        return thing

    def play_script(self, script: tree.Node) -> None:
        statements = script.statements if isinstance(script, tree.Block) else (script,)
        self._hoist(statements)
        for statement in statements:
            result = self._statement(statement)
            if self.language.prints_results and not isinstance(statement, tree.Assign) and not result.absent:
                self.outside.show(join([data(result), Value("\n")]))
        self.calls.call_entry_point()

    def filter_listing(self, test: tree.Node) -> None:
        self.outside.listed_names = globs_in(test)

    def later(self, action: Callable[[], object]) -> None:
        """After this statement, since a callback may use the variable that the statement assigns."""
        self._postponed.append(action)

    def _statement(self, node: tree.Node) -> Thing:
        result = self.play(node)
        while self._postponed:
            self._postponed.pop(0)()
        return result

    def gather(self, nodes: tuple[tree.Node, ...], this: Thing | None = None) -> Arguments:
        given = Arguments([], {}, this)
        for node in nodes:
            if isinstance(node, tree.Pair) and isinstance(node.key, tree.Text):
                given.named[node.key.text] = self.play(node.value)
            elif isinstance(node, tree.Spread):
                spread = self.play(node.value)
                given.named.update(spread.fields or {})
                given.positional += [spread] if not spread.is_container else spread.items or []
            else:
                given.positional.append(self.play(node))
        return given

    def bind(self, target: tree.Node, thing: Thing, declares: bool = False) -> None:
        match target:
            case tree.Name(name):
                self._set_variable(name, thing, declares)
            case tree.Assign(inner, default):
                self.bind(inner, self.play(default) if thing.absent else thing, declares or target.declares)
            case tree.Items(patterns):
                self._take_apart(patterns, thing, declares)
            case tree.Member(owner, name):
                self.calls.set_member(self.play(owner), constant(name), thing)
            case tree.Index(owner, key):
                self.calls.set_member(self._container(owner), self.play(key), thing)
            case tree.Spread(inner):
                self.bind(inner, thing, declares)

    def _container(self, node: tree.Node) -> Thing:
        """Some languages make a map on its first use."""
        thing = self.play(node)
        if isinstance(node, tree.Name) and thing.is_namespace and self.frame.find(node.name) is None:
            thing = Thing(fields={})
            self.bind(node, thing)
        return thing

    def _set_variable(self, name: str, thing: Thing, declares: bool) -> None:
        frame = self.frame if declares else self.frame.home_of(name)
        before = frame.variables.get(name)
        if before and not declares and self._overwritten is not None:
            self._overwritten[frame, name] = before
            if thing.absent or thing.known:  # a fallback does not wipe out what the other branch has read
                thing = either([thing, before])
        if self._entries and thing.value.sources and thing.value.sources == self._entries[0].value.sources:
            self._entries.append(thing)
        frame.variables[name] = thing

    def _take_apart(self, patterns: tuple[tree.Node, ...], thing: Thing, declares: bool) -> None:
        for position, pattern in enumerate(patterns):
            if isinstance(pattern, tree.Assign) and isinstance(pattern.target, tree.Pair):
                pattern = tree.Pair(pattern.target.key, tree.Assign(pattern.target.value, pattern.value))
            if isinstance(pattern, tree.Pair):
                self.bind(pattern.value, self.calls.member(thing, self.play(pattern.key).text), declares)
            elif isinstance(pattern, tree.Spread):
                self.bind(pattern, containers.part(thing, slice(position, None)), declares)
            elif thing.items is None and (thing.known or thing.name) and not thing.value.sources:
                self.bind(pattern, thing, declares)  # a result beside its status, in either order
            else:
                self.bind(pattern, containers.nth(thing, position), declares)

    def each(self, container: Thing, visit: Callable[[Thing], Thing], keys_only: bool = False) -> Thing:
        """The results of a loop."""
        outer, results = self._entries, Thing(items=[])
        found = containers.entries(container, keys_only)
        for position, entry in enumerate(found):
            rest = not self.is_thorough and position < len(found) - 1
            self._entries = [Thing(mixed(found[position:])) if rest else entry]
            if not (result := visit(self._entries[0])).absent:
                results.add(result)
            if rest:
                break
        self._entries = outer
        return results

    def repeat(self, condition: Callable[[], Thing], body: Callable[[], Thing]) -> Thing:
        forks, tests = self.forks, self._tests
        holds = condition()
        endless = self.forks > forks or (holds.known and is_set(holds))
        outer, self._entries = self._entries, [holds]
        body()
        self._entries = outer
        if endless and self.forks > forks and self._tests == tests:
            self.machine.perform("system/fork-bomb")
        return nothing()

    def _hoist(self, statements: tuple[tree.Node, ...]) -> None:
        for statement in statements:
            if isinstance(statement, tree.Function) and statement.name and "." not in statement.name:
                self._function(statement)

    def _text(self, node: tree.Text) -> Thing:
        return Thing(Value(node.text) if is_known(node.text) else Value(node.text, self.gap_sources))

    def _name(self, node: tree.Name) -> Thing:
        return self.calls.used(self.calls.lookup(node.name))

    def _module(self, node: tree.Module) -> Thing:
        module = self.calls.module(node.name)
        if node.opened:
            self.calls.opened.append(module)
        return nothing() if node.opened else module

    def _template(self, node: tree.Template) -> Thing:
        parts = [self.play(part) for part in node.parts]
        result = Thing(join(map(data, parts)))
        others = otherwise(parts)
        return with_alternative(result, Thing(join(map(data, others)))) if others else result

    def _items(self, node: tree.Items) -> Thing:
        result = Thing(items=None if any(isinstance(item, tree.Pair) for item in node.items) else [])
        for item in node.items:
            if isinstance(item, tree.Pair):
                containers.store(result, self.play(item.key), self.play(item.value))
            elif isinstance(item, tree.Spread):
                spread = self.play(item.value)
                containers.merge(
                    result, spread if spread.is_container or result.items is None else listing([spread])
                )
            elif isinstance(item, tree.Function) and item.name:
                result.set(item.name, Thing(closure=Closure(item, self.frame)))
            else:
                result.add(self.play(item))
        return result

    def _pair(self, node: tree.Pair) -> Thing:
        return self._items(tree.Items((node,)))

    def _spread(self, node: tree.Spread) -> Thing:
        return self.play(node.value)

    def _member(self, node: tree.Member) -> Thing:
        owner = self.play(node.owner)
        if self.language.bare_calls and self.calls.has_method(owner, node.name):
            return self.calls.call_method(node.name, Arguments([], {}, owner))
        return self.calls.member(owner, node.name)

    def _index(self, node: tree.Index) -> Thing:
        return self.calls.index(self.play(node.owner), self.play(node.key))

    def _call(self, node: tree.Call) -> Thing:
        callee = node.callee
        if isinstance(callee, tree.Member):
            return self.calls.call_method(callee.name, self.gather(node.arguments, self.play(callee.owner)))
        called = (
            self.calls.lookup_callable(callee.name) if isinstance(callee, tree.Name) else self.play(callee)
        )
        return self.calls.call(called, self.gather(node.arguments))

    def _operation(self, node: tree.Operation) -> Thing:
        formula = self.language.operators.get(node.operator, "derived(args)")
        result = self.play(node.operands[0])
        if (
            result.name == PRESENT
            and node.operator in ("or", "||")
            and isinstance(node.operands[0], tree.Call)
        ):
            return result
        for operand in node.operands[1:]:
            if result.name != RULED_OUT or node.operator not in ("and", "&&", "-and"):
                result = self.calls.follow(formula, Arguments([result, self.play(operand)]))
        return result

    def _assign(self, node: tree.Assign) -> Thing:
        thing = self.play(node.value)
        self.bind(node.target, thing, node.declares)
        return thing

    def _share(self, node: tree.Share) -> Thing:
        self.frame.shared |= set(node.names)
        return nothing()

    def _block(self, node: tree.Block) -> Thing:
        self._hoist(node.statements)
        result = nothing()
        for statement in node.statements:
            result = self._statement(statement)
            if self.language.prints_results and isinstance(statement, tree.Assign):
                result = nothing()
        return result

    def _choice(self, node: tree.Choice) -> Thing:
        ruled_out = self._is_ruled_out(node.condition)
        self._tests += 1
        tested = self._named_in(node.condition) if self._entries else []
        self._narrow_entries(node, tested)
        is_listing = any(ENTRY in thing.text for thing in tested)
        filters = not only_tells_folders_from_files(node.condition)
        outer, overwritten = self._overwritten, dict[tuple[Frame, str], Thing]()
        self._overwritten = overwritten
        results = []
        for branch in node.branches[ruled_out:]:
            if filters:
                self.filter_listing(
                    node.condition if is_listing and branch is node.branches[0] else tree.NOTHING
                )
            results.append(self.play(branch))
        if filters:
            self.filter_listing(tree.NOTHING)
        self._overwritten = outer
        for (frame, name), before in overwritten.items():
            if name in frame.variables:
                frame.variables[name] = with_alternative(frame.variables[name], before)
        return with_alternative(either(results), results[-1]) if results else nothing()

    def _is_ruled_out(self, condition: tree.Node) -> bool:
        match condition:
            case tree.Call(tree.NOT, (tree.Call() as test,)):
                return self.play(test).name == PRESENT
        return self.play(condition).name == RULED_OUT

    def _narrow_entries(self, node: tree.Choice, tested: list[Thing]) -> None:
        if not self._entries or not data(self._entries[0]).sources:
            return
        # A test that names no variable is on the implicit one.
        is_on_entry = not tested or any(thing.name == KEY or data(thing).sources for thing in tested)
        keywords, masks = keywords_in(node.condition) if is_on_entry else [], holds_a_mask(node)
        for entry in self._entries:
            containers.narrow(entry, keywords, masks)

    def _named_in(self, node: tree.Node) -> list[Thing]:
        names = (part.name for part in tree.walk(node) if isinstance(part, tree.Name))
        return list(filter(None, map(self.frame.find, names)))

    def _loop(self, node: tree.Loop) -> Thing:
        target = tree.Name(self.language.implicit_parameter) if node.target is tree.NOTHING else node.target

        def visit(entry: Thing) -> Thing:
            self.bind(target, entry, declares=True)
            return self.play(node.body)

        keys_only = self.language.loops_over_keys and not isinstance(target, tree.Items)
        return self.each(self.play(node.over), visit, keys_only)

    def _repeat(self, node: tree.Repeat) -> Thing:
        return self.repeat(lambda: self.play(node.condition), lambda: self.play(node.body))

    def _return(self, node: tree.Return) -> Thing:
        self.frame.results.append(self.play(node.value))
        return nothing()

    def _function(self, node: tree.Function) -> Thing:
        thing = Thing(closure=Closure(node, self.frame))
        owner, _, name = node.name.rpartition(".")
        if owner:
            self.calls.lookup(owner).set(name, thing)
        elif name:
            self.frame.variables[name] = thing
        return thing

    def _class(self, node: tree.Class) -> Thing:
        made = self.frame.variables[node.name] = Thing(name=CLASS, fields={})
        for base in node.bases:
            if (parent := self.play(base)).name != ENVIRONMENT:
                containers.merge(made, Thing(fields=parent.fields))
        inherited = made.copy()
        outer = self.frame
        self.frame = body = Frame(outer, keeps_assignments=True)
        self.play(node.body)
        self.frame = outer
        for name, member in body.variables.items():
            made.set(name.lstrip("$"), member)
        if not self.language.bare_members:
            body.variables = {}
        body.variables["<inherited>"] = inherited
        return made


_PLAYERS: dict[type[tree.Node], Callable[[Flow, Any], Thing]] = {
    tree.Node: lambda *_: nothing(),
    tree.Assign: Flow._assign,
    tree.Block: Flow._block,
    tree.Call: Flow._call,
    tree.Choice: Flow._choice,
    tree.Class: Flow._class,
    tree.Function: Flow._function,
    tree.Index: Flow._index,
    tree.Items: Flow._items,
    tree.Loop: Flow._loop,
    tree.Member: Flow._member,
    tree.Module: Flow._module,
    tree.Name: Flow._name,
    tree.Operation: Flow._operation,
    tree.Pair: Flow._pair,
    tree.Repeat: Flow._repeat,
    tree.Return: Flow._return,
    tree.Share: Flow._share,
    tree.Spread: Flow._spread,
    tree.Template: Flow._template,
    tree.Text: Flow._text,
}
