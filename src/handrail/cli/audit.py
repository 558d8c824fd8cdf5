"""`handrail audit`: the files through which a project steers an agent."""

import os

import click
from msgspec.structs import replace

from handrail.cli._scans import format_options, report, surroundings


@click.command()
@click.argument("folder", metavar="[PATH]", default=".", type=click.Path(exists=True, file_okay=False))
@format_options
def command(folder: str, output_format: str, as_json: bool) -> None:
    """Check a project's instruction files, hooks, servers and agent settings.

    Nothing in them is run or printed. It exits 1 on a finding.

    \b
    Example:
      git clone URL new && handrail audit new
    """
    from handrail.audit.survey import survey_whole
    from handrail.scanning import Scanner
    from handrail.scanning.harmless import marked

    folders, store, settings = surroundings(folder)
    scanner, harmless = Scanner(folders, store), marked(store)
    survey = survey_whole(os.path.realpath(folder), folders, settings, scanner)
    findings = [
        replace(finding, path=os.path.relpath(finding.path, survey.top))
        for finding in sorted(
            set(survey.findings), key=lambda finding: (finding.path, finding.line, finding.id)
        )
        if finding.id not in harmless
    ]
    report(findings, scanner, "json" if as_json else output_format, len(survey.read))
