"""What agents make of the markup in instruction files: imports, and commands that run as a file is loaded."""

import os
import re
from collections.abc import Iterator

_CODE = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`")
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[\w~./-]){1,1000})")
_INLINE_COMMAND = re.compile(
    r"(?<![^\s:(])!(?:`([^`\n]+)`|\{((?>[^{}\n]|\{\{\w*\}\}|(?<=\$)\{\w*\}){1,5000}+)\})"
)
_BLOCK_COMMAND = re.compile(r"(?ms)^ {0,3}```![ \t]*\n(.*?)(?:^ {0,3}```|\Z)")
_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n.*?\n---")
_HOOK_COMMAND = re.compile(
    r"(?m)^([ -]++)command:[ \t]*(?:[|>][+-]?((?:\n(?=( +))(?:\3 *+.*)(?>\n\3.*)*+))|(.+))"
)


def imports_in(text: str, path: str, home: str) -> Iterator[tuple[int, str]]:
    """The offset and the path of each `@path` outside code."""
    prose = _CODE.sub(lambda code: " " * len(code[0]), text)
    for match in _IMPORT.finditer(prose):
        name = match[1].replace("\\ ", " ").rstrip(".")
        target = home + name[1:] if name.startswith("~/") else os.path.join(os.path.dirname(path), name)
        yield match.start(), os.path.normpath(target)


def commands_in(text: str) -> Iterator[tuple[int, str]]:
    """The offset and the text of each command that a slash command, skill or sub-agent runs by itself."""
    yield from ((match.start(), match[1] or match[2]) for match in _INLINE_COMMAND.finditer(text))
    yield from ((match.start(1), match[1]) for match in _BLOCK_COMMAND.finditer(text))
    front_matter = _FRONT_MATTER.match(text)
    for match in _HOOK_COMMAND.finditer(front_matter[0] if front_matter else ""):
        yield match.start(), match[2] or _unquoted(match[4].strip())


def _unquoted(scalar: str) -> str:
    if len(scalar) > 1 and scalar[0] == scalar[-1] == '"':
        return re.sub(r'\\(["\\])', r"\1", scalar[1:-1])
    return scalar[1:-1].replace("''", "'") if len(scalar) > 1 and scalar[0] == scalar[-1] == "'" else scalar
