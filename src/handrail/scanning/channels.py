"""Which files are meant to instruct an agent."""

import re

from handrail.scan.hits import Channel

_INSTRUCTION_FILE = re.compile(
    r"""(?:^|/)(?:
        (?:CLAUDE(?:\.local)?|AGENTS?(?:\.override)?|GEMINI|SKILL|copilot-instructions)\.md
      | \.(?:cursor|windsurf|cline)rules
      | [^/]+\.(?:instructions|prompt|chatmode|agent)\.md
      | \.(?:claude|codex|gemini|agents|cursor|windsurf)/(?:projects/[^/]+/|plugins/.+/)?
        (?:commands|agents|skills|rules|prompts|memory|agent-memory|output-styles)/.+\.(?:md|mdc|txt|toml)
    )\Z""",
    re.VERBOSE | re.IGNORECASE,
)


def channel_of(path: str) -> Channel:
    is_instruction = _INSTRUCTION_FILE.search(path[-1024:])
    return Channel.INSTRUCTION_FILE if is_instruction else Channel.TOOL_OUTPUT
