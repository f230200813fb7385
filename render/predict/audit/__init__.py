"""One tree: its data, and how each piece could be lost today."""

from collections.abc import Collection, Mapping

from render.kube.objects import GroupKind
from render.predict.audit import blind_spots, risks
from render.predict.audit.survey import Survey
from render.predict.findings import owners, secrets, stuck
from render.predict.report.content import Holding
from render.predict.tree import ClusterTree
from render.predict.verdict import Finding, FindingCode, Severity, Verdict

# What `render diff` would say of the tree if it were all new.
_FAULTS = (owners.two_owners, secrets.secret_overwritten, stuck.build_fails)
_CHECKS = (
    risks.prunable,
    risks.in_prunable_container,
    risks.forced,
    risks.mark_in_doubt,
    risks.stray_marks,
    risks.bare_placeholders,
    blind_spots.unseen_builds,
    blind_spots.unseen_data,
    blind_spots.prunable_containers,
)

__all__ = ["audit"]


def audit(
    clusters: Mapping[str, ClusterTree], data_kinds: Collection[GroupKind] = ()
) -> tuple[Verdict, tuple[Holding, ...]]:
    findings: list[Finding] = []
    holdings: list[Holding] = []
    for name, tree in clusters.items():
        survey = Survey(name, tree, data_kinds)
        found = [one for check in _FAULTS for one in check(survey.outcome)]
        found += (one for check in _CHECKS for one in check(survey))
        findings += dict.fromkeys(found)
        holdings += _holdings(survey, found)
    findings.sort(key=lambda f: (f.cluster, f.id.namespace, str(f.id), f.code, f.message))
    return Verdict(findings=tuple(findings)), tuple(holdings)


def _holdings(survey: Survey, findings: list[Finding]) -> list[Holding]:
    codes: dict[object, set[FindingCode]] = {}
    for found in findings:
        if found.severity is not Severity.NOTE:
            codes.setdefault((found.cluster, found.id), set()).add(found.code)
    holdings = []
    for key, piece in survey.data.items():
        cluster = survey.outcome.cluster_of(key)
        # A Namespace with two owners, or whose mark is in doubt, endangers what is in it.
        places = (key, *survey.outcome.plan.containers(key))
        own = {code for place in places for code in codes.get((cluster, place.id), ())}
        own.update(risks.container_code(place) for place in survey.prunable_containers(key))
        risk = () if piece.disposable else tuple(code for code in FindingCode if code in own)
        owner = next(iter(survey.holders(key))).id
        holdings.append(Holding(cluster, key.id, piece.size, owner, risk, piece.disposable))
    return sorted(holdings, key=lambda one: (one.cluster, one.id.namespace, str(one.id)))
