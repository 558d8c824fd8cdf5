"""`handrail diff`: scan what has changed."""

from typing import Any

import click

from handrail.cli._scans import scan_and_report, scan_options
from handrail.folders import Folders
from handrail.printable import printable


@click.command()
@click.argument("reference", metavar="REF")
@click.option("--full", is_flag=True, expose_value=False, help="Use the model too, as is the default.")
@scan_options
def command(reference: str, **options: Any) -> None:
    """Scan the files that have changed since a commit.

    Each is read whole, as it is on disk. Uncommitted and new files count. It exits 1 on a finding.

    \b
    Example:
      handrail diff origin/main --extensions md,py
    """
    from handrail.scanning.listing import ListingError, files_changed_since

    try:
        paths = files_changed_since(reference, ".", str(Folders.for_user().home))
    except ListingError as error:
        raise click.ClickException(printable(str(error))) from None
    scan_and_report(("./-" if path == "-" else path for path in paths), **options)
