"""Whether an API key pays for a host's calls, as opposed to a subscription."""

import re
from pathlib import Path

from handrail.disk import read_text
from handrail.events import Event

_VARIABLES = {
    "claude": (
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    ),
    "codex": ("CODEX_API_KEY", "OPENAI_API_KEY"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"),
}
# A file in the home, what in it shows a key, and what shows a login, which the host prefers to a variable.
_SAVED_CHOICES = {
    "claude": [
        (".claude.json", r'"primaryApiKey":\s*"', ""),
        (".claude/settings.json", '"apiKeyHelper"', ""),
    ],
    "codex": [
        (".codex/config.toml", r"(?m)^env_key\s*=", ""),
        (".codex/auth.json", r'"OPENAI_API_KEY":\s*"', r'"tokens":\s*\{'),
    ],
    "gemini": [(".gemini/settings.json", r'"(?:gemini-api-key|vertex-ai)"', '"oauth-personal"')],
}
_MAX_BYTES = 8 * 1024 * 1024


def pays_by_key(event: Event, home: Path) -> bool:
    for name, key, login in _SAVED_CHOICES.get(event.host, ()):
        text = read_text(str(home / name), _MAX_BYTES) or ""
        if login and re.search(login, text):
            return False
        if re.search(key, text):
            return True
    values = (event.environment.get(name, "") for name in _VARIABLES.get(event.host, ()))
    return any(value.lower() not in ("", "0", "false") for value in values)
