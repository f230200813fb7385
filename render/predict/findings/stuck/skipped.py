"""`change-skipped`: edited in Git, but not applied."""

from collections.abc import Iterator

from render.flux.markers import IF_NOT_PRESENT, PRUNE_DISABLED
from render.kube.kinds import DEPLOYMENT
from render.kube.marks import OURS, SECRET_SOURCE
from render.kube.objects import Body, annotations, labels, mapping_at
from render.predict.apiserver.normal import normal
from render.predict.findings import advice
from render.predict.findings.protection.marks import is_mark_lost_on_the_way, why_skipped
from render.predict.findings.wording import (
    Remedy,
    finding,
)
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity


def change_skipped(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        before, after = changed.before, changed.after
        if changed.action is not Action.SKIPPED or changed.held_by or not after:
            continue
        if (before and _is_bookkeeping(before, after)) or is_mark_lost_on_the_way(result, changed):
            continue
        what = "changes in Git but not on the cluster" if before else "is never created"
        yield finding(
            result,
            changed.key,
            FindingCode.CHANGE_SKIPPED,
            Severity.WARNING,
            f"{what}: {why_skipped(result, changed)}.",
            *_way_to_apply(before, after),
        )


def _is_bookkeeping(before: Copy, after: Copy) -> bool:
    return before.excluded == after.excluded and _substance(before.body) == _substance(after.body)


def _way_to_apply(before: Copy | None, after: Copy) -> Remedy:
    source = annotations(after.body).get(SECRET_SOURCE)
    if before and before.excluded:
        return Remedy("Remove that marker from the live object by hand.")
    if source == "copy":
        return Remedy("Delete the copy on the cluster, so that Flux creates it again.")
    if advice.is_rendered(after.body) and not source:
        return advice.STOP_SKIPPING
    return Remedy("Make the same change on the cluster by hand.")


def defaults_spelled_out(result: ClusterResult) -> Iterator[Finding]:
    """Flux applies only what drifts, so declaring a default does not make the field its own."""
    for key, old, new in result.edits():
        if key.id.group_kind == DEPLOYMENT and _only_declares_default_strategy(old, new):
            yield finding(
                result,
                key,
                FindingCode.CHANGE_SKIPPED,
                Severity.WARNING,
                "only spells out the default `rollingUpdate`, so Flux sees no difference and does "
                "not apply it. A later switch to `Recreate` would still be refused.",
                "Use other values, such as `rollingUpdate: {maxSurge: 0, maxUnavailable: 1}`.",
            )


def _only_declares_default_strategy(old: Body, new: Body) -> bool:
    was, wanted = (mapping_at(body, "spec", "strategy") for body in (old, new))
    if was.get("type") == "Recreate" or mapping_at(was, "rollingUpdate"):
        return False
    declared = mapping_at(wanted, "rollingUpdate")
    is_default = bool(declared) and all(value == "25%" for value in declared.values())
    return is_default and _without_strategy(old) == _without_strategy(new)


def _without_strategy(body: Body) -> Body:
    return {**body, "spec": {**mapping_at(body, "spec"), "strategy": None}}


def _substance(body: Body) -> object:
    """Strip an object of the markers and annotations that only Flux and `render` read."""

    def theirs(entries: Body) -> Body:
        marks = (PRUNE_DISABLED.key, IF_NOT_PRESENT.key)
        return {k: v for k, v in entries.items() if k not in marks and not str(k).startswith(OURS)}

    rest = {"labels": theirs(labels(body)), "annotations": theirs(annotations(body))}
    return normal(
        {**body, "apiVersion": None, "metadata": {**mapping_at(body, "metadata"), **rest}}
    )
