"""The one parser for every program's command line."""

from collections import defaultdict

from msgspec import Struct, field

from handrail.effects.values import Value
from handrail.rules.programs import Program


class Arguments(Struct):
    program: Program
    options: list[tuple[str, Value | None]] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)
    # Operands right after an option that we do not know, whose value they may be.
    possible_values: dict[int, str] = field(default_factory=dict)
    dashes_at: int | None = None  # the number of operands before `--`
    roles: defaultdict[str, list[Value]] = field(default_factory=lambda: defaultdict(list))

    def has(self, *names: str) -> bool:
        return any(self._means(given, names) for given, _ in self.options)

    def values(self, *names: str) -> list[Value]:
        given = [value for name, value in self.options if value is not None and self._means(name, names)]
        return given + [self.operands[i] for i, name in self.possible_values.items() if name in names]

    def switch(self, meaning: str) -> bool:
        return meaning in self.program.switches and self.has(*self.program.switches[meaning].split())

    @property
    def texts(self) -> list[str]:
        return [operand.text for operand in self.operands]

    def _means(self, given: str, names: tuple[str, ...]) -> bool:
        if given in names:
            return True
        abbreviated = self.program.abbreviates and len(given) > 2 and given.startswith("--")
        return abbreviated and any(name.startswith(given) for name in names)


def parse_arguments(words: list[Value], program: Program, stop_at: int | None = None) -> Arguments:
    """Options may follow operands, up to the operand with index `stop_at`: from there on all are operands."""
    parsed = Arguments(program)
    stop_at = program.unparsed_from if stop_at is None else stop_at
    remaining = words[::-1]
    open_option = ""
    while remaining:
        word = remaining.pop()
        if word.text == "--" and parsed.dashes_at is None:
            parsed.dashes_at = len(parsed.operands)
            break
        if word.text.startswith("-") and len(word.text) > 1:
            open_option = _take_option(word, remaining, parsed)
            continue
        if open_option or word.text.startswith("+"):  # as in `cargo +stable publish`
            parsed.possible_values[len(parsed.operands)] = open_option
        open_option = ""
        parsed.operands.append(word)
        if len(parsed.operands) - 1 == stop_at:
            break
    parsed.operands += reversed(remaining)
    return parsed


def _take_option(word: Value, remaining: list[Value], parsed: Arguments) -> str:
    """Returns the option's name if it is unknown, and so might take the next word."""
    program, text = parsed.program, word.text
    name, equals, attached = text.partition("=")
    if text.startswith("--") or program.single_dash_words or name in program.option_roles:
        if program.single_dash_words and name.startswith("--") and name not in program.option_roles:
            name = name[1:]
        if equals:  # in `cut -d=`, the sign is the value
            _add(parsed, name, word.with_text(attached or "=" * (len(name) == 2)))
        elif name in program.option_roles and remaining:
            _add(parsed, name, remaining.pop())
        else:
            _add(parsed, name, None)
            return "" if name in program.valueless else name
        return ""
    if len(text) > 2:
        _add(parsed, name, word.with_text(attached) if equals else None)  # it may be a word, like `-force`
    if text in program.valueless:
        _add(parsed, text, None)
        return ""
    for position, letter in enumerate(text[1:65], 2):
        name = "-" + letter
        if name in program.option_roles:
            rest = text[position:]
            _add(parsed, name, word.with_text(rest) if rest or not remaining else remaining.pop())
            return ""
        _add(parsed, name, None)
    return "" if name in program.valueless or equals else name


def _add(parsed: Arguments, name: str, value: Value | None) -> None:
    parsed.options.append((name, value))
    if value is not None and (role := parsed.program.option_roles.get(name)):
        parsed.roles[role].append(value)


def assign_roles(parsed: Arguments) -> None:
    """Deals the operands out to their roles. A `role?` is skipped when an option has filled it."""
    roles = [
        role for role in parsed.program.operand_roles if not (role[-1] == "?" and parsed.roles[role[:-1]])
    ]
    position = 0
    for index, role in enumerate(roles):
        end = position + 1
        if role.endswith(("*", "...")):
            end = max(position, len(parsed.operands) - (len(roles) - index - 1))
        parsed.roles[role.rstrip("*.?")] += parsed.operands[position:end]
        position = end
