"""Fuzzes the shell parser, the effects engine and the guards with atheris. No input is ever run.

    python fuzz/fuzz_engine.py WORK_FOLDER -max_total_time=300     # further options go to libFuzzer

The corpus starts from the tests' cases. An input's first line names a language, or is empty for the shell.
`{{text}}` stands for that text many times over, which shows time that grows faster than the input.
Each new kind of internal error or slow input is saved in WORK_FOLDER/findings, and the run goes on.
"""

import random
import re
import resource
import shlex
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

with atheris.instrument_imports(include=["handrail.shell", "handrail.effects", "handrail.guards"]):
    import handrail.effects.scripts.playing
    import handrail.effects.scripts.sed  # noqa: F401
    from handrail import engine

from scripts.test_cases import COMMANDS, cases_in  # noqa: E402
from support.world import World  # noqa: E402

from handrail.limits import UncheckedError  # noqa: E402

REPEATED_CHARS = 20_000
SLOW_SECONDS = 3.0  # of processor time; instrumented code is about five times slower
MEMORY_BYTES = 3 * 2**30


def seeds() -> list[str]:
    lines = (line for file in TESTS.glob("guards/cases/*") for line in file.read_text().splitlines())
    found = ["\n" + line.replace("⏎", "\n") for line in lines if not line.startswith("#")]
    for file in TESTS.glob("scripts/cases/*"):
        found += [f"{file.stem}\n{code}" for _, code in cases_in(file.read_text())]
    return found


def command_from(data: bytes) -> str:
    language, _, text = data.decode(errors="replace").partition("\n")
    text = re.sub(r"\{\{(.{1,60}?)\}\}", lambda it: it[1] * (REPEATED_CHARS // len(it[1])), text, count=1)
    return f"{COMMANDS[language][0]} {shlex.quote(text)}" if language in COMMANDS else text


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Beside libFuzzer's own changes to bytes: repeats a stretch, or puts one word in another's place."""
    chance = random.Random(seed)
    start = chance.randint(data.find(b"\n") + 1, len(data))
    end, luck, words = (
        start + chance.choice((1, 1, 2, 3, 5, 8, 20)),
        chance.random(),
        re.split(rb"(\W)", data),
    )
    if luck < 0.02:
        return b"%s{{%s}}%s" % (data[:start], data[start:end], data[end:])
    data = data.replace(b"{{", b"")
    if luck < 0.4:
        other = chance.choice((b"", b'""', b"$x", b"$(x)", "²".encode(), b"9" * 30, chance.choice(words)))
        words[chance.randrange(len(words))] = other
        return b"".join(words)[:max_size]
    return atheris.Mutate(data, max_size)


class Fuzzer:
    def __init__(self, world: World, findings: Path) -> None:
        self.world, self.findings, self.data = world, findings, b""
        engine.cause_of = self.note  # the engine turns every error into a verdict
        signal.signal(signal.SIGVTALRM, self.give_up)

    def judge(self, data: bytes) -> None:
        self.data = data
        signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
        self.world.verdict(command_from(data))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def give_up(self, *_: object) -> None:
        raise TimeoutError

    def note(self, error: Exception) -> str:
        if not isinstance(error, UncheckedError):
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if "/src/handrail/" in frame.filename][-1]
            file = self.findings / f"{type(error).__name__}-{Path(last.filename).stem}-{last.name}"
            if not file.exists():
                file.write_bytes(self.data)
                print(f"FINDING {file}, line {last.lineno}: {error}", flush=True)
        return "an error"


def main() -> None:
    work = Path(sys.argv[1])
    corpus, findings = work / "corpus", work / "findings"
    findings.mkdir(parents=True, exist_ok=True)
    if not corpus.exists():
        corpus.mkdir()
        for number, seed in enumerate(seeds()):
            (corpus / str(number)).write_text(seed)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    fuzzer = Fuzzer(World(Path(tempfile.mkdtemp(dir=work))), findings)
    options = ["-max_len=1000", "-timeout=60", f"-artifact_prefix={findings}/", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], str(corpus), *options], fuzzer.judge, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
