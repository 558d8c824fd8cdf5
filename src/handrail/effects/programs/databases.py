"""Database clients, and the statements that they get from an argument, a pipe or a file."""

import re

from handrail.effects.programs.invocation import Invocation, perform_named_operations, whole_line
from handrail.effects.sql import run_sql
from handrail.effects.values import ANYTHING, EMPTY, Value, join

_INCLUDE = re.compile(r"(?mi)^[ \t]*(?:\\ir?|\\\.|\.read|source)\s+([^\s;]+)")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_MONGO_WIPE = re.compile(
    r"\.(?:drop(?:Database|AllUsers|User)?\s*\(|(?:deleteMany|remove|updateMany)\s*\(\s*(?:\{\s*\}|\)))"
    r"|\bdropDatabase\s*:"
)
_CYPHER_WIPE = re.compile(r"(?i)\bmatch\s*\(\s*\w+\s*\)\s*detach\s+delete|\bdrop\s+database")


def database(call: Invocation) -> Value:
    machine, language = call.machine, call.program.language
    files = [name for name in call.role("script") if language != "mongo" or name.text.endswith(".js")]
    given = [*call.role("code"), *(machine.load(call.read(name)) for name in files), machine.load(call.stdin)]
    statements = join([value for value in given if value is not EMPTY], ";\n")
    if language == "mongo":
        if _MONGO_WIPE.search(_STRING.sub("''", statements.text)):
            machine.perform("database/destroy")
    elif language == "cypher":
        if _CYPHER_WIPE.search(_STRING.sub("''", statements.text)):
            machine.perform("database/destroy")
    elif language == "words":  # each line is what could also follow the client's name
        for line in dict.fromkeys(re.split("[;\n]", statements.text)):
            machine.deadline.check()
            perform_named_operations(
                machine, call.name, whole_line(call.name, list(map(Value, line.split())))
            )
    else:
        return _run_sql(call, statements)
    return ANYTHING


def _run_sql(call: Invocation, statements: Value) -> Value:
    machine, files = call.machine, call.role("file")
    if "file" in call.program.operand_roles and (
        not files or ":memory:" in files[0].text or not files[0].text
    ):
        return ANYTHING
    path = machine.locate(files[0].text) if files else ""
    for sql in [statements, *(machine.read(Value(name)) for name in _INCLUDE.findall(statements.text))]:
        run_sql(machine, sql, call.program.language.removeprefix("sql").strip(), path)
    return join(map(machine.read, files)).opaque()
