"""`change-skipped`: edited in Git, but not applied."""

from collections.abc import Iterator

from render.kube.kinds import DEPLOYMENT, HELM_RELEASE
from render.kube.marks import IF_NOT_PRESENT, OURS, PRUNE_DISABLED, SECRET_SOURCE
from render.kube.objects import Body, annotations, dig, labels, mapping_at
from render.predict.findings.marks import is_mark_lost_on_the_way, why_skipped
from render.predict.findings.wording import (
    finding,
    is_precious,
    its_data,
    listed,
    project_of,
    why_disposable,
)
from render.predict.model.controller import forces, is_ready, skips
from render.predict.model.normal import normal
from render.predict.model.outcome import Fate, Outcome
from render.predict.model.state import Key
from render.predict.verdict import Action, Finding, FindingCode, Severity


def change_skipped(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        before, after = fate.before, fate.after
        if fate.action is not Action.SKIPPED or fate.held_by or not after:
            continue
        is_bookkeeping = before and _substance(before.body) == _substance(after.body)
        if before and is_bookkeeping and before.excluded == after.excluded:
            continue
        if is_mark_lost_on_the_way(outcome, fate):
            continue
        if before and before.excluded:
            fix = "Remove that marker from the live object by hand."
        elif source := annotations(after.body).get(SECRET_SOURCE):
            fix = "Make the same change on the cluster by hand"
            fix += ", or delete the copy there, for Flux to make anew." if source == "copy" else "."
        elif project_of(after.body):
            fix = "Make the same change on the cluster by hand, or drop `createOnly`."
        else:
            fix = "Make the same change on the cluster by hand, or stop Flux from skipping it."
        yield finding(
            outcome,
            fate.key,
            FindingCode.CHANGE_SKIPPED,
            Severity.WARNING,
            f"{'changes in Git but not on the cluster' if before else 'is never created'}: "
            f"{why_skipped(fate)}.",
            fix,
        )


def defaults_spelled_out(outcome: Outcome) -> Iterator[Finding]:
    """Flux applies only what drifts, so declaring a default does not make the field its own."""
    for fate in outcome.fates.values():
        if fate.key.id.group_kind != DEPLOYMENT or not (fate.before and fate.after):
            continue
        old, new = fate.before.body, fate.after.body
        was, wanted = (mapping_at(body, "spec", "strategy", "rollingUpdate") for body in (old, new))
        rest = [{**b, "spec": {**mapping_at(b, "spec"), "strategy": None}} for b in (old, new)]
        is_default = wanted and all(value == "25%" for value in wanted.values())
        is_rolling = dig(old, "spec", "strategy", "type") != "Recreate"
        if is_default and is_rolling and not was and rest[0] == rest[1]:
            yield finding(
                outcome,
                fate.key,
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


def change_postponed(outcome: Outcome) -> Iterator[Finding]:
    """A suspended Kustomization acts on the day it is resumed, when no diff shows the change."""
    for holder, fates in outcome.held_up.items():
        suspended = _suspension_behind(outcome, holder)
        if suspended is None:
            continue
        cause = "is suspended" if suspended == holder else f"waits for the suspended {suspended}"
        yield finding(
            outcome,
            holder,
            FindingCode.CHANGE_SKIPPED,
            Severity.WARNING,
            f"{cause}, so the changes to {listed(fate.key for fate in fates)} wait.",
            f"Resume {suspended} first, so that this change is judged when it takes effect.",
        )
        for fate in fates:
            if fate.before and _dies_on_resuming(outcome, holder, fate):
                # Whoever resumes a Kustomization hardly expects another one to prune.
                is_own = suspended == holder
                yield finding(
                    outcome,
                    fate.key,
                    FindingCode.CHANGE_SKIPPED if is_own else FindingCode.DATA_LOSS,
                    Severity.WARNING if is_own else Severity.ERROR,
                    f"will be deleted, with {its_data(fate.before.body)}, as soon as {suspended} "
                    "is resumed. No later diff will show that.",
                    "To keep it, put it back as it was before you resume.",
                    intended=why_disposable(fate.before.body),
                )


def _suspension_behind(outcome: Outcome, holder: Key) -> Key | None:
    queue, seen = [holder], {holder}
    for actor in queue:
        spec = outcome.spec(actor)
        if spec and spec.suspend:
            return actor
        waits = set(outcome.plan.head.holders.get(actor, ()) if not spec or spec.stale else ())
        for dependency in spec.dependencies if spec else ():
            if not is_ready(outcome.scene, outcome.settled, dependency):
                waits.add(dependency.on)
        queue += sorted(waits - seen)
        seen |= waits
    return None


def _dies_on_resuming(outcome: Outcome, holder: Key, fate: Fate) -> bool:
    plan, live, desired = outcome.plan, fate.before, fate.after
    spec = plan.specs[holder][plan.head.versions[holder].copy]
    if live is None:
        return False
    if desired:
        refusal = None if skips(live, desired) else plan.refusal(fate.key, live, desired)
        dies = refusal is not None and forces(spec, live, desired, refusal)
    else:
        dies = spec.prune and not live.spared
    is_release = fate.key.id.group_kind == HELM_RELEASE
    return dies and (is_precious(outcome, live.body) or is_release or _applies_data(outcome, fate))


def _applies_data(outcome: Outcome, fate: Fate) -> bool:
    """Whether the object is a Kustomization that would take data with it."""
    queue = [fate.key]
    for actor in queue:
        spec, version = outcome.spec(actor), outcome.plan.base.versions.get(actor)
        if spec and version and spec.deletes_inventory:
            doomed = {key: copy for key, copy in version.objects.items() if not copy.spared}
            if any(is_precious(outcome, copy.body) for copy in doomed.values()):
                return True
            queue += [key for key in doomed if key in outcome.plan.specs and key not in queue]
    return False
