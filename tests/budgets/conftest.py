import pytest
from engine.bench import bench_fixture

__all__ = ["bench_fixture"]


@pytest.fixture(autouse=True)
def _usual_folders(monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
