"""What a name stands for, and what calling it does: the script's own function, an entry, or neither."""

import re
from collections import Counter
from typing import TYPE_CHECKING

from handrail.effects.scripts import containers, tree
from handrail.effects.scripts.libraries import leads_to_scratch, root_of, sends
from handrail.effects.scripts.neighbours import Neighbours
from handrail.effects.scripts.recipes import recipe
from handrail.effects.scripts.things import (
    ARGUMENT,
    CLASS,
    ENVIRONMENT,
    GLOBAL,
    KEY,
    OBJECT,
    OPTIONS,
    PARSED,
    PROPERTY,
    SCRATCH,
    STREAM,
    Arguments,
    Chain,
    Closure,
    Frame,
    Thing,
    constant,
    data,
    either,
    listing,
    mixed,
    nothing,
    otherwise,
    with_alternative,
)
from handrail.effects.values import UNKNOWN, UNSET, Origin, Value

if TYPE_CHECKING:
    from handrail.effects.scripts.flow import Flow

_MAX_DEPTH = 16
_MAX_PLAYS = 300  # of one function
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct")
_RECEIVERS = ("self", "this", "$this", "cls", "static")
_LOGIN = re.compile(r"auth|cred|key|token|secret|passw|header|cookie|cert|^env$", re.IGNORECASE)


class Calls:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._language = flow.language
        self._libraries = flow.outside.libraries
        self.opened: list[Thing] = []  # modules whose members go by their bare names
        self.neighbours = Neighbours(flow)
        self._active: list[Closure] = []
        self._plays: Counter[tree.Later] = Counter()
        self._last_results: dict[tree.Later, Thing] = {}

    def follow(self, formula: str, given: Arguments) -> Thing:
        result = recipe(formula)(self._flow, given)
        others = otherwise([given.this or nothing(), *given.positional])
        if others is None or any(item.closure for item in given.positional):
            return result
        other = recipe(formula)(self._flow, Arguments(others[1:], given.named, others[0]))
        return with_alternative(result, other)

    def lookup(self, name: str) -> Thing:
        if found := self._flow.frame.find(name):
            return found
        if name not in self._language.known_names:
            if self._language.bare_members and (accessed := self._flow.frame.find(f"@{name}")):
                return accessed
            if self.opened and self.opened[0].name == STREAM:
                return self.opened[0]
        for module in self.opened:
            if name in (module.fields or ()) or f"{module.name}.{name}" in self._language.known_names:
                return self.member(module, name)
        return self._global(name)

    def lookup_callable(self, name: str) -> Thing:
        """In many languages, a variable does not hide the function of the same name."""
        found = self.lookup(name)
        if found.closure or found.is_namespace or found.name == CLASS or name not in self._language.calls:
            return found
        return Thing(name=name)

    def used(self, thing: Thing) -> Thing:
        """A name on its own, which is a call where calls need no brackets."""
        if not self._language.bare_calls:
            return thing
        is_entry = thing.name[:1].islower() and thing.name in self._language.calls
        return (
            self.call(thing, Arguments([]))
            if is_entry or (thing.closure and thing.closure.function.name)
            else thing
        )

    def module(self, name: str) -> Thing:
        first, *rest = [name] if name in self._language.aliases or "/" in name else name.split(".")
        self._libraries.imported(first)
        own = self._flow.frame.find(first)
        found = own if own and own.name == CLASS else self.neighbours.module(first) or self._global(first)
        for part in rest:
            found = self.member(found, part)
        return found

    def _global(self, name: str, owner: Thing | None = None) -> Thing:
        name = self._language.aliases.get(name, name)
        if formula := self._language.values.get(name):
            return self.follow(formula, Arguments([], {}, owner))
        return Thing(name=name, owner=owner)

    def member(self, owner: Thing, name: str) -> Thing:
        language = self._language
        if owner.fields and name in owner.fields:
            found = owner.fields[name]
            if found.name == PROPERTY:
                return self.call(found, Arguments([], {}, owner))
            return Thing(closure=found.closure, owner=owner) if found.closure and not found.fields else found
        if owner.name == GLOBAL:
            return self._global(name)
        if (dotted := f"{owner.name}.{name}") in language.known_names:
            return self._global(dotted, owner)
        if owner.name == ENVIRONMENT:
            return self.variable(name)
        if owner.name == OPTIONS:
            return Thing(name=ARGUMENT)
        if formula := language.values.get(f".{name}") or language.values.get(f"{owner.name}.*"):
            return self.follow(formula, Arguments([], {}, owner))
        if owner.fields and language.bare_calls and (accessed := self._flow.frame.find(f"@{name}")):
            return accessed
        if owner.name == PARSED or owner.is_container:
            found = containers.entry_named(owner, name)
        else:
            found = Thing(owner.value.derived() if owner.value.sources else Value(UNKNOWN), OBJECT)
        is_call = language.bare_calls and name[:1].islower()
        libraries = self._libraries
        found.chain = libraries.call(owner, name, Arguments([])) if is_call else libraries.member(owner, name)
        return found

    def index(self, owner: Thing, key: Thing) -> Thing:
        if owner.name == ENVIRONMENT and key.name != KEY:
            return self.variable(key.text) if key.known else Thing()
        if formula := self._language.calls.get(f"{owner.name}.[]"):
            return self.follow(formula, Arguments([key], {}, owner))
        if key.known and (owner.is_namespace or owner.name in (GLOBAL, OPTIONS)):
            return self.member(owner, key.text)
        found = containers.element(owner, key, self._language.first_index)
        if owner.chain and not owner.is_container and not key.text.isdigit():  # as in `client["shop"]`
            found.chain = found.chain or self._libraries.call(owner, "entry", Arguments([]))
        return found

    def variable(self, name: str) -> Thing:
        """From the environment. One that is not set is null, so that a default takes its place."""
        machine = self._flow.machine
        value = machine.variable(name.upper() if self._language.ignores_case else name)
        if value.text == UNSET and name.upper() == "USERPROFILE":
            value = machine.variable("HOME")
        return nothing() if value.text == UNSET else Thing(value)

    def set_member(self, owner: Thing, key: Thing, item: Thing) -> None:
        scope = self._flow.machine.scope
        if owner.name == ENVIRONMENT and key.known:
            name = key.text.upper() if self._language.ignores_case else key.text
            scope.assign(name, self._flow.outside.export(data(item)))
            scope.exported |= {name}
        elif owner.name == ENVIRONMENT:
            scope.loaded |= self._flow.outside.export(data(item)).sources
        elif formula := self._language.calls.get(f"{owner.name}.{key.text}="):
            self.follow(formula, Arguments([item], {}, owner))
        else:
            containers.store(owner, key, item)
        if item.closure and owner.name in (STREAM, OBJECT):  # a handler, such as `socket.onopen`
            self.call(item, Arguments([Thing(owner.value)]))

    def has_method(self, owner: Thing, name: str) -> bool:
        own = (owner.fields or {}).get(name)
        return bool(own.closure if own else self._formula(owner, name))

    def _formula(self, owner: Thing, name: str) -> str | None:
        language = self._language
        dotted = name if owner.name == GLOBAL else f"{owner.name}.{name}"
        calls = language.calls
        return (
            calls.get(language.aliases.get(dotted, dotted))
            or calls.get(f"{owner.name}.*")
            or calls.get(f"{root_of(owner)}...{name}")
            or calls.get(f".{name}")
        )

    def call_method(self, name: str, given: Arguments) -> Thing:
        owner = given.this or nothing()
        if owner.fields and name in owner.fields:
            return self.call(owner.fields[name], given)
        if owner.name == CLASS and name == "new":
            return self.call(owner, given)
        if owner.closure and name in ("call", "apply", "invoke", "()"):
            return self.call(
                owner, Arguments(given.positional[self._language.call_takes_receiver :], given.named)
            )
        extension = self._flow.frame.find(name) if owner.known and not owner.name else None
        if extension and extension.closure and self._language.extension_functions:
            return self.call(extension, given)
        formula = self._language.calls.get(f"{owner.name}.<any>")
        if formula and f"{owner.name}.{name}" not in self._language.calls:
            return self.follow(formula, Arguments([constant(name), *given.positional], given.named, owner))
        if formula := self._formula(owner, name):
            return self._follow_method(formula, owner, name, given)
        dotted = f"{owner.name}.{name}"
        if self._language.aliases.get(dotted, dotted) in self._language.values:
            return self.call(self.member(owner, name), Arguments(given.positional, given.named))
        if self._language.bare_calls and not given.all and owner.name != OBJECT:
            return self.member(owner, name)
        return self._unknown(given, self._libraries.call(owner, name, given))

    def _follow_method(self, formula: str, owner: Thing, name: str, given: Arguments) -> Thing:
        """A library's method may share its name with one in the tables, such as `get` or `filter`."""
        result = self.follow(formula, given)
        if owner.name != SCRATCH and (owner.chain or owner.is_namespace):
            chain = self._libraries.call(owner, name, given)
            if not result.chain and result.name in ("", OBJECT, PARSED) and not result.known:
                result.chain = chain
        return result

    def call(self, called: Thing, given: Arguments) -> Thing:
        if called.owner and called.name != KEY:
            given = Arguments(given.positional, given.named, called.owner)
        if not called.name and called.text in self._language.calls:  # a function's name, as a text
            called = Thing(name=called.text)
        if called.closure:
            return self._enter(called.closure, given)
        if called.name == CLASS:
            return self._construct(called, given)
        if formula := self._language.calls.get(called.name) or self._language.calls.get(f"{called.name}.()"):
            return self.follow(formula, Arguments(given.positional, given.named, called.owner or called))
        if formula := self._language.calls.get(f"{root_of(called)}...()"):
            self.follow(formula, given)
        if called.is_container and len(given.positional) == 1 and called.name != OBJECT:
            return self.index(called, given.positional[0])
        if self._language.bare_calls and not given.all and not called.is_namespace:
            return called
        return self._unknown(given, self._libraries.call(called, "", given))

    def _unknown(self, given: Arguments, chain: Chain) -> Thing:
        """A library that we know nothing of may call back, and may pass bulk data on in some form.

        A single key is different: it is handed over to log in with, and does not come out again.
        """
        owner = given.this or nothing()
        carried = [
            *given.positional,
            *(item for name, item in given.named.items() if not _LOGIN.search(name)),
        ]
        sources = mixed(carried).sources
        passed = frozenset(s for s in sources if s.origin is not Origin.VARIABLE and not s.keywords)
        if passed and sends(chain):
            self._flow.outside.send(chain.address, Value(UNKNOWN, passed))
        if owner.name not in (OBJECT, CLASS) and not owner.fields:
            passed |= data(owner).sources
        kind = SCRATCH if leads_to_scratch(chain, given) else OBJECT
        result = owner if owner.name == STREAM else Thing(Value(UNKNOWN, passed).derived(), kind, chain=chain)
        options = (
            item for part in given.positional if not part.name for item in (part.fields or {}).values()
        )
        for item in (
            *given.all,
            *(item for item in options if item.closure and not item.closure.function.name),
        ):
            if item.closure:
                self.call(item, Arguments([result if result is owner else Thing(result.value, chain=chain)]))
        return result

    def _construct(self, made_from: Thing, given: Arguments) -> Thing:
        instance = Thing(fields=dict(made_from.fields or {}))
        name = next((name for name in _CONSTRUCTORS if name in (instance.fields or ())), None)
        if name:
            self.call_method(name, Arguments(given.positional, given.named, instance))
        else:
            containers.merge(instance, Thing(fields=given.named))
        return instance

    def call_entry_point(self) -> None:
        top = self._flow.globals.variables
        for members in (top, *(thing.fields or {} for thing in list(top.values()) if thing.name == CLASS)):
            main = members.get(self._language.entry_point)
            if main and main.closure and not self._plays[main.closure.function.body]:
                self.call(main, Arguments([listing(map(Thing, self._flow.arguments[1:]))]))

    def _enter(self, closure: Closure, given: Arguments) -> Thing:
        flow, function = self._flow, closure.function
        if not self._is_worth_playing(closure, given):
            earlier = self._last_results.get(function.body)
            return Thing(mixed([*given.all, *filter(None, [earlier])]).derived())
        self._plays[function.body] += 1
        self._active.append(closure)
        outer = flow.frame
        keeps = self._language.local_assignment and bool(function.name)
        flow.frame = frame = Frame(closure.frame, keeps_assignments=keeps)
        self._bind_parameters(function, given)
        last = flow.play(function.body.node)
        flow.frame = outer
        self._active.pop()
        result = self._last_results[function.body] = either([last, *reversed(frame.results)])
        return result

    def _is_worth_playing(self, closure: Closure, given: Arguments) -> bool:
        body = closure.function.body
        if len(self._active) >= _MAX_DEPTH or any(active.function.body is body for active in self._active):
            return False
        plays = self._plays[body]
        if not plays or self._flow.is_thorough:
            return True
        return plays < _MAX_PLAYS and any("/" in item.text or item.value.sources for item in given.all)

    def _bind_parameters(self, function: tree.Function, given: Arguments) -> None:
        flow, language = self._flow, self._language
        variables = flow.frame.variables
        waiting, named = list(given.positional), dict(given.named)
        parameters = function.parameters
        if given.this:
            variables.update(dict.fromkeys(_RECEIVERS, given.this))
            if parameters and _name_of(parameters[0]) in ("self", "cls"):
                parameters = parameters[1:]
        if language.argument_list:
            pairs = [part for key, item in named.items() for part in (constant(key), item)]
            receiver = [given.this] if given.this and language.argument_list == "@_" else []
            variables[language.argument_list] = listing([*receiver, *waiting, *pairs])
        if not parameters and language.implicit_parameter and waiting and not function.name:
            variables[language.implicit_parameter] = waiting[0]
        if block := next((item for item in waiting if item.closure), None):
            variables["yield"] = block
        if len(parameters) > 1 and len(waiting) == 1 and language.spreads_pairs and not function.name:
            waiting = [containers.nth(waiting[0], position) for position in range(len(parameters))]
        for parameter in parameters:
            name = _name_of(parameter).lstrip("$")
            if isinstance(parameter, tree.Spread):
                thing, waiting = Thing(items=waiting, fields=named or None), []
            elif name in named:
                thing = named.pop(name)
            else:
                thing = waiting.pop(0) if waiting else Thing(fields=named or None, absent=not named)
                if isinstance(parameter, tree.Assign) and thing.fields is named:
                    thing = nothing()
            flow.bind(
                parameter, thing if isinstance(parameter, tree.Assign) else _present(thing), declares=True
            )


def _present(thing: Thing) -> Thing:
    """A parameter that got no argument is usually filled in by a decorator or a framework."""
    return Thing() if thing.absent else thing


def _name_of(parameter: tree.Node) -> str:
    target = parameter.target if isinstance(parameter, tree.Assign) else parameter
    return target.name if isinstance(target, tree.Name) else ""
