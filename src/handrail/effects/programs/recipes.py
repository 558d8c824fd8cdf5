"""The shell commands behind the targets of a Makefile or a justfile."""

import re
from collections.abc import Iterator, Mapping

from handrail.effects.values import UNKNOWN
from handrail.rules.secrets import is_secret_name

_VARIABLE = re.compile(r"(?:export +|override +)?(\.?[A-Za-z_][\w-]*)[ \t]*([:?+]*)=[ \t]*(.*)")
_TARGET = re.compile(r"@?([^\s:#][^:#]*)::?(?!=)([^;#]*);?(.*)")
_CONDITION = re.compile(r"if(n?)(?:def +(\S+)|eq *\((.*),(.*)\))")
_REFERENCE = re.compile(r"\$\$|\$[@<^*?]|\$\(([^()$]*)\)|\$\{([^{}$]*)\}")
_JUST_REFERENCE = re.compile(r"\{\{\s*+([^{}\s]*)[^{}]*\}\}")
_MAX_EXPANSIONS = 8
_MAX_LINE_CHARS = 20_000


class Recipes:
    """`given` holds the variables on the command line, which beat the file's."""

    def __init__(
        self, text: str, is_just: bool, given: Mapping[str, str], environment: Mapping[str, str]
    ) -> None:
        self._is_just = is_just
        self._given = given
        inherited = {name: value for name, value in environment.items() if not is_secret_name(name)}
        self._variables = {**inherited, "MAKE": "make", "RM": "rm -f"}
        self._needs: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}
        self._parameters: dict[str, list[str]] = {}
        self._read(text.replace("\r\n", "\n").replace("\\\n", " "))

    def has(self, goal: str) -> bool:
        return self._target_for(goal) is not None

    def commands(self, goals: list[str]) -> Iterator[str]:
        first = (name for name in self._lines if not name.startswith(".") and "%" not in name)
        goals = goals or [self._variables.get(".DEFAULT_GOAL") or next(first, "")]
        for position, parameter in enumerate(self._parameters.get(goals[0], ()), 1):
            name, _, default = parameter.lstrip("+*$").partition("=")
            self._variables[name] = goals[position] if position < len(goals) else default.strip("'\"")
        seen: set[str] = set()
        for goal in goals:
            yield from self._commands(goal, seen)

    def _commands(self, goal: str, seen: set[str]) -> Iterator[str]:
        target = self._target_for(goal)
        if target is None or target in seen:
            return
        seen.add(target)
        for need in self._expand(self._needs[target]).split():
            yield from self._commands(need, seen)
        lines = [self._expand(line).lstrip(" \t@-+") for line in self._lines[target]]
        if lines and lines[0].startswith("#!"):
            yield from ["\n".join(lines)] * ("sh" in lines[0])
        else:
            yield from ["\n".join(lines)] if ".ONESHELL" in self._lines else lines

    def _target_for(self, goal: str) -> str | None:
        if goal in self._lines:
            return goal
        patterns = ((name, *name.split("%", 1)) for name in self._lines if "%" in name)
        return next(
            (name for name, head, tail in patterns if goal.startswith(head) and goal.endswith(tail)), None
        )

    def _read(self, text: str) -> None:
        current: list[str] = []
        branches: list[bool | None] = []  # for each enclosing condition: whether it holds, if we can tell
        for line in text.split("\n"):
            word = line.strip()[:_MAX_LINE_CHARS]
            if (
                not line.startswith("\t")
                and not self._is_just
                and re.match(r"(?:ifn?(?:def|eq)|else|endif)\b", word)
            ):
                self._follow(word, branches)
            elif False in branches or not word:
                continue
            elif line[0].isspace():
                for name in current:
                    self._lines[name].append(word)
            elif variable := _VARIABLE.match(word):
                self._assign(variable[1], variable[2], variable[3].partition(" #")[0].strip())
            elif target := _TARGET.match(word):
                heads = target[1].split()
                current = heads[:1] if self._is_just else heads
                self._parameters[heads[0]] = heads[len(current) :]
                for name in current:
                    self._needs[name] = f"{self._needs.get(name, '')} {target[2]}"
                    self._lines.setdefault(name, []).extend(filter(None, [target[3]]))

    def _follow(self, directive: str, branches: list[bool | None]) -> None:
        if directive.startswith("if"):
            branches.append(self._holds(directive))
        elif branches and directive.startswith("endif"):
            branches.pop()
        elif branches:
            branches[-1] = not branches[-1] if directive == "else" and branches[-1] is not None else None

    def _holds(self, directive: str) -> bool | None:
        condition = _CONDITION.fullmatch(directive) if len(directive) < 500 else None
        if condition is None:
            return None
        if condition[2]:
            return bool(self._given.get(condition[2]) or self._variables.get(condition[2])) != bool(
                condition[1]
            )
        left, right = (self._expand(side).strip() for side in condition.group(3, 4))
        return None if UNKNOWN in left + right else (left == right) != bool(condition[1])

    def _assign(self, name: str, operator: str, value: str) -> None:
        if operator != "?" or name not in self._variables:
            before = f"{self._variables.get(name, '')} " if operator == "+" else ""
            self._variables[name] = before + (value.strip("'\"") if self._is_just else value)

    def _expand(self, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            name = "".join(filter(None, reference.groups()))
            return (
                "\2"
                if reference[0] == "$$"
                else self._given.get(name, self._variables.get(name, UNKNOWN))[:1000]
            )

        for _ in range(_MAX_EXPANSIONS):
            text, count = (_JUST_REFERENCE if self._is_just else _REFERENCE).subn(
                value, text[:_MAX_LINE_CHARS]
            )
            if not count:
                break
        return text.replace("\2", "$")
