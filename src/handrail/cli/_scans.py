"""The options and the output that `scan`, `diff` and `audit` have in common."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NoReturn, get_args

import click
import msgspec

from handrail.cli._shared import json_option, print_json, say, warn
from handrail.config.settings import ScanMode, Settings
from handrail.folders import Folders
from handrail.policy.sources import Sources
from handrail.projects import project_root
from handrail.store import ForgivingStore, Store

if TYPE_CHECKING:
    from handrail.scanning import Scanner
    from handrail.scanning.files import FileFinding

Command = Callable[..., None]


def format_options(command: Command) -> Command:
    formats = click.Choice(["text", "json", "sarif"])
    return click.option("--format", "output_format", type=formats, default="text")(json_option(command))


def scan_options(command: Command) -> Command:
    for option in (
        click.option("--rules-only", is_flag=True, help="Use no model."),
        click.option("--mode", type=click.Choice(get_args(ScanMode)), help="In place of models.mode."),
        click.option(
            "-e", "--extensions", multiple=True, help="Only files with these endings, such as md,py."
        ),
    ):
        command = option(command)
    return format_options(command)


def surroundings(folder: str = ".") -> tuple[Folders, ForgivingStore, Settings]:
    folders = Folders.for_user()
    store = ForgivingStore(Store(folders.state))
    config = Sources(folders, store, typed=True).config([project_root(folder)], os.environ)
    warn(config.problems)
    return folders, store, config.settings


def scan_and_report(
    paths: Iterable[str],
    *,
    extensions: Sequence[str],
    mode: ScanMode | None,
    rules_only: bool,
    output_format: str,
    as_json: bool,
) -> NoReturn:
    """`-` among the paths is standard input."""
    from handrail.limits import MAX_PAYLOAD_BYTES
    from handrail.scanning.batch import Batch

    folders, store, settings = surroundings()
    if mode:
        settings = msgspec.structs.replace(
            settings, models=msgspec.structs.replace(settings.models, mode=mode)
        )
    endings = tuple(
        f".{word.lstrip('*.')}" for word in " ".join(extensions).lower().replace(",", " ").split()
    )
    wanted = [path for path in dict.fromkeys(paths) if path == "-" or path.lower().endswith(endings or "")]
    batch = Batch(folders, store, settings, rules_only=rules_only)
    steps = batch.add_all(wanted, lambda: sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1))
    is_hidden = len(wanted) < 2 or not sys.stderr.isatty()
    bar = click.progressbar(length=len(wanted), label="Scanning", file=sys.stderr, hidden=is_hidden)
    with bar, closing(steps):
        for _ in steps:
            bar.update(1)
    report(batch.findings, batch.scanner, "json" if as_json else output_format, batch.scanned, batch.binary)


def report(
    findings: Sequence["FileFinding"],
    scanner: "Scanner",
    output_format: str,
    scanned: int,
    binary: Sequence[str] = (),
) -> NoReturn:
    from handrail.guards.context import count
    from handrail.scanning.sarif import sarif

    warn(trouble.removeprefix("Handrail: ") for trouble in scanner.troubles())
    if output_format == "sarif":
        print_json(sarif(findings))
    elif output_format == "json":
        print_json({"scanned": scanned, "binary": binary, "findings": list(map(_as_row, findings))})
    else:
        for finding in findings:
            place = f"{finding.path}:{finding.line}" if finding.line else finding.path
            say(f"{place}: [{finding.rule}] {finding.summary}. ID {finding.id}")
        skipped = f"; {count(len(binary), 'binary file')} skipped" if binary else ""
        total = count(len(findings), "finding") if findings else "No findings"
        say(f"{total} in {count(scanned, 'file')}{skipped}.")
        if findings:
            say("The user can dismiss a finding for good with `handrail harmless ID`.")
    raise SystemExit(1 if findings else 0)


def _as_row(finding: "FileFinding") -> dict[str, Any]:
    return msgspec.structs.asdict(finding) | {"message": finding.summary}
