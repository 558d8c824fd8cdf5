"""Findings in SARIF 2.1.0, which code-scanning services read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from handrail import __version__
from handrail.rules.catalog import catalog
from handrail.scanning.files import UNCHECKED, FileFinding


def sarif(findings: Sequence[FileFinding]) -> dict[str, Any]:
    rules = [
        {
            "id": rule.id,
            "shortDescription": {"text": f"The file {rule.reason}."},
            "help": {"text": rule.safer},
        }
        if not rule.id.startswith("injection/")
        else {"id": rule.id, "shortDescription": {"text": "The file may hold a prompt injection."}}
        for rule in map(catalog().__getitem__, sorted({finding.rule for finding in findings}))
    ]
    run = {
        "tool": {"driver": {"name": "Handrail", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": all(finding.rule != UNCHECKED for finding in findings)}],
        "results": list(map(_result, findings)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(finding: FileFinding) -> dict[str, Any]:
    path = Path(finding.path)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path))
    region = {"startLine": finding.line or 1, "endLine": finding.end_line or 1}
    return {
        "ruleId": finding.rule,
        "level": "error" if finding.sure else "warning",
        "message": {"text": f"This file {finding.summary}. Its ID for `handrail harmless` is {finding.id}."},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "partialFingerprints": {"handrail/v1": finding.id},
    }
