from support.world import own_world_fixture, world_fixture

__all__ = ["own_world_fixture", "world_fixture"]
