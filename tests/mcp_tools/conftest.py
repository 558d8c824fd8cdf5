from installation.account import account_fixture

__all__ = ["account_fixture"]
