"""Token counts from the lines of each host's transcripts."""

from handrail.transcripts.finding import Transcript
from handrail.transcripts.usage.claude import ClaudeReader
from handrail.transcripts.usage.codex import CodexReader
from handrail.transcripts.usage.gemini import GeminiReader
from handrail.transcripts.usage.reader import Progress, Reader, Reply

__all__ = ["Progress", "Reader", "Reply", "reader_for"]

_READERS: dict[str, type[Reader]] = {"claude": ClaudeReader, "codex": CodexReader, "gemini": GeminiReader}


def reader_for(transcript: Transcript, progress: Progress) -> Reader:
    return _READERS[transcript.archive.host](transcript, progress)
