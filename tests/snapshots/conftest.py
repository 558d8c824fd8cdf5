from installation.account import account_fixture
from snapshots.desk import desk_fixture

__all__ = ["account_fixture", "desk_fixture"]
