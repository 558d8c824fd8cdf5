"""Programs that find files, and those that run a command for each item of a list.

What `find` would print is written as globs: `folder/**/name` for a name at any depth.
"""

import re
from itertools import accumulate, pairwise

from handrail.effects.programs.invocation import Invocation
from handrail.effects.values import ANYTHING, EMPTY, UNKNOWN, Value, join

_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename")
_OTHER_TESTS = re.compile(
    r"-(?:[amcB](?:time|min|newer)|newer\w*|size|i?regex|i?lname|inum|samefile|xtype|links)"
)
_RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")
_MAX_ITEMS = 200


def find(call: Invocation) -> Value:
    words = list(call.words)
    while words and re.fullmatch(r"-[HLPEXdsx]|-O\d|--", words[0].text):
        words.pop(0)
    count = next((i for i, word in enumerate(words) if word.text.startswith(("-", "(", "!"))), len(words))
    roots, expression = words[:count] or [Value(".")], words[count:]
    texts = [word.text for word in expression]
    outputs, position, acted = [], 0, False
    while position < len(texts):
        action = texts[position]
        if action == "-delete" or action in _RUNNERS:
            acted, found = True, _found(call, roots, texts[:position])
            end = position
            if action == "-delete":
                for item in found:
                    call.machine.delete(item)
            else:
                end = next((i for i in range(position, len(texts)) if texts[i] in (";", "+")), len(texts))
                outputs += [_run_with(call, expression[position + 1 : end], "{}", item) for item in found]
                texts[position:end] = ["-true"] * (end - position)
            position = end
        position += 2 if action in _NAME_TESTS else 1
    return join(outputs) if acted else join(_found(call, roots, texts), "\n")


def _found(call: Invocation, roots: list[Value], tests: list[str]) -> list[Value]:
    call.machine.spend(0, len(tests))
    names, narrowed = [], False
    # Where a name and a path must both match, the name says more.
    both = "-name" in tests and tests.count("-o") < sum(map(tests.count, _NAME_TESTS)) - 1
    for position, (test, is_pruned) in enumerate(zip(tests, _pruned(tests), strict=True)):
        if is_pruned or tests[position - 1 : position] in (["!"], ["-not"]):
            continue
        if test == "-empty":
            return []  # nothing in them to lose or to show
        if test in _NAME_TESTS[: 2 if both else None] and position + 1 < len(tests):
            names.append(
                tests[position + 1].lstrip("./") if "/" in tests[position + 1] else tests[position + 1]
            )
        narrowed |= bool(_OTHER_TESTS.fullmatch(test)) or tests[position : position + 2] == ["-type", "l"]
    if "-prune" in tests and "-o" not in tests[tests.index("-prune") :] and not names:
        return _found(
            call, roots, [test for test in tests if test != "-prune"]
        )  # the pruned ones are the result
    depth = tests[tests.index("-maxdepth") + 1 :][:1] if "-maxdepth" in tests else []
    if depth == ["0"]:
        return roots
    between = "/" if depth == ["1"] else "/**/"
    if not names or any(pair in (("-o", "-true"), ("-or", "-true")) for pair in pairwise(tests)):
        names = ["*" + UNKNOWN * narrowed]
    return _beneath(call, roots, between, names)


def _beneath(call: Invocation, roots: list[Value], between: str, names: list[str]) -> list[Value]:
    size = len(names) * sum(len(root.text) for root in roots) + len(roots) * sum(map(len, names))
    call.machine.spend(size, len(roots) * len(names))
    return [root.with_text(root.text.rstrip("/") + between + name) for root in roots for name in names]


def _pruned(tests: list[str]) -> list[bool]:
    """For each test, whether `-prune` follows it before the next `-o` outside brackets."""
    depths = accumulate((test == "(") - (test == ")") for test in tests)
    flags, prunes = [], False
    for test, depth in reversed(list(zip(tests, depths, strict=True))):
        prunes = test == "-prune" or (prunes and not (test in ("-o", "-or") and depth <= 0))
        flags.append(prunes)
    return flags[::-1]


def fd(call: Invocation) -> Value:
    texts = [word.text for word in call.words]
    start = next((i for i, text in enumerate(texts) if text in ("-x", "-X", "--exec", "--exec-batch")), None)
    if start is not None:
        found = call.runner.run_command([Value("fd"), *call.words[:start]])
        return _run_for_each(call, call.words[start + 1 :], found, "{}")
    pattern = "".join(word.text for word in call.role("pattern"))
    head, tail = "*" * (not pattern.startswith("^")), "*" * (not pattern.endswith("$"))
    tail += "".join("." + extension.text for extension in call.role("extension")[:1])
    choices = re.sub(r"[\\^$()]", "", "" if pattern == "." else pattern.replace(".*", "*")).split("|")
    names = [re.sub(r"\*+", "*", head + choice + tail) for choice in choices]
    return Value(join(_beneath(call, call.role("root") or [Value(".")], "/**/", names), "\n").text)


def xargs(call: Invocation) -> Value:
    placeholder = "".join(word.text for word in call.role("placeholder")[-1:])
    placeholder = placeholder or "{}" * call.arguments.has("-i", "--replace")
    listed = call.machine.load(call.input())
    if not call.role("command"):
        return listed
    if listed is EMPTY:
        listed = ANYTHING
    if placeholder or call.arguments.has("-0", "--null", "-d", "--delimiter"):
        return _run_for_each(call, call.role("command"), listed, placeholder)
    items = [listed.with_text(text.strip("'\"")) for text in listed.text.split()]
    if call.role("command")[0].text in ("sh", "bash") and call.role("command")[-1].text == "-c":
        items = [listed]
    one_by_one = re.search(r"(?:^| )(?:-[nL] ?|--max-args[= ])1 ", " ".join(word.text for word in call.words))
    with call.machine.repeated(_count(call, listed, listed.text.split()) if one_by_one else 1, 1):
        return call.runner.run_command(call.role("command") + items) if items else EMPTY


def parallel(call: Invocation) -> Value:
    words = call.role("command")
    split = next((i for i, word in enumerate(words) if word.text.startswith(":::")), len(words))
    given = [word for word in words[split:] if not word.text.startswith(":::")]
    listed = join(given, "\n") if given else call.machine.load(call.input())
    template = join(words[:split], " ")
    text = re.sub(r"\{[\d./]*\}", "{}", template.text)
    text = text if "{}" in text else text + " {}"
    return _run_for_each(call, [Value("sh"), Value("-c"), template.with_text(text)], listed, "{}")


def _run_for_each(call: Invocation, command: list[Value], listed: Value, placeholder: str) -> Value:
    lines = list(dict.fromkeys(filter(None, listed.text.splitlines())))
    if len(lines) > _MAX_ITEMS:
        lines = [UNKNOWN]
    passes = _count(call, listed, listed.text.splitlines())
    if not placeholder or not any(placeholder in word.text for word in command):
        with call.machine.repeated(passes if placeholder else 1, 1):
            return call.runner.run_command(command + [listed.with_text(line) for line in lines])
    with call.machine.repeated(passes, len(lines)):
        return join(_run_with(call, command, placeholder, listed.with_text(line)) for line in lines)


def _count(call: Invocation, listed: Value, items: list[str]) -> int:
    return (0 if listed.known else call.machine.piped_numbers()) or len(list(filter(None, items)))


def _run_with(call: Invocation, command: list[Value], placeholder: str, item: Value) -> Value:
    call.machine.spend(len(item.text) * sum(word.text.count(placeholder) for word in command))
    filled = [
        Value(word.text.replace(placeholder, item.text), word.sources | item.sources)
        if placeholder in word.text
        else word
        for word in command
    ]
    return call.runner.run_command(filled)
