"""Edits that put data at risk although Flux deletes nothing."""

from collections.abc import Iterable, Iterator

from render.kube.data import data_kind, destroying_edits
from render.kube.databases import major_upgrades
from render.kube.kinds import BUILT_IN_GROUPS, CLAIM, HELM_RELEASE, STATEFUL_SET
from render.kube.objects import Body, list_at
from render.kube.stateful_sets import AUTOSCALERS, deletes_claims, rescaling, scaled_set
from render.predict.apiserver.force import unchecked_edits
from render.predict.findings.loss.deleted import sized_templates
from render.predict.findings.wording import (
    finding,
    is_precious,
    listed,
    not_analysed,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Finding, FindingCode, Severity


def destroyed_by_operator(result: ClusterResult) -> Iterator[Finding]:
    for key, old, new in result.edits():
        if effects := destroying_edits(old, new):
            yield finding(
                result,
                key,
                FindingCode.DATA_LOSS,
                Severity.ERROR,
                f"{listed(effects)}.",
                "To keep the data, undo that edit: no prune mark protects against it.",
                intended=why_disposable(old),
            )


def claims_scaled_away(result: ClusterResult) -> Iterator[Finding]:
    """Under `whenScaled: Delete`, the StatefulSet controller deletes the removed Pods' claims."""
    keys = [x for x in result.base.owners | result.head.owners if x.id.group_kind in AUTOSCALERS]
    old_scalers = _autoscalers((x, result.base.body(x)) for x in keys)
    new_scalers = _autoscalers((x, copy.body) for x in keys if (copy := result.live(x)))
    for key in result.base.owners:
        live = result.live(key) if key.id.group_kind == STATEFUL_SET else None
        if not (live and deletes_claims(live.body, "whenScaled") and sized_templates(live.body)):
            continue
        old = result.base.body(key)
        before, after = rescaling(old, live.body, old_scalers.get(key), new_scalers.get(key))
        if after.drops_pods_of(before):
            yield finding(
                result,
                key,
                FindingCode.DATA_LOSS,
                Severity.ERROR,
                f"scales from {before} to {after} under `whenScaled: Delete`, which deletes the "
                f"removed Pods' PVCs from {listed(sized_templates(old))}.",
                "Merge `persistentVolumeClaimRetentionPolicy.whenScaled: Retain` first.",
                intended=why_disposable(old),
            )


def unseen_set_scaled(result: ClusterResult) -> Iterator[Finding]:
    """Say where an autoscaler may shrink a StatefulSet whose `whenScaled` is not known."""
    for key in result.objects:
        old, new = result.base.body(key), result.head.body(key)
        if (target := scaled_set(new)) and Key(target, key.remote) not in result.head.owners:
            before, after = rescaling({}, {}, old or None, new)
            if scaled_set(old) != target or after.drops_pods_of(before):
                message = f"may scale {target} down, which was not read."
                fix = "Check that it has no `whenScaled: Delete`, which deletes its Pods' PVCs."
                yield not_analysed(result, key, message, fix)


def _autoscalers(objects: Iterable[tuple[Key, Body]]) -> dict[Key, Body]:
    """By StatefulSet, the first autoscaler that names it."""
    found: dict[Key, Body] = {}
    for key, body in objects:
        if target := scaled_set(body):
            found.setdefault(Key(target, key.remote), body)
    return found


def major_upgrade(result: ClusterResult) -> Iterator[Finding]:
    for key, old, new in result.edits():
        for server, was, now in major_upgrades(old, new):
            yield finding(
                result,
                key,
                FindingCode.MAJOR_UPGRADE,
                Severity.WARNING,
                f"takes {server} from version {was} to {now} over the same data. "
                "The server may refuse the old files, or convert them with no way back.",
                f"Take a backup, and follow {server}'s steps for a major upgrade.",
                intended=why_disposable(old),
            )


def unchecked_edit(result: ClusterResult) -> Iterator[Finding]:
    """Say where a data owner, a Namespace or a CRD changes in ways that we cannot judge."""
    for key, old, new in result.edits():
        row = data_kind(old)
        matters = is_precious(result, old) or (row and row.destroyed_by)
        if not matters or key.id.group_kind == HELM_RELEASE or destroying_edits(old, new):
            continue
        before, after = result.objects[key].before, result.objects[key].after
        is_released = before and after and before.if_not_present and not after.if_not_present
        fields = listed(unchecked_edits(old, new), 3)
        if _is_forced(result, key, old, new) and is_precious(result, old):
            if is_released or fields:
                yield finding(
                    result,
                    key,
                    FindingCode.NOT_ANALYSED,
                    Severity.WARNING,
                    f"changes under force{f' ({fields})' if fields else ''}, and Git does not show "
                    "whether the API server accepts that. If it calls the update invalid, Flux "
                    "deletes the object.",
                    "First remove force, in a pull request of its own.",
                    intended=why_disposable(old),
                )
        elif is_released and key.id.group_kind == CLAIM:
            message = "is no longer skipped, so every difference from the live PVC is applied now."
            yield not_analysed(
                result, key, message, "Compare it with the live PVC: `kubectl diff`."
            )
        elif fields and key.id.group not in BUILT_IN_GROUPS:
            message = f"changes {fields}, and what its operator does then is not known."
            yield not_analysed(result, key, message, "Check the operator's docs for those fields.")


def _is_forced(result: ClusterResult, key: Key, old: Body, new: Body) -> bool:
    """Either spec counts, since an applier may see the new files before its new spec."""
    return any(
        side.appliers[owner].spec.forces(old, new)
        for owner in result.head.owners[key]
        for side in (result.base, result.head)
        if owner in side.appliers
    )


def owner_reference_added(result: ClusterResult) -> Iterator[Finding]:
    """Flux sees no drift in `ownerReferences`, so a new entry waits for the next edit."""
    for key, old, new in result.edits():
        was, wanted = (list_at(body, "metadata", "ownerReferences") for body in (old, new))
        if is_precious(result, old) and any(entry not in was for entry in wanted):
            yield finding(
                result,
                key,
                FindingCode.PROTECTION_DROPPED,
                Severity.WARNING,
                "gains an ownerReferences entry. Once any other edit makes Flux apply it, "
                "Kubernetes deletes the object unless an owner with that UID exists.",
                "Remove `metadata.ownerReferences` from the manifest.",
                intended=why_disposable(old),
            )
