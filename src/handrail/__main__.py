"""The `handrail` command."""

import sys

from handrail.client import relay_for_user


def main() -> None:
    match sys.argv[1:]:
        # An agent runs this for every call, so it does not wait for the command-line library.
        case ["hook"]:
            relay_for_user("")
        case ["hook", "--host", "claude" | "codex" | "gemini" as host]:
            relay_for_user(host)
        case _:
            from handrail import cli

            cli.main()


if __name__ == "__main__":
    main()
