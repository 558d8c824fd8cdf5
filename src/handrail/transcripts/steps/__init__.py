"""The prompts, tool calls and results in each host's transcripts, as its hook would have been sent them."""

import re

from handrail.transcripts.lines import open_log
from handrail.transcripts.steps.claude import ClaudeReader
from handrail.transcripts.steps.codex import CodexReader
from handrail.transcripts.steps.gemini import GeminiReader
from handrail.transcripts.steps.reader import Reader, Step

__all__ = ["READERS", "Reader", "Step", "host_of"]

READERS: dict[str, type[Reader]] = {"claude": ClaudeReader, "codex": CodexReader, "gemini": GeminiReader}

_HEAD_BYTES = 1024 * 1024
# Within a JSON string these would have their quotes escaped.
_MARKS = re.compile(
    rb"""(?P<gemini>"(?:projectHash|toolCalls)"\s*:|"type"\s*:\s*"gemini")
      | (?P<codex>"record_type"\s*:
          | "type"\s*:\s*"(?:session_meta|response_item|event_msg|turn_context|function_call|input_text)")
      | (?P<claude>"(?:parentUuid|isSidechain|toolUseResult)"\s*:
          | "type"\s*:\s*"(?:assistant|tool_use|tool_result)")""",
    re.VERBOSE,
)


def host_of(path: str) -> str | None:
    """Whose transcript a file is, by its content. Raises OSError."""
    with open_log(path) as log:
        mark = _MARKS.search(log.read(_HEAD_BYTES))
    return mark.lastgroup if mark else None
