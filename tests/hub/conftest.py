from engine.bench import bench_fixture
from hub.loopback import hub_fixture

__all__ = ["bench_fixture", "hub_fixture"]
