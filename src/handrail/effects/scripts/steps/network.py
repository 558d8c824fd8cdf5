"""Steps that talk to other machines, or to a database."""

import re

from handrail.effects.model import Channel
from handrail.effects.scripts.flow import Flow
from handrail.effects.scripts.recipes import effect, pure, step
from handrail.effects.scripts.things import OBJECT, SCRATCH, STREAM, Thing, constant, data, leaves, mixed
from handrail.effects.sql import run_sql
from handrail.effects.values import EMPTY, UNKNOWN, Origin, Value, join

_ADDRESS_KEYS = (
    "url",
    "uri",
    "baseurl",
    "base_url",
    "hostname",
    "host",
    "peeraddr",
    "peerhost",
    "curlopt_url",
)
_LOGIN_KEYS = re.compile(
    r".*headers?|.*auth|authorization|.*cookies?|.*agent|curlopt_userpwd|x-.*|.*-(?:key|token)"
)
_PATH_KEYS = ("path", "params", "query", "qs", "searchparams")
_CHANGES_DATA = re.compile(
    r"(?:^|;|\*/)[ \t]*(?:drop|truncate|delete|update|alter)\s", re.IGNORECASE | re.MULTILINE
)
_SCRATCH_DATABASE = re.compile(r":memory:|^sqlite://$|mode=memory|(?:^|sqlite:/*)/tmp/|^$")


def _address(thing: Thing) -> Value:
    """From a URL, a connection, a host with its port, or a map of options."""
    if thing.address.text:
        return thing.address
    fields = {key.lower(): item for key, item in (thing.fields or {}).items() if not item.absent}
    if named := next((fields[key] for key in _ADDRESS_KEYS if key in fields), None):
        return _with_query(
            named.address if named.address.text else named.value, [fields.get(k) for k in _PATH_KEYS]
        )
    parts = [data(part) for part in leaves([thing]) if not part.text.isdigit()]
    return parts[0] if parts else Value(UNKNOWN)


def _with_query(address: Value, parts: list[Thing | None]) -> Value:
    query = mixed(filter(None, parts))
    return join([address, Value("?"), query]) if query.sources else address


def _payload(thing: Thing | None) -> Value:
    return EMPTY if thing is None or thing.absent else data(thing)


@pure
def url(base: Thing, address: Thing, query: Thing | None = None) -> Thing:
    """An address that may be relative to that of a client or a connection."""
    own = _address(address)
    if "://" not in own.text and (start := _address(base)).text != UNKNOWN:
        own = join([start, Value("/"), own])
    return Thing(_with_query(own, [query]))


@effect
def send(flow: Flow, address: Thing, body: Thing | None = None, login: Thing | None = None) -> Thing:
    """Returns the answer, as a stream that takes more of the body."""
    return flow.outside.connect(_address(address), _payload(body), _payload(login), Channel.WEB)


@effect
def request(flow: Flow, address: Thing, options: Thing) -> Thing:
    """Like `send`, where the body and the login are mixed in maps of options."""
    body, login = Thing(items=[]), Thing(items=[])
    for part in [*(options.items or ()), Thing(fields=options.fields)]:
        body.taint(Thing(part.value, items=part.items))
        for key, item in (part.fields or {}).items():
            name = key.lower()
            if name in ("method", "curlopt_customrequest"):
                requested(flow, item, address)
            if _LOGIN_KEYS.fullmatch(name) or (name in ("key", "cert") and "cert" in (part.fields or ())):
                login.add(item)
            elif name in _PATH_KEYS:
                address = Thing(_with_query(_address(address), [item]))
            elif name not in _ADDRESS_KEYS:
                body.add(item)
    return send(flow, address, body if data(body).sources else None, login if login.items else None)


@effect
def connect(flow: Flow, address: Thing) -> Thing:
    """A plain socket."""
    return flow.outside.connect(_address(address), EMPTY, EMPTY, Channel.SOCKET)


@effect
def resolve(flow: Flow, name: Thing) -> Thing:
    if data(name).sources:
        flow.outside.send(data(name), channel=Channel.SOCKET)
    return Thing(Value(name.text))


@effect
def listen(flow: Flow) -> Thing:
    return flow.outside.listen()


@pure
def downloaded(thing: Thing) -> Thing | None:
    return (
        constant("true") if any(source.origin is Origin.DOWNLOAD for source in data(thing).sources) else None
    )


@pure
def become(target: Thing, thing: Thing) -> Thing:
    return target.become(thing)


@effect
def clipboard(flow: Flow, content: Thing) -> None:
    flow.outside.send(Value("clipboard"), data(content), channel=Channel.CLIPBOARD)


@effect
def stored_secret(flow: Flow, service: Thing) -> Thing:
    return Thing(flow.machine.sourced(Origin.SECRET_STORE, service.text if service.known else ""))


@step
def database(flow: Flow, address: Thing) -> Thing:
    """Nothing that is done to a database in memory or in a temp folder matters."""
    return Thing(name=SCRATCH if _SCRATCH_DATABASE.search(address.text) else OBJECT)


@step
def only_database(flow: Flow, address: Thing) -> None:
    """A framework is set up to use this one for everything."""
    if database(flow, address).name == SCRATCH:
        flow.outside.libraries.pretended.add("database/destroy")


@effect
def sql(flow: Flow, statement: Thing) -> Thing:
    text = flow.machine.load(statement.value) if statement.name != STREAM else statement.value
    if "database/destroy" not in flow.outside.libraries.pretended and _CHANGES_DATA.search(text.text):
        run_sql(flow.machine, flow.outside.export(text))
    return Thing(name=OBJECT)


@effect
def statement(flow: Flow, client: Thing, words: Thing) -> None:
    """Does what the database's own command-line client would do with these words."""
    given = [flow.outside.export(word.value) for word in leaves([words])]
    if given and given[0].text.strip(UNKNOWN):
        flow.outside.spawn([*map(Value, client.text.split()), *given])


@effect
def requested(flow: Flow, method: Thing, address: Thing) -> None:
    """A DELETE request is judged as if curl made it."""
    target = _address(address).text
    if method.text.upper() == "DELETE" and target.startswith(("http://", "https://")):
        flow.outside.spawn([*map(Value, ("curl", "-X", "DELETE", target))])


@effect
def perform(flow: Flow, operation: Thing) -> None:
    if not operation.absent:
        flow.outside.libraries.perform(operation.text)


@effect
def perform_in(flow: Flow, operation: Thing, connection: Thing) -> None:
    if connection.name != SCRATCH:
        perform(flow, operation)


@effect
def perform_on_table(flow: Flow, operation: Thing, receiver: Thing) -> None:
    """For calls that are destructive on a model's class, and not on a query."""
    if receiver.is_namespace:
        perform(flow, operation)
