"""Steps for lists, maps, functions and the script's own arguments."""

from handrail.effects.scripts import containers
from handrail.effects.scripts.conditions import keywords_in
from handrail.effects.scripts.flow import Flow
from handrail.effects.scripts.recipes import effect, pure, step
from handrail.effects.scripts.things import (
    ARGUMENT,
    ENTRY,
    ENVIRONMENT,
    IMPORTED,
    OPTIONS,
    RULED_OUT,
    Arguments,
    Thing,
    constant,
    data,
    either,
    leaves,
    listing,
    mixed,
    narrowed,
    nothing,
    number,
)
from handrail.effects.scripts.tree import NOTHING, Name, Text
from handrail.effects.values import UNKNOWN


@pure
def one_of(*things: Thing) -> Thing:
    return either(list(things))


@pure
def kind_of(thing: Thing) -> Thing:
    return constant(thing.name)


@pure
def twice(thing: Thing) -> Thing:
    """For calls that return both a handle and its path."""
    return listing([thing, thing])


@pure
def flat(things: Thing) -> Thing:
    """One list of the things and of the items of the lists among them."""
    parts = things.items if things.items is not None else [things] * (not things.absent)
    if len(parts) == 1 and parts[0].name == ENVIRONMENT:
        return parts[0]
    return listing(item for part in parts for item in (containers.entries(part) if part.items else [part]))


@pure
def mapping(*keys: Thing) -> Thing:
    """A new map, with an empty one under each key."""
    return Thing(fields={key.text: Thing(fields={}) for key in keys})


@step
def get(flow: Flow, container: Thing, key: Thing, default: Thing | None = None) -> Thing:
    found = flow.calls.index(container, key)
    return either([found, default]) if default else found


@step
def put(flow: Flow, container: Thing, key: Thing, item: Thing) -> Thing:
    flow.calls.set_member(container, key, item)
    return container


@pure
def push(container: Thing, items: Thing) -> Thing:
    for item in list(items.items or ()):
        container.add(item)
    return container


@pure
def merged(container: Thing, others: Thing) -> Thing:
    """Changes the container."""
    for other in others.items or ():
        containers.merge(container, other)
    container.absent = False
    return container


@pure
def from_pairs(pairs: Thing) -> Thing:
    """A map, from another or from a list of keys with values."""
    if pairs.items is None:
        return merged(mapping(), listing([pairs]))
    result = Thing(pairs.value, fields={})
    for pair in pairs.items:
        containers.store(result, containers.nth(pair, 0), containers.nth(pair, 1))
    return result


@pure
def zipped(lists: Thing) -> Thing:
    columns = [containers.entries(column) for column in lists.items or ()]
    rows = range(max(map(len, columns), default=0))
    return listing(listing(column[min(row, len(column) - 1)] for column in columns) for row in rows)


@pure
def shift(container: Thing) -> Thing:
    return container.items.pop(0) if container.items else containers.nth(container, 0)


@pure
def pairs(container: Thing) -> Thing:
    return listing(containers.pairs(container))


@pure
def keys(container: Thing) -> Thing:
    return listing(containers.nth(pair, 0) for pair in containers.pairs(container))


@pure
def values(container: Thing) -> Thing:
    return listing(containers.nth(pair, 1) for pair in containers.pairs(container))


@pure
def numbered(container: Thing) -> Thing:
    return listing(listing([Thing(), entry]) for entry in containers.entries(container))


@step
def ordered(flow: Flow, container: Thing) -> Thing:
    """The entries that a loop would see, in any order."""
    return listing(containers.entries(container, flow.language.loops_over_keys))


@step
def each(flow: Flow, container: Thing, function: Thing) -> Thing:
    if function.absent:
        return container
    return flow.each(container, lambda entry: flow.calls.call(function, Arguments([entry])))


@step
def selected(flow: Flow, container: Thing, test: Thing) -> Thing:
    """The entries that pass a test, which is a function or a pattern."""
    condition = test.closure.function.body.node if test.closure else Text(test.text)
    keywords = keywords_in(condition)
    result = listing(entry.copy() for entry in containers.entries(container))
    for entry in result.items or ():
        containers.narrow(entry, keywords)
    if test.closure:
        each(flow, result, test)
    flow.filter_listing(condition if any(ENTRY in entry.text for entry in result.items or ()) else NOTHING)
    return result


@pure
def matched(whole: Thing, pattern: Thing) -> Thing:
    """What a regular expression finds."""
    return Thing(narrowed(data(whole), keywords_in(Text(pattern.text))))


@step
def call(flow: Flow, function: Thing, *given: Thing) -> Thing | None:
    return None if function.absent else flow.calls.call(function, Arguments(list(given)))


@step
def apply(flow: Flow, function: Thing, given: Thing) -> Thing | None:
    items = given.items or ([] if given.absent or given.is_container else [given])
    return None if function.absent else flow.calls.call(function, Arguments(list(items), given.fields or {}))


@step
def resumed(flow: Flow, partial: Thing, given: Thing) -> Thing | None:
    """Calls a function that comes with its first arguments."""
    whole = partial.copy()
    containers.merge(whole, given)
    return apply(flow, shift(whole), whole)


@step
def folded(flow: Flow, container: Thing, function: Thing, start: Thing) -> Thing:
    results = flow.each(container, lambda entry: call(flow, function, start, entry) or nothing())
    return either([Thing(mixed([results])), start])


@step
def handed(flow: Flow, thing: Thing, block: Thing) -> Thing:
    """The result of the block, if there is one to take the thing."""
    return call(flow, block, thing) or thing


@step
def handed_on(flow: Flow, thing: Thing, callback: Thing) -> Thing:
    flow.later(lambda: call(flow, callback, thing))
    return thing


@step
def called_back(flow: Flow, thing: Thing, callback: Thing) -> Thing:
    """Node's convention: an error comes first."""
    call(flow, callback, nothing(), thing)
    return thing


@step
def within(flow: Flow, thing: Thing, block: Thing) -> Thing:
    """Plays a block in which the thing's members go by their bare names."""
    flow.calls.opened.insert(0, thing)
    result = handed(flow, thing, block)
    flow.calls.opened.remove(thing)
    return result


@step
def hook(flow: Flow, thing: Thing, name: Thing) -> Thing | None:
    """Calls a method of the script's own, if the thing has it."""
    return (
        flow.calls.call_method(name.text, Arguments([], {}, thing))
        if name.text in (thing.fields or ())
        else None
    )


@step
def inherited(flow: Flow) -> Thing:
    """The methods of the enclosing class's parents, bound to the current object."""
    methods, receiver = (flow.frame.find("<inherited>") or Thing()).fields or {}, flow.frame.find("self")
    return Thing(fields={name: Thing(closure=item.closure, owner=receiver) for name, item in methods.items()})


@pure
def length(container: Thing) -> Thing:
    return Thing(name="<length>", owner=container if container.items else None)


@pure
def counted(limit: Thing) -> Thing:
    """The numbers up to a list's length are its positions."""
    return keys(limit.owner) if limit.name == "<length>" and limit.owner else Thing()


@step
def promised(flow: Flow, executor: Thing) -> Thing:
    results = Thing(name="<resolver>", items=[])
    call(flow, executor, results, Thing())
    return either(results.items or [Thing()])


@step
def forever(flow: Flow, block: Thing) -> Thing:
    return flow.repeat(lambda: constant("true"), lambda: call(flow, block) or nothing())


@effect
def attribute(flow: Flow, owner: Thing, name: Thing) -> Thing:
    """A member whose name is worked out at run time, so it may be any entry of the tables."""
    return flow.calls.member(owner, name.text) if name.known else Thing(owner.value.derived())


@effect
def method(flow: Flow, owner: Thing, name: Thing, given: Thing) -> Thing:
    return flow.calls.call_method(name.text, Arguments(list(given.items or ()), {}, owner))


@effect
def module(flow: Flow, name: Thing) -> Thing:
    return flow.calls.module(name.text.removeprefix("node:")) if name.known else Thing()


@step
def local(flow: Flow, name: Thing) -> Thing | None:
    return flow.frame.find(name.text)


@step
def assigned(flow: Flow, target: Thing, thing: Thing) -> Thing:
    """For calls that fill in one of their arguments."""
    if target.is_namespace or target.known:
        flow.bind(Name(target.name or target.text), thing)
        return thing
    return target.become(thing)


@effect
def environment(flow: Flow) -> Thing:
    return Thing(flow.machine.environment(), ENVIRONMENT)


@step
def arguments(flow: Flow, start: Thing) -> Thing:
    """From that position on. One before the script's name stands for the interpreter."""
    first = number(start) or 0
    given = [Thing(value, ARGUMENT) for value in flow.arguments[max(first, 0) :]]
    return Thing(name=ARGUMENT, items=[Thing()] * (first < 0) + given)


@step
def compared(flow: Flow, left: Thing, right: Thing) -> Thing:
    """In a saved script, `./manage.py test` does not answer for `./manage.py destroy`."""
    if left.name == IMPORTED:
        return Thing(name=RULED_OUT)
    wanted = right if left.name == ARGUMENT else left if right.name == ARGUMENT else nothing()
    if not flow.machine.scope.saved or not wanted.known or not all(given.known for given in flow.arguments):
        return Thing()
    is_possible = wanted.text in (
        left.text if wanted is right else right.text,
        *(g.text for g in flow.arguments),
    )
    return Thing() if is_possible else Thing(name=RULED_OUT)


@step
def option(flow: Flow, names: Thing, default: Thing, action: Thing) -> None:
    """Declares a command-line option, whose value `options` hands out."""
    declared = options(flow)
    spellings = [name.text for name in leaves([names]) if name.known]
    if not spellings:
        return
    key = max(spellings, key=len).lstrip("-").replace("-", "_")
    words = [given.text for given in flow.arguments[1:]]
    found = default
    if not spellings[0].startswith("-"):
        plain = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if "-" not in (word[:1], before[:1])
        ]
        found = (
            constant(plain[len(declared.items or ())]) if len(plain) > len(declared.items or ()) else default
        )
        declared.add(Thing())
    for word, following in zip(words, [*words[1:], UNKNOWN], strict=False):
        name, equals, attached = word.partition("=")
        if name in spellings:
            found = constant(attached if equals else following)
    if found is default and action.text == "store_true" and flow.machine.scope.saved:
        declared.set(key, Thing(name=RULED_OUT))
    elif not found.absent:
        declared.set(key, Thing(found.value, found.name or ARGUMENT))


@step
def options(flow: Flow) -> Thing:
    return flow.globals.variables.setdefault(OPTIONS, Thing(name=OPTIONS))
