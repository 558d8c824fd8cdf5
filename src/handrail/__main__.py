"""The `handrail` command."""

import os
import sys

from handrail import flags
from handrail.client import relay_for_user


def main() -> None:
    variables, sys.argv[1:] = flags.split(sys.argv[1:])
    marked = {os.fsencode(flags.FROM_FLAG + name): os.fsencode(value) for name, value in variables.items()}
    match sys.argv[1:]:
        # An agent runs this for every call, so it does not wait for the command-line library.
        case ["hook"]:
            relay_for_user("", marked)
        case ["hook", "--host", "claude" | "codex" | "gemini" as host]:
            relay_for_user(host, marked)
        case _:
            from handrail import cli

            os.environ.update(variables)
            cli.main()


if __name__ == "__main__":
    main()
