"""`handrail trust`: let a project's config loosen."""

import json

import click
import msgspec

from handrail.cli._shared import project_argument, say, warn
from handrail.config.layers import is_user_only
from handrail.folders import Folders
from handrail.policy.files import ConfigFiles
from handrail.policy.sources import PROJECT_FILE, TRUSTED, digest_of, present, project_files
from handrail.printable import printable
from handrail.store import ForgivingStore, Store


@click.command()
@project_argument()
@click.option("--revoke", is_flag=True, help="Take the trust back.")
def command(root: str, revoke: bool) -> None:
    """Let a project's .handrail.toml and guardrails.config.json loosen the rules.

    The trust holds for the files as they are now. After any change they can only tighten again.

    \b
    Examples:
      handrail trust
      handrail trust --revoke
    """
    store = Store(Folders.for_user().state)
    loader = ConfigFiles(ForgivingStore(store))
    files = project_files(loader, root)
    if revoke:
        store.put(TRUSTED, root, None)
        say(f"{' and '.join(file.path for file in present(files) or files)} can only tighten.")
        return
    for file in files:
        if file.error:
            raise click.ClickException(f"{file.error.located(file.path)}. Nothing was trusted.")
    if not present(files):
        raise click.ClickException(printable(f"There is no {PROJECT_FILE} in {root}."))
    store.put(TRUSTED, root, digest_of(files))
    for file in present(files):
        loader.remember(file)
        warn(file.problems())
        say(f"Trusted {file.path}, until it changes:")
        for key, value in file.values.items():
            remark = "  (skipped: only your own config can set this)" if is_user_only(key) else ""
            say(f"  {'.'.join(key)} = {json.dumps(msgspec.to_builtins(value), ensure_ascii=False)}{remark}")
