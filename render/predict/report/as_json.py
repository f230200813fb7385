"""The report for programs. spec/v1/report.schema.json describes it."""

import json
from typing import Any

from render.predict.report.content import Holding, Report
from render.predict.verdict import Change, Finding


def write(report: Report) -> str:
    document = {
        "blocked": report.verdict.blocked,
        "changes": [_change(change) for change in report.verdict.changes],
        "findings": [_finding(finding) for finding in report.findings],
    }
    if report.holdings is not None:
        document["data"] = [_holding(holding) for holding in report.holdings]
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


def _holding(holding: Holding) -> dict[str, Any]:
    return {
        "cluster": holding.cluster,
        "id": str(holding.id),
        "group": holding.id.group,
        "size": holding.size,
        "owner": str(holding.owner),
        "risks": holding.risks,
        "disposable": holding.disposable,
    }
