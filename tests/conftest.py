from support.agent import agent_fixture
from support.world import own_world_fixture, world_fixture

__all__ = ["agent_fixture", "own_world_fixture", "world_fixture"]
