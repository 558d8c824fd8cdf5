"""`handrail daemon`: start, stop or ask after the background process."""

import click

from handrail.cli._shared import idle_timeout_option, json_option, print_json, say


@click.group()
def command() -> None:
    """Control the background process. The hook starts it by itself when it is needed.

    \b
    Examples:
      handrail daemon status
      handrail daemon start --idle-timeout 600
    """


@command.command()
@idle_timeout_option
def start(idle_timeout: float | None) -> None:
    """Start the daemon in the background."""
    from handrail.daemon import control
    from handrail.folders import Folders

    say(control.start(Folders.for_user(), idle_timeout).describe())


@command.command()
def stop() -> None:
    """Stop the daemon. The next hook call starts a new one."""
    from handrail.daemon import control
    from handrail.folders import Folders

    say("The daemon has stopped." if control.stop(Folders.for_user()) else "The daemon is not running.")


@command.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the daemon is running. Exits 1 if it is not."""
    import msgspec

    from handrail.daemon import control
    from handrail.folders import Folders

    running = control.status(Folders.for_user())
    if as_json:
        print_json({"running": bool(running)} | (msgspec.to_builtins(running) or {}))
    else:
        say(running.describe() if running else "The daemon is not running.")
    raise SystemExit(0 if running else 1)
