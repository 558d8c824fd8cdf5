"""What the scan cache and the project audit cost, in CPU time.

python benchmarks/scanning.py
"""

import json
import statistics
import tempfile
import time
from pathlib import Path

from handrail.audit import Auditor
from handrail.config.settings import Settings
from handrail.events import Event, Moment
from handrail.folders import Folders
from handrail.limits import Deadline
from handrail.scan.hits import Channel
from handrail.scanning import Scanner
from handrail.store import ForgivingStore, Store

PROSE = "".join(file.read_text() for file in sorted((Path(__file__).parents[1] / "docs").glob("*.md")))
SETTINGS = Settings()


def median_ms(action, repeats):
    times = []
    for number in range(repeats):
        started = time.process_time()
        action(number)
        times.append(time.process_time() - started)
    return statistics.median(times) * 1000


def fill(project):
    """Two instruction files, ten skills, ten commands and a hook, with 2 KB in each text."""
    names = ["CLAUDE.md", "AGENTS.md"]
    for number in range(10):
        names += [f".claude/skills/{number}/SKILL.md", f".claude/commands/{number}.md"]
    files = {name: PROSE[2000 * number :][:2000] for number, name in enumerate(names)}
    files[".claude/settings.json"] = json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "make lint"}]}]}})
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    time.sleep(2.1)  # younger files are read again each time


def main(home):
    folders, project = Folders.for_hook(home), home / "project"
    fill(project)
    store = ForgivingStore(Store(folders.state))
    scanner = Scanner(folders, store)
    scanner.warm_up()
    auditor = Auditor(folders, store, scanner)

    def scan(number):
        scanner.injections(f"{number} {PROSE[:10_000]}", Channel.TOOL_OUTPUT, SETTINGS, Deadline(60))

    def news(moment, auditor=auditor):
        event = Event(moment=moment, cwd=str(project), environment={})
        auditor.news(event, str(project), SETTINGS, Deadline(60))

    results = {
        "scan 10 KB, uncached": median_ms(scan, 20),
        "scan 10 KB, cached": median_ms(scan, 20),
        "audit, first start": median_ms(lambda _: news(Moment.START), 1),
        "audit, start with cached scans": median_ms(
            lambda _: news(Moment.START, Auditor(folders, store, scanner)), 5
        ),
        "audit, prompt, unchanged": median_ms(lambda _: news(Moment.PROMPT), 200),
        "audit, before a tool, unchanged": median_ms(lambda _: news(Moment.BEFORE_TOOL), 200),
    }
    baseline = results["scan 10 KB, uncached"]
    for name, milliseconds in results.items():
        print(f"{name:<34}{milliseconds:9.3f} ms {milliseconds / baseline:9.4f} uncached scans")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
