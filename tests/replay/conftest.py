import json

import pytest
from click.testing import CliRunner
from support.world import own_world_fixture

from handrail.cli.replay import command

__all__ = ["own_world_fixture"]


@pytest.fixture
def run(own_world, monkeypatch):
    """`handrail replay`, typed in the project."""
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(own_world.project)
    environment = own_world.environment | {"TZ": "UTC"}
    return lambda *arguments: CliRunner().invoke(command, list(map(str, arguments)), env=environment)


@pytest.fixture
def replay(run):
    def summary(*arguments):
        result = run("--json", *arguments)
        assert result.exit_code == 0, (result.output, result.exception)
        return json.loads(result.stdout)

    return summary
