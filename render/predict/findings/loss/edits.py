"""Edits that put data at risk although Flux deletes nothing."""

from collections.abc import Iterator

from render.flux.controllers import is_release
from render.kube.data import data_kind, destroying_edits
from render.kube.databases import major_upgrades
from render.kube.embedded import embedded_claims
from render.kube.fields import dotted
from render.kube.kinds import BUILT_IN_GROUPS, CLAIM
from render.kube.objects import Body, list_at
from render.kube.stateful_sets import rescaling, scaled_set
from render.predict.apiserver.force import unchecked_edits
from render.predict.findings.loss.remedies import NO_OWNER_REFERENCES
from render.predict.findings.wording import (
    FIRST,
    finding,
    intent,
    is_precious,
    listed,
    not_analysed,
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
                "Undo that edit.",
                "No prune mark protects data from its own operator.",
                intended=intent(result, key),
            )


def unseen_set_scaled(result: ClusterResult) -> Iterator[Finding]:
    """Say where an autoscaler may shrink a StatefulSet whose `whenScaled` is not known."""
    for key in result.objects:
        old, new = result.base.body(key), result.head.body(key)
        target = scaled_set(new)
        if not target or Key(target, key.remote) in result.head.owners:
            continue
        before, after = rescaling({}, {}, old or None, new)
        if scaled_set(old) != target or after.drops_pods_of(before):
            message = f"may scale down {target}, which could not be read."
            fix = "Check that it has no `whenScaled: Delete`, which deletes its Pods' PVCs."
            yield not_analysed(result, key, message, fix)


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
                f"Follow {server}'s steps for a major upgrade, starting with a backup.",
                intended=intent(result, key),
            )


def unchecked_edit(result: ClusterResult) -> Iterator[Finding]:
    """Say where a data owner, a Namespace or a CRD changes in ways that cannot be judged."""
    for key, old, new in result.edits():
        if is_release(key.id) or destroying_edits(old, new):
            continue
        row, holds_data = data_kind(old), is_precious(result, old)
        if holds_data and _is_forced(result, key, old, new):
            yield from _under_force(result, key, old, new)
        elif holds_data and key.id.group_kind == CLAIM and _is_no_longer_skipped(result, key):
            message = "loses `IfNotPresent`, so Flux applies every difference from the live PVC."
            yield not_analysed(result, key, message, "Compare the two with `kubectl diff`.")
        elif key.id.group not in BUILT_IN_GROUPS and (holds_data or (row and row.destroyed_by)):
            yield from _by_operator(result, key, old, new)


def _under_force(result: ClusterResult, key: Key, old: Body, new: Body) -> Iterator[Finding]:
    fields = listed(unchecked_edits(old, new), 3)
    if fields or _is_no_longer_skipped(result, key):
        yield finding(
            result,
            key,
            FindingCode.NOT_ANALYSED,
            Severity.WARNING,
            f"changes{f' {fields}' if fields else ''} while Flux applies it with force. If the API "
            "server calls that invalid, Flux deletes the object.",
            f"First remove force, {FIRST}.",
            intended=intent(result, key),
        )


def _by_operator(result: ClusterResult, key: Key, old: Body, new: Body) -> Iterator[Finding]:
    before, after = embedded_claims(old), embedded_claims(new)
    if len(after) < len(before):
        places = listed(dotted(path) for path in before if path not in after)
        yield finding(
            result,
            key,
            FindingCode.NOT_ANALYSED,
            Severity.WARNING,
            f"no longer asks for the storage at {places}. Its operator may delete that PVC.",
            "Check in the operator's docs what becomes of the PVC.",
            intended=intent(result, key),
        )
    elif fields := listed(unchecked_edits(old, new), 3):
        message = f"changes {fields}, and what its operator does then is not known."
        yield not_analysed(result, key, message, "Check the operator's docs for those fields.")


def _is_no_longer_skipped(result: ClusterResult, key: Key) -> bool:
    before, after = result.objects[key].before, result.objects[key].after
    return bool(before and after and before.if_not_present and not after.if_not_present)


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
                "gains an entry in `ownerReferences`. Once any other edit makes Flux apply it, "
                "Kubernetes deletes the object unless an owner with that UID exists.",
                *NO_OWNER_REFERENCES,
                intended=intent(result, key),
            )
