from engine.bench import bench_fixture
from installation.account import account_fixture

__all__ = ["account_fixture", "bench_fixture"]
