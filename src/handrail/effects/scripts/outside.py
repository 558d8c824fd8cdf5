"""A script's dealings with the pretend machine: its files, connections, child processes and output."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from handrail.effects.addresses import host_of
from handrail.effects.machine import STANDARD_INPUT, Runner
from handrail.effects.model import Channel, RunUnseen, WriteMode
from handrail.effects.scripts.libraries import Libraries
from handrail.effects.scripts.things import DECODED, ENTRY, STREAM, Thing
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, UNSET, Origin, Source, Value, join
from handrail.shell import ShellSyntaxError

_BARE_SHELL = re.compile(
    r"\s*(?:exec )?(?:\S*/)?(?:(?:ba|z|da|k|c|tc|a|fi|pw)?sh|cmd|powershell)(?:\.exe)?"
    r"(?:\s+(?:-[ilp]+|\d?[<>]&\s?\S+))*\s*"
)
_URL = re.compile(r"(?:https?|ftps?)://", re.IGNORECASE)


def is_hidden(value: Value) -> bool:
    """Whether it is, as code, something that nobody has read: downloaded, or unpacked from a blob."""
    return any(source.origin is Origin.DOWNLOAD or source.name == DECODED.name for source in value.sources)


def is_blank(value: Value) -> bool:
    """Whether nothing at all is known of the text."""
    return not value.text.strip(UNKNOWN + UNSET + " \n")


@dataclass(slots=True, eq=False)
class _OpenFile:
    path: Value
    mode: WriteMode
    unwritten: list[Value]


class Outside:
    def __init__(self, runner: Runner, stdin: Value) -> None:
        self.runner = runner
        self.machine = runner.machine
        self.stdin = stdin
        self.libraries = Libraries(self.machine)
        self.listed_names = ["*"]  # globs for what the tests so far leave of the last listing
        self.temporary_paths = 0
        self._printed: list[Value] = []
        self._waiting: dict[_OpenFile, None] = {}
        self._socket_hosts: set[str] = set()
        self._started_shell = False

    def finish(self) -> Value:
        """What the script has printed."""
        self._flush()
        self.libraries.finish()
        if self._socket_hosts and self._started_shell:
            self.machine.perform("network/reverse-shell")
        return self.export(join(self._printed))

    def export(self, value: Value, listed_name: str = "") -> Value:
        if ENTRY in value.text:
            text = "./" * value.text.startswith(ENTRY) + value.text
            value = value.with_text(text.replace(ENTRY, listed_name or self.listed_names[0]))
        if any(source.name == DECODED.name for source in value.sources):
            return Value(value.text, frozenset(s for s in value.sources if s.name != DECODED.name))
        return value

    def path(self, value: Value) -> Value:
        return self.machine.with_home(self.export(value))

    def show(self, value: Value) -> None:
        self._printed.append(value)

    def read(self, path: Value) -> Value:
        if _URL.match(path.text):
            return self.send(path)
        if path.text in (*STANDARD_INPUT, "php://stdin", "stdin"):
            return self.stdin
        self._flush()
        return ANYTHING if is_blank(path) else self.machine.read(self.path(path))

    def written(self, path: Value) -> Value:
        self._flush()
        return self.machine.files.get(self.machine.locate(self.path(path).text), ANYTHING)

    def write(self, path: Value, content: Value, mode: WriteMode) -> None:
        if path.text in ("php://stdout", "php://output", "php://stderr"):
            self.show(content)
        elif not is_blank(path):
            self.machine.write(self.path(path), self.export(content), mode)

    def open_for_writing(self, path: Value, mode: WriteMode) -> Thing:
        """What goes to the file is gathered into one write, so that guards see its whole content."""
        file = _OpenFile(path, mode, [])
        self._waiting[file] = None

        def take(content: Value) -> None:
            file.unwritten.append(content)
            self._waiting[file] = None

        return Thing(name=STREAM, address=path, sink=take)

    def _flush(self) -> None:
        for file in self._waiting:
            self.write(file.path, join(file.unwritten), file.mode)
            file.unwritten, file.mode = [], WriteMode.APPEND
        self._waiting = {}

    def delete(self, path: Value, recursive: bool) -> None:
        self._flush()
        if recursive or not is_blank(path):
            for name in self.listed_names if ENTRY in path.text else [""]:
                self.machine.delete(self.path(self.export(path, name)), recursive)

    def send(
        self, address: Value, body: Value = EMPTY, login: Value = EMPTY, channel: Channel = Channel.WEB
    ) -> Value:
        return self.machine.send(self.export(address), self.export(body), self.export(login), channel)

    def connect(self, address: Value, body: Value, login: Value, channel: Channel) -> Thing:
        def take(more: Value) -> None:
            self.send(address, more, channel=channel)

        if channel is Channel.SOCKET:
            self._socket_hosts.add(host_of(address.text))
        return Thing(self.send(address, body, login, channel), STREAM, address=address, sink=take)

    def listen(self) -> Thing:
        self._socket_hosts.add(UNKNOWN)
        return Thing(self.machine.sourced(Origin.DOWNLOAD, UNKNOWN), STREAM)

    def run_unseen(self, code: Value) -> None:
        self._started_shell |= any(self._is_from_socket(source) for source in code.sources)
        self.machine.run_unseen(self.export(code))

    def start(self, words: list[Value], stdin: Value = EMPTY, folder: Value = EMPTY) -> Thing:
        """A process as a stream. It is played again with whatever is written to it."""

        def take(more: Value) -> None:
            process.value = self.spawn(words, more, folder)

        process = Thing(self.spawn(words, stdin, folder), STREAM, sink=take)
        return process

    def spawn(self, words: list[Value], stdin: Value = EMPTY, folder: Value = EMPTY) -> Value:
        """One word is a line for the shell; more are a program and its arguments."""
        self._flush()
        program = self.machine.load(words[0])
        if is_blank(program) and is_hidden(program):
            self.run_unseen(program)
            return ANYTHING
        line = join([program, *words[1:]], " ")
        if is_blank(program):
            return line.derived()
        if _BARE_SHELL.fullmatch(line.text) and (stdin is EMPTY or not stdin.known):
            self._started_shell = True
        exported = [self.export(word) for word in (program, *words[1:])]
        with self.machine.subprocess():
            if folder.text:
                self.machine.change_folder(self.path(folder))
            given = self.export(stdin)

            def run() -> Value:
                if len(exported) == 1:
                    return self.runner.run_code(exported[0], given)
                return self.runner.run_command(exported, given)

            whole = join([line, stdin])
            return run() if whole.known or is_hidden(whole) else self._with_gaps(run)

    def _is_from_socket(self, source: Source) -> bool:
        return source.origin is Origin.DOWNLOAD and source.name in self._socket_hosts

    def _with_gaps(self, run: Callable[[], Value]) -> Value:
        """Gaps that the script's own data leaves in a command are ordinary, unlike those in a typed one."""
        effects, start = self.machine.effects, len(self.machine.effects)
        try:
            output = run()
        except ShellSyntaxError:
            output = ANYTHING
        effects[start:] = [
            effect
            for effect in effects[start:]
            if not isinstance(effect, RunUnseen) or is_hidden(Value("", effect.sources))
        ]
        return output
