"""Filters: what is left of a secret after them, and what a disguised constant turns into."""

import base64
import re

from handrail.effects.model import WriteMode
from handrail.effects.programs.invocation import Invocation
from handrail.effects.scripts import run_script
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, Value, join
from handrail.shell import decode_escapes

_KEYWORD = re.compile(r"[A-Za-z][\w-]{1,80}")
_REGEX_NOISE = re.compile(r"\\[A-Za-z]|\[[^\]]{0,200}\]+")
_HIDES_VALUES = re.compile(r"\bs(\W)[^\n]{0,60}?[=:](?:\\?\))?\s?(?:\.\*|\.\\?\+)\$?\1(?![^\n]*&)")
_FIRST_FIELD_ONLY = re.compile(r"print(?=[^}]{0,500}+(?:}|\Z))(?![^}]*\$(?:[02-9(]|NF))[^}]*\$1")
_SELECTS_LINES = re.compile(r"\s*(?:s(\W)\^?(\w[^\n]{0,200}?)\1.*p\s*$|/([^/]+)/(?!\s*d))")
_CHARACTER_CLASSES = {"[:lower:]": "a-z", "[:upper:]": "A-Z", "[:digit:]": "0-9", "[:space:]": " \t\n"}


def decode(call: Invocation) -> Value:
    data = call.input()
    if call.name != "rev" and not call.arguments.switch("decode"):
        return call.deliver(data.opaque())
    data = call.machine.load(data)
    if not data.known:
        return call.deliver(data.opaque())
    try:
        return call.deliver(data.with_text(_decoded(call, data.text)))
    except ValueError:
        return call.deliver(data.opaque())


def _decoded(call: Invocation, text: str) -> str:
    if call.name == "rev":
        return "\n".join(line[::-1] for line in text.split("\n"))
    packed = "".join(text.split()).rstrip("=")
    if call.name == "xxd" or call.arguments.has("--base16"):
        return bytes.fromhex(packed).decode()
    if call.name == "base32" or call.arguments.has("--base32"):
        return base64.b32decode(packed + "=" * (-len(packed) % 8)).decode()
    return base64.urlsafe_b64decode(packed + "==").decode()


def translate(call: Invocation) -> Value:
    data, sets = call.stdin, [_characters(text) for text in call.arguments.texts]
    if not data.known or call.arguments.has("-c", "-C") or not sets or not all(sets):
        return data.opaque()
    if call.arguments.has("-d"):
        return data.with_text(data.text.translate(dict.fromkeys(map(ord, sets[0]))))
    if len(sets) < 2:
        return data
    pairs = zip(sets[0], sets[1].ljust(len(sets[0]), sets[1][-1]), strict=False)
    return data.with_text(data.text.translate({ord(old): new.replace("\0", "\n") for old, new in pairs}))


def _characters(text: str) -> str:
    for name, members in _CHARACTER_CLASSES.items():
        text = text.replace(name, members)

    def spread(ends: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1)))

    return re.sub("([ -~])-([ -~])", spread, decode_escapes(text[:200]))


def keep_matching(data: Value, patterns: list[str]) -> Value:
    """The lines that match. A pattern with a branch that holds no word may match any line."""
    branches = [branch for pattern in patterns for branch in _REGEX_NOISE.sub(" ", pattern).split("|")]
    words = [_KEYWORD.findall(branch) for branch in branches]
    if not words or not all(words):
        return data.opaque()
    return data.narrowed(*(word for found in words for word in found))


def grep(call: Invocation) -> Value:
    arguments, data = call.arguments, call.input()
    patterns = [pattern.text for pattern in call.role("pattern")]
    if arguments.switch("facts"):
        return ANYTHING
    if not call.role("read") and data is EMPTY:
        data = call.machine.read(Value("."))
    if not data.sources and not data.file:  # a list of names: some of them remain
        return data if arguments.switch("invert") else Value(re.sub(r"(?m)\*$", "*" + UNKNOWN, data.text))
    if arguments.switch("only") and not any(
        re.search(r"[=:].|\.[*+]|\\S", text) for text in _unbracketed(patterns)
    ):
        return data.derived()  # names without their values
    return data.opaque() if arguments.switch("invert") else keep_matching(data, patterns)


def _unbracketed(patterns: list[str]) -> list[str]:
    """A pattern that starts at the line's start and stops at `=` yields only names."""
    return [
        re.sub(r"\[[^\]]{0,200}\]|\(\?==\)", "", text) if text.startswith("^") else "=." for text in patterns
    ]


def cut(call: Invocation) -> Value:
    data = call.input()
    separators = [word.text for word in call.role("separator")]
    fields = [word.text for word in call.role("fields")]
    width = re.fullmatch(r"1?-(\d{1,9})", "".join(word.text for word in call.role("columns")))
    if (separators in (["="], [":"]) and fields == ["1"]) or (width and int(width[1]) <= 12):
        return ANYTHING
    return data.opaque()


def stream_editor(call: Invocation) -> Value:
    """sed and awk."""
    machine, arguments = call.machine, call.arguments
    script = join(
        [*call.role("code"), *(machine.load(call.read(name)) for name in call.role("script"))], "\n"
    )
    data = call.input()
    added = run_script(call.program.language, script, call.runner, [Value(call.name)], data)
    files = [name for name in call.role("read") if name.text]
    in_place = [
        name for name, _ in arguments.options if call.name != "awk" and name.startswith(("-i", "--in-p"))
    ]
    if in_place or (arguments.has("-i") and call.name != "sed"):
        for name in files:
            machine.write(name, Value(UNKNOWN, script.sources), WriteMode.EDIT)
        return EMPTY
    splits_at_equals = any("=" in word.text for word in call.role("separator"))
    if _HIDES_VALUES.search(script.text) or (
        splits_at_equals and _FIRST_FIELD_ONLY.search(script.text.replace("length($2)", ""))
    ):
        data = ANYTHING
    elif (selected := _SELECTS_LINES.match(script.text)) and (
        arguments.has("-n") or call.program.language == "awk"
    ):
        data = keep_matching(data, [selected[2] or selected[3]])
    return join([data, added, Value("", script.sources)]).opaque()


def jq(call: Invocation) -> Value:
    query = "".join(word.text for word in call.role("query"))
    texts = [word.text for word in call.words]
    data = call.input()
    if "--arg" in texts or "--argjson" in texts:  # these take two values, which the parser cannot know
        data = join([data, *call.words])
    if re.search(r"(?<![\w.\"$])env\b|\$ENV\b", query):
        data = join([data, call.machine.environment()])
    if call.arguments.switch("in_place"):
        for name in call.role("read"):
            call.machine.write(name, ANYTHING, WriteMode.EDIT)
        return EMPTY
    if re.search(r"(?:^|\|)\s*(?:keys\w*|length|type|has\(.*\))\W*$", query):
        return ANYTHING
    selected = re.fullmatch(r"[\w.\[\]\"$-]*\.(\w+)", query.strip())
    return data.narrowed(selected[1]) if selected else data.opaque()
