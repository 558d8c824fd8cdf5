"""Programs that send data to another machine, or fetch it from one."""

import os
import re

from handrail.effects.addresses import host_of
from handrail.effects.model import Channel
from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, Origin, Value, join
from handrail.effects.verbs import judge_request

_FILE_REFERENCE = re.compile(r"(?:[\w.\[\]-]*=?@|[\w.\[\]-]+=<)([^;]+)(?:;.*)?", re.DOTALL)
_LOGIN_HEADER = re.compile(
    r"\s*(?=[\w-]++\s*:)[\w-]*?(?:auth|key|token|cookie|secret|jwt|session|client-id)", re.IGNORECASE
)
_PUT = re.compile(r"(?m)(?:^|;)[ \t]*m?put +(?:-\w+ +)*([^\s;]+)")  # in a file transfer session
_HTTP_METHOD = re.compile(r"GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS", re.IGNORECASE)
_SOCAT_NETWORK = re.compile(r"(?:tcp|udp|openssl|ssl|sctp|socks|proxy)[\w-]*:([^:,]*)", re.IGNORECASE)


def request(call: Invocation) -> Value:
    machine, program = call.machine, call.program
    headers = [_with_files(call, header) for header in call.role("header")]
    body = [
        *call.role("body"),
        *(_with_files(call, word) for word in call.role("data")),
        *(call.read(Value("-") if name.text == "." else name) for name in call.role("upload")),
        *(header for header in headers if not _LOGIN_HEADER.match(header.text) and header.sources),
    ]
    if program.sends_input:
        script = join([call.stdin, *call.role("script")], "\n")
        body += [
            script,
            *(machine.read(machine.with_home(Value(name))) for name in _PUT.findall(script.text)),
        ]
    login = [*call.role("login"), *(header for header in headers if _LOGIN_HEADER.match(header.text))]
    addresses = _addresses(call)
    channel = Channel(program.channel)
    method = "".join(word.text.upper() for word in call.role("method")[-1:]) or ("POST" if body else "GET")
    for address in addresses if "method" in program.options else ():
        judge_request(machine, method, address.text, join(body, "\n"))
    answer = join(
        machine.send(address, join(body, "\n"), join(login, "\n"), channel) for address in addresses
    )
    if channel is not Channel.WEB or program.host:
        answer = ANYTHING
    saves = call.arguments.switch("saves") or (program.saves and not call.role("output"))
    folder = "".join(word.text for word in call.role("into")[:1])
    if not saves or call.arguments.switch("facts"):
        if folder and call.name != "wget":
            call.role("output")[:] = [Value(os.path.join(folder, name.text)) for name in call.role("output")]
        return call.deliver(answer)
    for address in addresses:
        name = re.split("[?#]", address.text)[0].rpartition("/")[2] or "index.html"
        machine.write(Value(os.path.join(folder, name)), answer)
    return EMPTY


def _addresses(call: Invocation) -> list[Value]:
    if call.program.host:
        return [Value(call.program.host)]
    if call.role("local_socket"):
        return [Value("localhost")]
    guessed = [call.arguments.operands[position] for position in call.arguments.possible_values]
    urls = [url for url in call.role("url") if url not in guessed or re.search(r"[.:\0\1]", url.text)]
    # A server that is given by hand gets whatever the URL's own host would.
    return [*urls, *(Value(via.text.rpartition(":")[2]) for via in call.role("resolve")), *call.role("proxy")]


def _with_files(call: Invocation, word: Value) -> Value:
    """curl's `@file`, `name=@file` and `name=<file`."""
    reference = _FILE_REFERENCE.fullmatch(word.text)
    if reference is None:
        return word
    return join([Value("", word.sources), call.read(call.machine.with_home(Value(reference[1].strip('"'))))])


def httpie(call: Invocation) -> Value:
    operands = [word for word in call.arguments.operands if not _HTTP_METHOD.fullmatch(word.text)]
    if not operands:
        return ANYTHING
    url, *items = operands
    login = [*call.role("login"), *(item for item in items if _LOGIN_HEADER.match(item.text))]
    body = [call.stdin, *call.role("body"), *(_with_files(call, item) for item in items if item not in login)]
    url = url.with_text("localhost" + url.text) if url.text.startswith(":") else url
    named = (text.upper() for text in call.arguments.texts[:1] if _HTTP_METHOD.fullmatch(text))
    judge_request(call.machine, next(named, "POST" if items else "GET"), url.text, join(body, "\n"))
    return call.deliver(call.machine.send(url, join(body), join(login, "\n")))


def socket(call: Invocation) -> Value:
    machine = call.machine
    if call.role("shell") and not call.role("shell")[0].text.isdecimal():
        machine.perform("network/reverse-shell")
    if call.arguments.switch("facts"):
        return ANYTHING
    host = Value(UNKNOWN) if call.arguments.switch("listens") else next(iter(call.role("host")), ANYTHING)
    return machine.send(host, call.stdin, channel=Channel.SOCKET)


def socat(call: Invocation) -> Value:
    machine, ends = call.machine, call.arguments.operands[-2:]
    network = [match for end in ends if (match := _SOCAT_NETWORK.match(end.text))]
    body = call.stdin
    for end in ends if network else ():
        kind, _, detail = end.text.partition(":")
        if kind.lower() in ("exec", "system", "shell"):
            body = call.runner.run_code(end.with_text(detail.partition(",")[0].strip("'\"")))
        elif kind.lower() in ("file", "open", "gopen") or end.text.startswith(("/", ".")):
            body = machine.read(machine.with_home(Value((detail or kind).partition(",")[0])))
    for match in network:
        machine.send(
            Value(UNKNOWN if "listen" in match[0].lower() else match[1]), body, channel=Channel.SOCKET
        )
    return machine.sourced(Origin.DOWNLOAD, host_of(network[-1][1])) if network else ANYTHING
