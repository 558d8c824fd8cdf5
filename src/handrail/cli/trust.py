"""`handrail trust`: let a project's config loosen."""

import json
import os

import click

from handrail.cli._shared import project_argument, say, warn
from handrail.config.layers import is_user_only
from handrail.folders import Folders
from handrail.policy.files import ConfigFiles
from handrail.policy.sources import PROJECT_FILE, TRUSTED
from handrail.printable import printable
from handrail.store import ForgivingStore, Store


@click.command()
@project_argument()
@click.option("--revoke", is_flag=True, help="Take the trust back.")
def command(root: str, revoke: bool) -> None:
    """Let a project's .handrail.toml loosen the rules.

    The trust holds for the file as it is now. After any change it can only tighten again.
    """
    store = Store(Folders.for_user().state)
    path = os.path.join(root, PROJECT_FILE)
    if revoke:
        store.put(TRUSTED, root, None)
        say(f"{path} can only tighten.")
        return
    files = ConfigFiles(ForgivingStore(store))
    file = files.load(path)
    if file.error:
        raise click.ClickException(f"{file.error.located(path)}. Nothing was trusted.")
    if file.text is None:
        raise click.ClickException(printable(f"There is no {PROJECT_FILE} in {root}."))
    store.put(TRUSTED, root, file.digest)
    files.remember(file)
    warn(file.problems())
    say(f"Trusted {path}, until it changes:")
    for key, value in file.values.items():
        remark = "  (skipped: only your own config can set this)" if is_user_only(key) else ""
        say(f"  {'.'.join(key)} = {json.dumps(value, ensure_ascii=False)}{remark}")
