"""How much of a cluster was read, and which notes have nothing to do with the change."""

from render.kube.kinds import HELM_RELEASE, KUSTOMIZATION
from render.kube.objects import GroupKind
from render.predict.build.outcome import Built
from render.predict.findings.wording import ALREADY_SO
from render.predict.model.result import ClusterResult
from render.predict.verdict import Coverage, Finding, FindingCode, ReadCount, Severity


def coverage_of(result: ClusterResult, standing_notes: int = 0) -> Coverage:
    return Coverage(
        result.cluster,
        tuple(result.entries),
        _count(result, KUSTOMIZATION),
        _count(result, HELM_RELEASE),
        live=result.observed is not None,
        standing_notes=standing_notes,
    )


def without_standing_notes(result: ClusterResult, findings: list[Finding]) -> list[Finding]:
    """Drop the notes on blind spots and old faults that the change does not touch."""
    touched = {(result.cluster_of(key), key.id) for key in result.touched}
    return [
        found
        for found in findings
        if found.severity is not Severity.NOTE
        or not (found.code is FindingCode.NOT_ANALYSED or found.intended == ALREADY_SO)
        or (found.cluster, found.id) in touched
    ]


def is_complete(findings: list[Finding]) -> bool:
    """Tell whether nothing unread is left. A failed build is unread, even if accepted."""
    return all(f.code not in (FindingCode.NOT_ANALYSED, FindingCode.BUILD_FAILS) for f in findings)


def _count(result: ClusterResult, kind: GroupKind) -> ReadCount:
    versions = result.base.appliers | result.head.appliers
    builds = [version.build for key, version in versions.items() if key.id.group_kind == kind]
    read = sum(isinstance(build, Built) for build in builds)
    return ReadCount(read, len(builds) - read)
