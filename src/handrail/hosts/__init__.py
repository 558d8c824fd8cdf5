"""A module per agent: its payloads as events, verdicts as its replies, and its settings."""

from collections.abc import Mapping

from handrail.hosts.claude import Claude
from handrail.hosts.codex import Codex
from handrail.hosts.gemini import Gemini
from handrail.hosts.host import Host
from handrail.hosts.payload import Payload
from handrail.hosts.runner import Runner

HOSTS: Mapping[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini())}


def recognise(payload: Payload) -> Runner:
    """The sender, going by the payload alone: variables pass on to any runner that an agent starts."""
    event, transcript = payload.hook_event_name, payload.transcript_path or ""
    # Other runners send a timestamp too, but with Claude's names for their events.
    claude_style = event in Runner.events.values() and event not in Gemini.events.values()
    if not claude_style and (payload.timestamp or event.startswith(("Before", "After"))):
        return HOSTS["gemini"]
    if payload.turn_id or transcript.rpartition("/")[2].startswith("rollout-"):
        return HOSTS["codex"]
    if payload.prompt_id or "/.claude/projects/" in transcript:
        return HOSTS["claude"]
    return Runner()
