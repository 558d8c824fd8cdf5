"""Describes a call for the user who approves it, leaving out what may be a secret.

The description is saved, so this errs towards hiding: it goes by place and shape, not by known formats.
"""

import re

from handrail.events import (
    AgentCall,
    EditCall,
    OtherCall,
    PatchCall,
    ReadCall,
    SearchCall,
    ShellCall,
    ToolCall,
    WebCall,
    WriteCall,
)
from handrail.printable import printable

_HIDDEN = "[hidden]"
_MAX_CHARS = 2000
_WORD = r"""(?:"[^"]*"?|'[^']*'?|[^\s"';&|<>])+"""
_SECRET_NAME = r"(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|token|key|auth|credentials?)(?![a-z])[\w-]{0,40}"

# Group 1 of each stays, and the rest of the match is hidden.
_PLACES = (
    r"(-----BEGIN [A-Z ]+-----)(?:[\w+/=\r\n]|\\n)+",
    r"(://)[^\s/]+(?=@)",
    r"""(://[^\s?#"']*[?#])[^\s"']+""",
    r"""(?i)(authorization:\s*(?:\w+ )?|\bbearer\s+|cookie:\s*|; \w+=)[^\s"';]+""",
    rf"""(?i)({_SECRET_NAME}\\?["']?\s*[=:]\s*){_WORD}""",
    rf"(?i)((?:\s--?[\w-]*{_SECRET_NAME}|password|_key|token|identified by)[ \t]+)(?!-){_WORD}",
    rf"(\b(?:mysql\w*|mariadb|sshpass|login|mongo\w*|redis-cli|sqlcmd|7z|zip)\b[^\n;|&]*?\s-[pPa]\s*){_WORD}",
    rf"(\s(?:-u|--user|--proxy-user)[ =]*[^\s:]*:){_WORD}",
    r"(\b(?:echo|printf)\s+)[^\n;|&>]+(?=\|[^\n;|&]*(?:sudo -\w*S|passw|login|secret))",
    rf"((?:sudo|passw|login|secret)[^\n;|&]*<<<\s*){_WORD}",
)


def excerpt(call: ToolCall | None) -> str:
    """Printable, apart from line breaks."""
    text = describe(call)
    shown = discreet(text)
    if len(text) > _MAX_CHARS:
        shown += f"\n[and {len(text) - _MAX_CHARS:,} more characters, which you approve unseen]"
    return "\n".join(map(printable, shown.split("\n")))


def discreet(text: str) -> str:
    """The start of the text, without what may be a secret."""
    shown = text[:_MAX_CHARS]
    for place in _PLACES:
        shown = re.sub(place, _hide, shown)
    return re.sub(r"[A-Za-z0-9+]{8,}", lambda run: _HIDDEN if _looks_random(run[0]) else run[0], shown)


def _hide(match: re.Match[str]) -> str:
    """An agent must not be able to hide a command from the user by dressing it as a secret."""
    rest = match.string[match.end(1) : match.end()]
    may_run = re.search(r"[ \t]", rest) and re.search(r"[;&|`\n]|[$<]\(", rest)
    return match[0] if may_run else match[1] + _HIDDEN


def _looks_random(run: str) -> bool:
    has_digits_and_letters = re.search(r"\d", run) and not run.isdigit()
    return bool(
        has_digits_and_letters or len(run) >= 20 or len(re.findall(r"[A-Z](?![a-z]{2})[a-z]", run)) > 1
    )


def describe(call: ToolCall | None) -> str:
    """As it stands, secrets included."""
    match call:
        case ShellCall(command=command, folder=folder):
            return f"(in {folder}) {command}" if folder else command
        case ReadCall(paths=paths):
            return f"read {', '.join(paths)}"
        case WriteCall(path=path, content=content):
            return f"write {len(content):,} characters to {path}"
        case EditCall(path=path):
            return f"edit {path}"
        case PatchCall(patch=patch):
            files = re.findall(r"^(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ )(.+)", patch, re.MULTILINE)
            return f"patch {', '.join(files)}"
        case SearchCall(path=path, glob=glob):
            return f"search {path} {glob}".rstrip()
        case WebCall(urls=urls):
            return f"fetch {', '.join(urls)}" if urls else "search the web"
        case AgentCall():
            return "start a sub-agent"
        case OtherCall(tool=tool, arguments=arguments, server=server):
            return f"call {server}{'/' if server else ''}{tool} with {arguments!r}"
        case None:
            return "a call that Handrail could not read"
