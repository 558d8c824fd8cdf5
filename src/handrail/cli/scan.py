"""`handrail scan`: planted instructions and secrets in files."""

import os
from collections.abc import Iterator
from typing import Any

import click

from handrail.cli._scans import scan_and_report, scan_options
from handrail.folders import Folders


@click.command()
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, readable=False, allow_dash=True),
)
@click.option("--all", "everything", is_flag=True, help="In folders, ignored and installed files too.")
@scan_options
def command(paths: tuple[str, ...], everything: bool, **options: Any) -> None:
    """Look for prompt injections and secrets in files and folders.

    `-` is standard input. It exits 1 on a finding, and never prints what it found.

    \b
    Examples:
      handrail scan docs README.md
      gh issue view 12 | handrail scan -
    """
    from handrail.scanning.listing import files_under

    def files() -> Iterator[str]:
        for path in paths:
            if path != "-" and os.path.isdir(path):
                found = files_under(path, str(Folders.for_user().home), everything=everything)
                yield from (file if file == "./-" else file.removeprefix("./") for file in found)
            else:
                yield path

    scan_and_report(files(), **options)
