"""`still-in-use`: something that stays on the cluster names an object that the change deletes."""

from collections import defaultdict
from collections.abc import Iterator

from render.kube import kinds
from render.kube.objects import Body, ObjectId, dig
from render.kube.references import products, references
from render.kube.secret_writers import OUTLIVING_POLICIES
from render.predict.findings.loss.remedies import way_to_keep
from render.predict.findings.wording import finding, how_it_is_lost, intent, listed, will_be
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause
from render.predict.verdict import Action, Finding, FindingCode, Severity

_EFFECTS = {
    kinds.CLAIM: "It stays Terminating while a Pod mounts it, and the next Pod cannot start",
    kinds.VOLUME: "It stays Terminating while it is bound, and cannot be bound again",
    kinds.STORAGE_CLASS: "New PVCs of this class stay Pending, and old ones cannot grow",
}


def still_in_use(result: ClusterResult) -> Iterator[Finding]:
    gone = vanishing(result)
    for target, users in _users(result, set(gone)).items():
        cause, kind = gone[target], target.id.group_kind
        # A workload without its claim is down, even where the data is safe.
        is_outage = kind == kinds.CLAIM and not intent(result, target)
        what = "is deleted" if cause == target else f"no longer makes {target}"
        yield finding(
            result,
            cause,
            FindingCode.STILL_IN_USE,
            Severity.ERROR if is_outage else Severity.WARNING,
            f"{what}, but {listed(users)} still {'uses' if len(users) == 1 else 'use'} it. "
            f"{_EFFECTS.get(kind, 'Its next restart or reconcile fails')}.",
            "Keep it for as long as anything uses it.",
        )


def bound_volume_deleted(result: ClusterResult) -> Iterator[Finding]:
    """Report a bound volume that Flux deletes and applies again, which does not bring it back."""
    for key, claims in volumes_held_by_claims(result).items():
        changed, risk = result.objects[key], result.risks[key]
        loss = risk.losses[0]
        # After a forced deletion Flux waits for the object to go, and so never gets further.
        is_wedge = loss.cause is Cause.FORCED
        yield finding(
            result,
            key,
            FindingCode.STILL_IN_USE,
            Severity.ERROR if is_wedge else Severity.WARNING,
            f"{will_be(risk.certain)} deleted while {listed(claims)} is bound to it. It then stays "
            "Terminating, and Flux cannot create it again until that PVC is deleted. "
            + how_it_is_lost(result, changed, loss),
            *way_to_keep(result, changed, loss),
            chain=loss.chain,
        )


def volumes_held_by_claims(result: ClusterResult) -> dict[Key, list[Key]]:
    """Map each volume that is deleted and stays in Git to the claims that go on holding it."""
    volumes = {
        key
        for key, changed in result.objects.items()
        if key.id.group_kind == kinds.VOLUME and changed.action is Action.RECREATED
    }
    found = {}
    for volume, users in _users(result, volumes).items():
        claims = [one for one in users if one.id.group_kind == kinds.CLAIM]
        if staying := [one for one in claims if one not in result.risks]:
            found[volume] = staying
    return found


def _users(result: ClusterResult, targets: set[Key]) -> dict[Key, list[Key]]:
    """Map those of the targets that are still needed to what stays and needs them."""
    if not targets:
        return {}
    found = defaultdict(list)
    for key, body in result.staying():
        for target in {Key(name, key.remote) for name in _needs(result, key, body)} & targets:
            found[target].append(key)
    return {target: sorted(found[target]) for target in sorted(found)}


def _needs(result: ClusterResult, key: Key, body: Body) -> set[ObjectId]:
    named = {reference.target for reference in references(body)}
    if key.id.group_kind != kinds.CLAIM:
        return named
    volumes = result.stakes.volumes.volumes_of(body)
    return named | volumes if len(volumes) == 1 else named


def vanishing(result: ClusterResult) -> dict[Key, Key]:
    """Map what goes for good to the object whose change removes it: itself or its maker."""
    found = {}
    for key, changed in result.objects.items():
        body = result.base.body(key)
        if changed.action is Action.DELETED:
            found[key] = key
            if dig(body, "spec", "target", "creationPolicy") in OUTLIVING_POLICIES:
                continue
        if changed.action in (Action.DELETED, Action.CONFIGURED):
            found |= {Key(made, key.remote): key for made in products(body)}
    if not found:
        return {}
    there = provided(result)
    return {target: cause for target, cause in found.items() if target not in there}


def provided(result: ClusterResult) -> set[Key]:
    """List what is on the cluster in the end, and what controllers make for that."""
    return {
        Key(name, key.remote)
        for key, body in result.staying()
        for name in (key.id, *products(body))
    }
