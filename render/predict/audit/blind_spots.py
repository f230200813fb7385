"""Where there may be data that an audit cannot see."""

from collections.abc import Iterator

from render.kube.kinds import CRD, HELM_RELEASE, NAMESPACE, RESOURCE_SET, is_known
from render.kube.marks import PRUNE_DISABLED
from render.kube.objects import dig
from render.predict import settings
from render.predict.audit.risks import container_code
from render.predict.audit.survey import Survey
from render.predict.findings.wording import finding, listed, why_disposable
from render.predict.model.state import Key
from render.predict.verdict import Finding, FindingCode, Severity

_LOOK = "Look on the cluster, for example with `flux tree kustomization`."
_MOST_NAMES = 12


def unseen_builds(survey: Survey) -> Iterator[Finding]:
    for key, version in survey.tree.versions.items():
        build = version.unit.build
        if build.opaque:
            yield _note(survey, key, f"is not analysed: {build.opaque}.", _LOOK)
        for gap in build.gaps:
            subject = Key(gap.subject, version.target) if gap.subject else key
            if gap.hides_objects or subject in survey.data:
                yield _note(survey, subject, f"is analysed only in part: {gap.reason}.", _LOOK)
    for key in survey.tree.holders:
        if key.id.group_kind == RESOURCE_SET:
            yield _note(survey, key, "generates objects that are not analysed.", _LOOK)


def unseen_data(survey: Survey) -> Iterator[Finding]:
    """One note for all charts and one for all unknown kinds, or they would drown the rest."""
    unseen = [key for key in sorted(survey.tree.holders) if _may_hold_data(survey, key)]
    releases = [key.id.name for key in unseen if key.id.group_kind == HELM_RELEASE]
    kinds = {f"{k.id.kind}.{k.id.group}" for k in unseen if k.id.group_kind != HELM_RELEASE}
    for entry in survey.tree.roots[:1]:
        if releases:
            yield _note(
                survey,
                entry,
                "leads to releases whose values show no storage, although their charts' "
                f"defaults may: {listed(releases, _MOST_NAMES)}.",
                "See which have claims: `kubectl get pvc -A -l app.kubernetes.io/managed-by=Helm`.",
            )
        if kinds:
            yield _note(
                survey,
                entry,
                f"leads to kinds that may or may not hold data: "
                f"{listed(sorted(kinds), _MOST_NAMES)}.",
                f"List those that do under `dataKinds` in `{settings.FILE}`.",
            )


def prunable_containers(survey: Survey) -> Iterator[Finding]:
    """Those with no data that we know of, but with something that may be or make some."""
    told = {key for key, _ in survey.data_and_containers()}
    for key in survey.tree.holders:
        body, kind = survey.tree.body(key), key.id.group_kind
        if kind not in (NAMESPACE, CRD) or key in told or why_disposable(body):
            continue
        inside = [k for k in survey.outcome.plan.contents.get(key, ()) if _may_hold_data(survey, k)]
        if kind == CRD:
            defined = str(dig(body, "spec", "group")), str(dig(body, "spec", "names", "kind"))
            is_data = survey.outcome.owns_data(
                {"apiVersion": f"{defined[0]}/v1", "kind": defined[1]}
            )
            matters = not defined[0].endswith("fluxcd.io") and (is_data or not is_known(defined))
        else:
            matters = bool(inside)
        if matters and (remover := survey.remover(key)):
            what = "every object of its kind" if kind == CRD else "everything in it"
            such = f", such as {listed(inside, 3)}," if inside else ","
            yield finding(
                survey.outcome,
                key,
                container_code(key),
                Severity.WARNING if kind == CRD and inside else Severity.NOTE,
                f"has no prune mark. Removing it from Git deletes {what}{such} and whatever "
                "data that has.",
                f"Annotate it with `{PRUNE_DISABLED}`.",
                chain=(remover, key),
            )


def _may_hold_data(survey: Survey, key: Key) -> bool:
    kind = key.id.group_kind
    is_unknown = kind == HELM_RELEASE or not (is_known(kind) or kind == RESOURCE_SET)
    return is_unknown and key not in survey.data and not why_disposable(survey.tree.body(key))


def _note(survey: Survey, key: Key, message: str, fix: str) -> Finding:
    return finding(survey.outcome, key, FindingCode.NOT_ANALYSED, Severity.NOTE, message, fix)
