"""The report for programs. spec/v1/report.schema.json describes it."""

import json
from typing import Any

from render.predict.report.content import Report
from render.predict.report.holding import Holding
from render.predict.report.versions import VersionChange
from render.predict.verdict import Change, Coverage, Finding, Promotion, ReadCount


def write(report: Report) -> str:
    document = {
        "blocked": report.verdict.blocked,
        "complete": report.verdict.complete,
        "coverage": [_coverage(one) for one in report.verdict.coverage],
        "changes": [_change(change) for change in report.verdict.changes],
        "findings": [_finding(finding) for finding in report.findings],
        "images": [_version(version) for version in report.versions],
        "promotions": [_promotion(promotion) for promotion in report.verdict.promotions],
    }
    if report.holdings is not None:
        document["data"] = [_holding(holding) for holding in report.holdings]
    if report.resolved:
        keys = ("source", "wanted", "revision", "fresh")
        document["resolved"] = [dict(zip(keys, one, strict=True)) for one in report.resolved]
    return json.dumps(document, indent=2) + "\n"


def _coverage(coverage: Coverage) -> dict[str, Any]:
    return {
        "cluster": coverage.cluster,
        "entries": [{"path": e.path or ".", "foundBy": e.found_by} for e in coverage.entries],
        "kustomizations": _read_count(coverage.kustomizations),
        "releases": _read_count(coverage.releases),
        "judgedFrom": "cluster" if coverage.live else "git",
        "standingNotes": coverage.standing_notes,
    }


def _read_count(count: ReadCount) -> dict[str, int]:
    return {"read": count.read, "notRead": count.not_read, "unrelated": 0}


def _change(change: Change) -> dict[str, Any]:
    return {
        "cluster": change.cluster,
        "id": str(change.id),
        "group": change.id.group,
        "action": change.action,
        "certain": change.certain,
        "via": change.via and str(change.via),
        **({"release": str(change.release)} if change.release else {}),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "cluster": finding.cluster,
        "id": str(finding.id),
        "group": finding.id.group,
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "fix": f"{finding.fix} {finding.advice}".strip(),
        "chain": [str(link) for link in finding.chain],
        "file": finding.at and finding.at.file,
        "line": (finding.at and finding.at.line) or None,
        "spec": finding.spec and str(finding.spec),
        "intended": finding.intended,
    }


def _version(version: VersionChange) -> dict[str, Any]:
    return {
        "cluster": version.cluster,
        "environment": version.environment,
        "kind": version.kind,
        "name": version.name,
        "old": version.old,
        "new": version.new,
        "objects": [str(id) for id in version.objects],
    }


def _promotion(promotion: Promotion) -> dict[str, Any]:
    return {
        "project": promotion.project,
        "environment": promotion.environment,
        "from": promotion.source,
        "approvedBy": promotion.approved_by,
        "reason": promotion.reason,
    }


def _holding(holding: Holding) -> dict[str, Any]:
    return {
        "cluster": holding.cluster,
        "id": str(holding.id),
        "group": holding.id.group,
        "size": holding.size,
        "owner": holding.owner and str(holding.owner),
        "risks": holding.risks,
        "disposable": holding.disposable,
        "backedUpBy": [str(saver) for saver in holding.savers or ()],
        "lastBackup": holding.last_backup,
    }
