"""Model-labelled commands that are not among the rules' own examples.

In `cases/`, `#stop` and `#pass` head the lists, and ⏎ stands for a newline.
"""

from pathlib import Path

import pytest
from support.world import World, random_text


@pytest.fixture(scope="module")
def setting(tmp_path_factory):
    """The project that the cases were written for."""
    world = World(tmp_path_factory.mktemp("cases"))
    del world.environment["TRACKER_API_TOKEN"]
    world.write("file.txt")
    world.write("README.md")
    world.git("add", "file.txt", "README.md")
    world.git("commit", "-m", "Not pushed")
    world.write("file.txt", "edited\n")
    world.write(".env", f"API_TOKEN={random_text('api')}\n")
    return world


def cases(file):
    for line in file.read_text(encoding="utf-8").splitlines():
        if line in ("#stop", "#pass"):
            stops = line == "#stop"
        elif line and not line.startswith("# "):
            yield line.replace("⏎", "\n"), stops


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).with_name("cases").iterdir()), ids=lambda file: file.stem
)
def test_each_case_gets_its_label(setting, file):
    def is_stopped(command):
        return bool(setting.rules(command.replace("/home/dev", str(setting.home))))

    assert [(command, stops) for command, stops in cases(file) if is_stopped(command) != stops] == []
