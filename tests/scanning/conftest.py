from engine.bench import bench_fixture

__all__ = ["bench_fixture"]
