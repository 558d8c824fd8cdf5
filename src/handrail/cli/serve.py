"""`handrail serve`: run the daemon and stay with it, for a service manager."""

import signal
import time
from contextlib import suppress

import click

from handrail.cli._shared import idle_timeout_option, say

_CHECK_SECONDS = 0.5


@click.command()
@idle_timeout_option
def command(idle_timeout: float | None) -> None:
    """Start the daemon and wait until it stops. Ctrl-C stops it.

    \b
    Example:
      handrail serve --idle-timeout 600
    """
    from handrail.daemon import control
    from handrail.folders import Folders

    folders = Folders.for_user()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        say(control.start(folders, idle_timeout).describe())
        while control.status(folders):
            time.sleep(_CHECK_SECONDS)
        return
    control.stop(folders)
