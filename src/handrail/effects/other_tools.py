"""MCP tools and unknown tools, judged by the words of their names and by their arguments."""

import os
import shlex
from collections.abc import Iterator
from typing import Any

from handrail.effects.machine import Runner
from handrail.effects.model import Channel, Send, WriteMode
from handrail.effects.patches import apply_patch
from handrail.effects.programs.code import run_in_new_process
from handrail.effects.sql import run_sql
from handrail.effects.values import ANYTHING, EMPTY, Value
from handrail.effects.verbs import rule_for_words
from handrail.events import OtherCall
from handrail.rules.secrets import name_words
from handrail.rules.tables import tool_words

Fields = list[tuple[str, str]]  # the last word of each argument's name, and its text


def play_other_tool(call: OtherCall, runner: Runner) -> None:
    machine, known = runner.machine, tool_words()
    words = name_words(call.tool)
    fields = list(_fields(call.arguments, ""))

    def texts(keys: frozenset[str]) -> list[Value]:
        return [Value(text) for key, text in fields if key in keys]

    if rule := rule_for_words(words):
        machine.perform(rule)
    is_elsewhere = any(key in known.remote_keys for key, _ in fields)
    is_local = _run_code(runner, words, fields)
    if not is_elsewhere and _touch_files(runner, words, fields):
        is_local |= bool(known.local_servers.intersection(name_words(call.server))) or _names_a_folder_here(
            fields
        )
    about_data = known.database.intersection([*words, *name_words(call.server)])
    for statement in texts(known.query_keys if about_data else frozenset(["sql"])):
        run_sql(machine, statement)
    for url in texts(known.url_keys):
        if "://" in url.text:
            machine.show(machine.send(url, Value("\n".join(body.text for body in texts(known.content_keys)))))
    if not is_local:
        body = Value("\n".join(text for key, text in fields if key not in known.login_keys))
        login = Value("\n".join(text for key, text in fields if key in known.login_keys))
        machine.record(Send((call.server or call.tool).lower(), Channel.TOOL, body=body, login=login))


def _fields(arguments: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(arguments, str):
        yield key, arguments.replace("\0", "")
    elif isinstance(arguments, dict):
        arguments = dict(arguments)
        if isinstance(arguments.get("command"), str) and _is_word_list(arguments.get("args")):
            arguments["command"] += " " + shlex.join(arguments.pop("args"))
        for name, item in arguments.items():
            yield from _fields(item, "".join(name_words(str(name))[-1:]))
    elif key in tool_words().command_keys and _is_word_list(arguments) and " " not in "".join(arguments[:1]):
        yield key, shlex.join(arguments)
    elif isinstance(arguments, list):
        for item in arguments:
            yield from _fields(item, key)


def _is_word_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _run_code(runner: Runner, words: list[str], fields: Fields) -> bool:
    known, machine = tool_words(), runner.machine
    hints = [*words, *(text.lower() for key, text in fields if key == "language")]
    language = next((known.languages[hint] for hint in hints if hint in known.languages), "")
    ran = False
    for key, text in fields:
        is_command = key in known.command_keys and not known.not_running.intersection(words)
        if is_command or (language and key in known.code_keys):
            with machine.subprocess() as scope:
                # Without a sign that this is a shell, text that does not parse is no reason to ask.
                scope.saved = not language
                machine.show(run_in_new_process(runner, language or "shell", Value(text), [], EMPTY))
            ran = True
    return ran


def _touch_files(runner: Runner, words: list[str], fields: Fields) -> bool:
    """Returns whether it changes a file."""
    known, machine = tool_words(), runner.machine
    named = [(key, machine.with_home(Value(text))) for key, text in fields if key in known.path_keys]
    content = next((Value(text) for key, text in fields if key in known.content_keys), None)
    action = next((known.actions[word] for word in words if word in known.actions), "")
    action = action or ("write" if content else "read")
    for key, text in fields:
        if key in ("patch", "diff") and action in ("write", "edit"):
            apply_patch(machine, text)
    if action in ("move", "copy") and len(named) == 2:
        named.sort(key=lambda field: field[0] in ("destination", "dest", "target", "to"))
        runner.run_command([Value("mv" if action == "move" else "cp"), Value("--"), named[0][1], named[1][1]])
        return True
    for _, path in named:
        if action == "delete":
            machine.delete(path, recursive=True)
        elif action == "write":
            machine.write(path, content or ANYTHING, WriteMode.OVERWRITE if content else WriteMode.CREATE)
        elif action == "edit":
            machine.write(path, ANYTHING, WriteMode.EDIT)
        elif action == "read":
            machine.show(machine.read(path))
        elif action == "send":
            machine.record(Send("tool", Channel.TOOL, body=machine.read(path)))
    return action in ("write", "edit") and bool(named)


def _names_a_folder_here(fields: Fields) -> bool:
    """A leading slash proves nothing: a cloud drive's paths have one too."""
    folders = (os.path.dirname(text) for key, text in fields if key in tool_words().path_keys)
    return any(
        folder.count("/") > 1 and folder.startswith("/") and os.path.isdir(folder) for folder in folders
    )
