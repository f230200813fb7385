"""`change-skipped`: edited in Git, but not applied."""

from collections.abc import Iterator

from render.flux.markers import IF_NOT_PRESENT, PRUNE_DISABLED
from render.kube.kinds import DEPLOYMENT, HELM_RELEASE
from render.kube.marks import OURS, SECRET_SOURCE
from render.kube.objects import Body, annotations, dig, labels, mapping_at
from render.predict.apiserver.normal import normal
from render.predict.findings.protection.marks import is_mark_lost_on_the_way, why_skipped
from render.predict.findings.wording import (
    finding,
    is_precious,
    its_data,
    listed,
    project_of,
    why_disposable,
)
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.verdict import Action, Finding, FindingCode, Severity


def change_skipped(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        before, after = changed.before, changed.after
        if changed.action is not Action.SKIPPED or changed.held_by or not after:
            continue
        is_bookkeeping = before and _substance(before.body) == _substance(after.body)
        if before and is_bookkeeping and before.excluded == after.excluded:
            continue
        if is_mark_lost_on_the_way(result, changed):
            continue
        if before and before.excluded:
            fix = "Remove that marker from the live object by hand."
        elif source := annotations(after.body).get(SECRET_SOURCE):
            fix = "Make the same change on the cluster by hand"
            fix += (
                ", or delete the copy there, so Flux creates it again." if source == "copy" else "."
            )
        elif project_of(after.body):
            fix = "Make the same change on the cluster by hand, or drop `createOnly`."
        else:
            fix = "Make the same change on the cluster by hand, or stop Flux from skipping it."
        yield finding(
            result,
            changed.key,
            FindingCode.CHANGE_SKIPPED,
            Severity.WARNING,
            f"{'changes in Git but not on the cluster' if before else 'is never created'}: "
            f"{why_skipped(changed)}.",
            fix,
        )


def defaults_spelled_out(result: ClusterResult) -> Iterator[Finding]:
    """Flux applies only what drifts, so declaring a default does not make the field its own."""
    for changed in result.objects.values():
        if changed.key.id.group_kind != DEPLOYMENT or not (changed.before and changed.after):
            continue
        old, new = changed.before.body, changed.after.body
        was, wanted = (mapping_at(body, "spec", "strategy", "rollingUpdate") for body in (old, new))
        rest = [{**b, "spec": {**mapping_at(b, "spec"), "strategy": None}} for b in (old, new)]
        is_default = wanted and all(value == "25%" for value in wanted.values())
        is_rolling = dig(old, "spec", "strategy", "type") != "Recreate"
        if is_default and is_rolling and not was and rest[0] == rest[1]:
            yield finding(
                result,
                changed.key,
                FindingCode.CHANGE_SKIPPED,
                Severity.WARNING,
                "only spells out the default rollingUpdate, so Flux sees no drift and does not "
                "apply it. A later switch to Recreate would still be refused.",
                "Use other values, such as `rollingUpdate: {maxSurge: 0, maxUnavailable: 1}`.",
            )


def _substance(body: Body) -> object:
    """An object without the markers and annotations that only Flux and `render` read."""

    def theirs(entries: Body) -> Body:
        marks = (PRUNE_DISABLED.key, IF_NOT_PRESENT.key)
        return {k: v for k, v in entries.items() if k not in marks and not str(k).startswith(OURS)}

    rest = {"labels": theirs(labels(body)), "annotations": theirs(annotations(body))}
    return normal(
        {**body, "apiVersion": None, "metadata": {**mapping_at(body, "metadata"), **rest}}
    )


def change_postponed(result: ClusterResult) -> Iterator[Finding]:
    """A suspended Kustomization acts on the day it is resumed, when no diff shows the change."""
    for owner, held in result.held_up.items():
        suspended = result.suspension_behind(owner)
        if suspended is None:
            continue
        cause = "is suspended" if suspended == owner else f"waits for the suspended {suspended}"
        yield finding(
            result,
            owner,
            FindingCode.CHANGE_SKIPPED,
            Severity.WARNING,
            f"{cause}, so the changes to {listed(changed.key for changed in held)} wait.",
            f"Resume {suspended} first, so that this change is judged when it takes effect.",
        )
        for changed in held:
            if changed.before and _loses_data(result, changed):
                # Whoever resumes a Kustomization hardly expects another one to prune.
                is_own = suspended == owner
                yield finding(
                    result,
                    changed.key,
                    FindingCode.CHANGE_SKIPPED if is_own else FindingCode.DATA_LOSS,
                    Severity.WARNING if is_own else Severity.ERROR,
                    f"will be deleted, with {its_data(changed.before.body)}, as soon as "
                    f"{suspended} is resumed. No later diff will show that.",
                    "To keep it, put it back as it was before you resume.",
                    intended=why_disposable(changed.before.body),
                )


def _loses_data(result: ClusterResult, held: ObjectResult) -> bool:
    deleted = result.deleted_on_resuming(held)
    is_release = held.key in deleted and held.key.id.group_kind == HELM_RELEASE
    return is_release or any(is_precious(result, copy.body) for copy in deleted.values())
