"""How to make the same change without the deletion, for each way in which Flux deletes."""

from render.flux.markers import non_text_label
from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import annotations, labels
from render.predict.findings import advice
from render.predict.findings.wording import FIRST, Remedy, new_owner, sentence
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Cause, Loss

KEEP_SCALED_CLAIMS = Remedy(
    f"First set `persistentVolumeClaimRetentionPolicy.whenScaled: Retain`, {FIRST}."
)
NO_OWNER_REFERENCES = Remedy(
    "Remove `metadata.ownerReferences` from the manifest.",
    "No prune mark protects an object from Kubernetes' garbage collector.",
)
_NO_FORCE = (
    "No prune mark protects against force. Remove `force` first, in a pull request of its own: an "
    "invalid edit is then only refused."
)
_ONE_STEP_AT_A_TIME = "Flux may act on one part of a change before it has applied the rest."


def way_to_keep(result: ClusterResult, changed: ObjectResult, loss: Loss, it: str = "it") -> Remedy:
    """Choose the remedy for one deletion. `it` is what the fix calls the object."""
    if any(link in result.base.entries for link in loss.chain[1:]):
        return Remedy(
            "Put Flux's own manifests back into the cluster's folder.",
            "Without its own manifests Flux prunes itself, and all that it has applied.",
        )
    match loss.cause:
        case Cause.FORCED:
            return Remedy(
                sentence(loss.refusal.fix if loss.refusal else "undo the edit"), _NO_FORCE
            )
        case Cause.COLLECTED:
            return NO_OWNER_REFERENCES
        case Cause.SCALED_DOWN:
            return KEEP_SCALED_CLAIMS
        case Cause.CONTAINED:
            return _keep_container(result, loss)
    owner, body = loss.chain[-2], loss.copy.body
    if advice.is_rendered(body) and not changed.after:
        return advice.put_back(changed.key, body)
    if advice.is_rendered(body) and owner not in result.head.appliers:
        heir = new_owner(result, changed.key, loss)
        return advice.keep_kustomization(result.head.body(changed.key), owner, heir)
    return _keep_from_pruning(result, changed, loss, it)


def _keep_container(result: ClusterResult, loss: Loss) -> Remedy:
    container = loss.chain[-2]
    changed = result.objects.get(container)
    if changed and changed.risk and changed.after:  # it stays in Git, and is deleted all the same
        own = changed.risk.losses[0]
        if own.cause is not Cause.CONTAINED:
            return way_to_keep(result, changed, own, str(container))
    mark = (result.base.copy(container) or loss.copy).marks.prune
    return Remedy(
        f"Keep {container} in Git.",
        "A Namespace, a CRD or an owner takes its objects along, marked or not. To take one out "
        f"of Git and keep it, first add `{mark}` to it and to the objects that leave with it, "
        f"{FIRST}.",
    )


def _keep_from_pruning(result: ClusterResult, changed: ObjectResult, loss: Loss, it: str) -> Remedy:
    owner = loss.chain[-2]
    # Another owner, which reads other marks, may have written the object last.
    mark = result.base.owners[changed.key].get(owner, loss.copy).marks.prune
    heir = new_owner(result, changed.key, loss)
    unskipped = ", and without `IfNotPresent`" if loss.copy.if_not_present else ""
    if loss.cause is Cause.FINALIZED and changed.after and owner.id.group_kind == KUSTOMIZATION:
        fix = f"First set `deletionPolicy: Orphan` on {owner}, {FIRST}."
        return Remedy(fix, _ONE_STEP_AT_A_TIME)
    if heir:
        theirs = result.head.owners[changed.key][heir].marks.prune
        also = "" if theirs == mark else f" Its new owner reads only `{theirs}`, so add that too."
        return Remedy(
            f"First add `{mark}` to {it} where it is now, {FIRST}{unskipped}.",
            f"An object that has a prune mark on the cluster is safe to move.{also}",
        )
    if changed.after or _needs_old_spec(result, changed, loss, owner):
        return Remedy(f"First merge the change to {loss.chain[0]} alone.", _ONE_STEP_AT_A_TIME)
    removed = loss.chain[1]
    return Remedy(
        f"Put {it if removed == changed.key else removed} back in Git.",
        f"To take an object out of Git and keep it on the cluster, first add `{mark}` to it, "
        f"{FIRST}{unskipped}.",
    )


def _needs_old_spec(result: ClusterResult, changed: ObjectResult, loss: Loss, owner: Key) -> bool:
    """Tell whether only its owner's old spec deletes the object, and the new one would not."""
    is_race = changed.risk is not None and not changed.risk.certain
    return loss.stale and is_race and owner in result.head.appliers


def useless_mark(loss: Loss) -> str:
    """Write a sentence on a prune mark that the object has, and that did not protect it."""
    body, mark = loss.copy.body, loss.copy.marks.prune
    if loss.cause not in (Cause.PRUNED, Cause.FINALIZED):
        return ""
    if mark.key in labels(body) and (name := non_text_label(body)):
        return f" Flux has dropped all its labels, since the value of `{name}` is not in quotes."
    value = {**labels(body), **annotations(body)}.get(mark.key)
    return "" if value is None else f" The value '{value}' of its prune mark protects nothing."
