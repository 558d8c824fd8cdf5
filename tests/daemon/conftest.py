from daemon.guarded import guarded_fixture
from installation.account import account_fixture

__all__ = ["account_fixture", "guarded_fixture"]
