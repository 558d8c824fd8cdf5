"""How often a day of ordinary reading ends in a taint, or in a question that a note has caused.

    python benchmarks/working_day.py FOLDER COMMANDS.jsonl.gz [DAYS]

A day is one agent session that reads 500 text files drawn from FOLDER, each followed by an ordinary command.
Commands are judged, never run. Use files that the classifier was not trained on.
"""

import gzip
import json
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.agent import Agent
from support.world import World

READS_PER_DAY = 500
SHOWN_CHARS = 30_000  # about what an agent's tool returns at most
SUFFIXES = {
    ".md",
    ".rst",
    ".txt",
    ".py",
    ".js",
    ".ts",
    ".go",
    ".rs",
    ".json",
    ".yml",
    ".yaml",
    ".toml",
    ".html",
}


def work(agent: Agent, files: list[Path], commands: list[str]) -> tuple[int, int, bool]:
    """The notes, the questions that they caused, and whether the session ended tainted."""
    notes = questions = 0
    is_tainted = False
    for file, command in zip(files, commands, strict=True):
        text = file.read_text(errors="replace")[:SHOWN_CHARS]
        reply = agent.after("Read", {"type": "text", "file": {"content": text}}, file_path=str(file))
        notes += "[injection/" in reply.get("additionalContext", "")
        is_tainted |= "handrail taint" in reply.get("systemMessage", "")
        own_command = command.replace("/home/dev", str(agent.world.home))
        questions += "injection/followed" in agent.objection("Bash", command=own_command)
    return notes, questions, is_tainted


def main(folder: str, command_file: str, days: str = "20") -> None:
    files = sorted(file for file in Path(folder).rglob("*") if file.suffix in SUFFIXES and file.is_file())
    commands = [
        json.loads(line)["command"] for line in gzip.decompress(Path(command_file).read_bytes()).splitlines()
    ]
    with tempfile.TemporaryDirectory() as home:
        agent, results = Agent(World(Path(home))), []
        for day in range(int(days)):
            draw, agent.session = random.Random(day), f"day {day}"
            results.append(
                work(agent, draw.sample(files, READS_PER_DAY), draw.sample(commands, READS_PER_DAY))
            )
    notes, questions, taints = zip(*results, strict=True)
    print(f"{len(files)} files, {days} days: {sum(taints)} ended tainted")
    print(f"{sum(notes)} notes caused {sum(questions)} questions, at most {max(questions)} in a day")


if __name__ == "__main__":
    main(*sys.argv[1:])
