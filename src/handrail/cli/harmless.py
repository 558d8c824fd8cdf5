"""`handrail harmless`: dismiss a finding for good."""

import re

import click

from handrail.cli._shared import say
from handrail.folders import Folders
from handrail.printable import printable
from handrail.store import Store


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--file",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="Every passage that is flagged in this file now.",
)
@click.option("--revoke", is_flag=True, help="Take the marks back.")
def command(ids: tuple[str, ...], files: tuple[str, ...], revoke: bool) -> None:
    """Mark flagged text as harmless, for good and in every project.

    Handrail's notes, `scan`, `diff` and `audit` give the IDs. Without any, the marks are listed.

    \b
    Examples:
      handrail harmless 3fa91c07d2b6e415
      handrail harmless --file tests/attacks.txt
    """
    from handrail.guards.context import count
    from handrail.scanning import harmless

    store = Store(Folders.for_user().state)
    if not ids and not files and not revoke:
        click.echo("\n".join(sorted(harmless.marked(store))) or "Nothing is marked as harmless.")
        return
    if revoke and (files or not ids):
        raise click.UsageError("--revoke takes IDs, which `handrail harmless` lists.")
    chosen = {word.strip("`'\".,; ").lower() for word in ids}
    if not all(re.fullmatch(f"[0-9a-f]{{{harmless.ID_CHARS}}}", word) for word in chosen):
        raise click.BadParameter(
            f"each is {harmless.ID_CHARS} hexadecimal digits; for a file, use --file", param_hint="ID"
        )
    if revoke:
        if unknown := sorted(chosen - harmless.marked(store)):
            raise click.ClickException(f"{', '.join(unknown)}: not marked as harmless. Nothing was changed.")
        harmless.unmark(store, chosen)
        say(f"Took back {count(len(chosen), 'mark')}.")
        return
    chosen.update(*map(_flagged_in, files))
    harmless.mark(store, chosen)
    say(f"Marked {count(len(chosen), 'finding')} as harmless.")
    say("A tainted session stays so until `handrail taint --clear`.")


def _flagged_in(path: str) -> set[str]:
    """An agent may meet the file as instructions or as a tool's output, so both count."""
    from handrail.cli._scans import surroundings
    from handrail.limits import Deadline, UncheckedError
    from handrail.scan.hits import Channel
    from handrail.scanning import Scanner, fingerprint
    from handrail.scanning.batch import SECONDS_PER_FILE
    from handrail.scanning.files import read_file

    folders, store, settings = surroundings()
    scanner, deadline = Scanner(folders, store), Deadline(SECONDS_PER_FILE)
    try:
        text = read_file(path) or ""
        hits = [hit for channel in Channel for hit in scanner.injections(text, channel, settings, deadline)]
    except UncheckedError as error:
        raise click.ClickException(printable(f"{path} could not be checked: {error}.")) from None
    return {fingerprint(text[hit.start : hit.end]) for hit in hits}
