"""The report for programs. spec/v1/report.schema.json describes it."""

import json
from typing import Any

from render.predict.verdict import Change, Finding, Verdict


def write(verdict: Verdict) -> str:
    document = {
        "blocked": verdict.blocked,
        "changes": [_change(change) for change in verdict.changes],
        "findings": [_finding(finding) for finding in verdict.findings],
    }
    return json.dumps(document, indent=2) + "\n"


def _change(change: Change) -> dict[str, Any]:
    return {
        "cluster": change.cluster,
        "id": str(change.id),
        "group": change.id.group,
        "action": change.action,
        "certain": change.certain,
        "via": change.via and str(change.via),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "cluster": finding.cluster,
        "id": str(finding.id),
        "group": finding.id.group,
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "fix": finding.fix,
        "chain": [str(link) for link in finding.chain],
        "file": finding.at and finding.at.file,
        "line": (finding.at and finding.at.line) or None,
        "intended": finding.intended,
    }
