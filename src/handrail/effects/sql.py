"""Whether SQL destroys data.

Statements are found in sqlglot's tokens, not its trees: its parser gives up on much that real
servers accept, and a statement that it cannot parse must still be judged.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from handrail.effects.machine import Machine
from handrail.effects.values import UNKNOWN, UNSET, Value
from handrail.limits import MAX_NESTING, UncheckedError

if TYPE_CHECKING:
    from sqlglot.tokenizer_core import Token

_WORTH_READING = re.compile(r"\b(?:drop|truncate|delete|update|replace|shutdown)\b", re.IGNORECASE)
_STATEMENT_END = re.compile(r";[ \t]*\r?\n")
# A whole line that adds rows, or changes those with one key. Dumps hold little else.
_HARMLESS_LINE = re.compile(
    r"(?im)^(?:insert into|(?:update|delete)(?=[^\n]* where [a-z_]\w* = (?:\d+|'\w+');$))"
    r"(?>[\w \t,.=()`+]|-\d|'[^'\\\n]*')*+;$"
)
_DATA_HOLDERS = {
    *("TABLE", "TABLES", "DATABASE", "SCHEMA", "KEYSPACE", "TABLESPACE", "COLUMN", "PARTITION", "OWNED"),
    *("USER", "ROLE", "MEASUREMENT", "SERIES", "COLLECTION", "WAREHOUSE", "STAGE", "CATALOG"),
}
_NOT_COLUMNS = {
    "CONSTRAINT",
    "DEFAULT",
    "NOT",
    "INDEX",
    "KEY",
    "FOREIGN KEY",
    "PRIMARY KEY",
    "CHECK",
    "IDENTITY",
}
_BEFORE_STATEMENT = {"", ";", "(", ")", "BEGIN", "THEN", "ELSE", "LOOP", "GO", "END"}
_RUNS_ITS_STRING = {"DO", "EXEC", "EXECUTE", "IMMEDIATE", "SP_EXECUTESQL"}
_AFTER_CONDITION = {";", "RETURNING", "ORDER BY", "LIMIT"}
_QUOTED = "'"
_BATCH_CHARS = 50_000
_LONGEST_SIMPLIFIED = 500
_TRUE_ALTERNATIVE = re.compile(r"(?i)(?:^|\bor\s+)(?:true|(\d{1,9}|'\w{0,9}') ?= ?\1)\s*(?:$|\bor\b)")


def run_sql(machine: Machine, sql: Value, dialect: str = "", database_file: str = "") -> None:
    text = machine.load(sql).text.replace(UNKNOWN, "x").replace(UNSET, "x")
    for batch in _batches(_HARMLESS_LINE.sub(";", text)):
        machine.deadline.check()
        if _WORTH_READING.search(batch) and _destroys(batch, dialect or "postgres"):
            machine.perform("database/destroy", database_file)
            return


def _batches(text: str) -> Iterator[str]:
    """Pieces that end with a statement, so that the deadline is checked between them."""
    start = 0
    while end := _STATEMENT_END.search(text, start + _BATCH_CHARS):
        yield text[start : end.end()]
        start = end.end()
    yield text[start:]


def _destroys(text: str, dialect: str) -> bool:
    text = re.sub(r"(?i)\bexplain\s+analy[sz]e\b", ";", text)  # which runs the statement
    for table in re.findall(r"(?i)\bcreate\s+temp(?:orary)?\s+table\s+(\w+)", text)[:20]:
        text = re.sub(rf"(?i)\b(?:drop table|truncate|delete from) {table}\s*(?:;|$)", ";", text)
    text = re.sub(r"(?m)^[ \t]*(?:\\|\.[a-z]).*|/\*!\d*", ";", text)  # the client's own commands
    tokens = _tokenize(text, dialect)
    words = [_QUOTED if _is_quoted(token) else token.text.upper() for token in tokens]
    first = ""
    for position, word in enumerate(words):
        before = words[position - 1] if position else ""
        first = word if before in ("", ";", "GO") else first
        following = words[position + 1 : position + 4]
        if word == _QUOTED and (before in _RUNS_ITS_STRING or first in (*_RUNS_ITS_STRING, _QUOTED)):
            if _destroys(tokens[position].text, dialect):
                return True
        elif first == "ALTER" and word == "DROP":
            if "TABLE" in words[max(0, position - 9) : position] and not _NOT_COLUMNS.intersection(
                following[:1]
            ):
                return True
        elif before not in _BEFORE_STATEMENT or (first in ("CREATE", "MERGE", "GRANT") and word != first):
            continue
        elif _is_wipe(word, following) or (
            word in ("DELETE", "UPDATE") and _takes_every_row(text, tokens, words, position, dialect)
        ):
            return True
    return False


def _is_wipe(word: str, following: list[str]) -> bool:
    if word == "DROP":
        return bool(_DATA_HOLDERS.intersection(following[:1])) or "CASCADE" in following
    if word == "TRUNCATE":
        return following[:1] not in ([], ["("])
    return word == "CREATE" and following in (["OR", "REPLACE", "DATABASE"], ["OR", "REPLACE", "SCHEMA"])


def _tokenize(text: str, dialect: str) -> "list[Token]":
    from sqlglot import Dialect, TokenError  # slow to import, and seldom needed

    try:
        return Dialect.get_or_raise(dialect).tokenize(text)
    except TokenError:  # a quote is never closed; the server still runs what comes before it
        return Dialect.get_or_raise(dialect).tokenize(re.sub(r"""['"`$\[\]]|/\*""", " ", text))


def _is_quoted(token: "Token") -> bool:
    return token.token_type.name.endswith(("STRING", "IDENTIFIER"))


def _takes_every_row(text: str, tokens: "list[Token]", words: list[str], start: int, dialect: str) -> bool:
    depth, where, end = 0, None, start
    for end in range(start + 1, len(words) + 1):
        if depth > MAX_NESTING:  # each statement within would be read to the end again
            raise UncheckedError(f"SQL nests more than {MAX_NESTING} deep")
        word = words[end] if end < len(words) else ";"
        depth += (word == "(") - (word == ")")
        if depth < 0 or word == ";" or (not depth and word in _AFTER_CONDITION):
            break
        if not depth and word == "WHERE":
            where = end
    if where is None or where + 1 >= end:
        bounded = {"LIMIT", "JOIN", "TOP"}.intersection(words[start : end + 1])
        return not bounded and end > start + 1 and (words[start] == "DELETE" or "SET" in words[start:end])
    return _is_always_true(text[tokens[where + 1].start : tokens[end - 1].end + 1], dialect)


def _is_always_true(condition: str, dialect: str) -> bool:
    if re.fullmatch(r"[a-zA-Z_][\w.]* *(?:[<=>]|IN) *\(?[\d', -]+\)?", condition):
        return False
    if len(condition) > _LONGEST_SIMPLIFIED:  # simplifying takes quadratic time, and cannot be stopped
        return _TRUE_ALTERNATIVE.search(condition) is not None
    from sqlglot import ParseError, TokenError, exp, parse_one
    from sqlglot.optimizer.simplify import always_true, simplify

    try:
        tree = simplify(parse_one(condition, dialect=dialect))
    except (ParseError, TokenError):
        return False
    return always_true(tree) or (isinstance(tree, exp.EQ) and tree.left == tree.right)
