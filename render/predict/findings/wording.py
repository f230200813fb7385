"""What the findings share: how one is made, how objects are named, and when a loss is meant."""

from collections.abc import Iterable
from typing import NamedTuple

from render.flux.controllers import is_release
from render.kube.data import DataKind, data_kind
from render.kube.embedded import embedded_claims
from render.kube.kinds import CLAIM, CRD, NAMESPACE, VOLUME
from render.kube.marks import PROJECT, Durability, durability_of, is_retired
from render.kube.objects import Body, dig, group_kind, is_ciphertext, labels
from render.predict.load.tree import NOBODY, Key
from render.predict.model.cascade import namespace_of
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Cause, Loss
from render.predict.verdict import Finding, FindingCode, Severity

ALREADY_SO = "already so"
FIRST = "in a pull request of its own"


class Remedy(NamedTuple):
    """What to do about a finding."""

    fix: str
    """One action."""
    advice: str = ""
    """What holds for every finding of this sort. It names no object, so a report says it once."""


def finding(
    result: ClusterResult,
    key: Key,
    code: FindingCode,
    severity: Severity,
    message: str,
    fix: str,
    advice: str = "",
    *,
    chain: Iterable[Key] | None = None,
    intended: str | None = None,
) -> Finding:
    """Make a finding. By default its chain leads from the applier of the object."""
    if chain is None:
        owners = result.head.owners.get(key) or result.base.owners.get(key) or {}
        appliers = [owner for owner in owners if owner != NOBODY]
        chain = dict.fromkeys([*appliers[:1], key])
    return Finding(
        result.cluster_of(key),
        key.id,
        code,
        Severity.NOTE if intended else severity,
        message,
        fix,
        chain=tuple(link.id for link in chain),
        at=result.position(key),
        intended=intended,
        advice=advice,
    )


def not_analysed(
    result: ClusterResult, key: Key, message: str, fix: str, *, is_risky: bool = False
) -> Finding:
    """Make a note, or a warning where what was not read may cost data."""
    severity = Severity.WARNING if is_risky else Severity.NOTE
    return finding(result, key, FindingCode.NOT_ANALYSED, severity, message, fix)


# Whether a loss is meant


def why_disposable(body: Body) -> str | None:
    """Give the reason for which its own annotations let an object go."""
    if is_retired(body):
        return "retired"
    durability = durability_of(body)
    return durability.value if durability and not durability.is_kept else None


def intent(result: ClusterResult, key: Key) -> str | None:
    """Give the reason for which the base lets an object go. All of its copies must agree.

    An object with no annotation of its own is judged by that of what made it.
    """
    reasons = []
    for owner, copy in result.base.owners.get(key, {}).items():
        bodies = (copy.body, *map(result.base.body, _makers(result, key, owner)))
        annotated = next((body for body in bodies if is_retired(body) or durability_of(body)), {})
        reasons.append(why_disposable(annotated))
    return reasons[0] if reasons and all(reasons) else None


def _makers(result: ClusterResult, key: Key, owner: Key) -> list[Key]:
    """List, nearest first, what stands in Git for an object that cannot be annotated there."""
    if stateful_set := result.making_set(key):
        found = [stateful_set, *_makers(result, stateful_set, result.base.owner(stateful_set))]
        # All of an ephemeral environment is meant to go. A retired Namespace says less.
        is_ephemeral = durability_of(result.base.body(namespace_of(key))) is Durability.EPHEMERAL
        return [*found, namespace_of(key)] if is_ephemeral else found
    if owner == NOBODY and key in result.risks:  # an operator's, which a live cluster shows
        return list(reversed(result.risks[key].losses[0].chain[1:-1]))
    return [owner] if is_release(owner.id) else []


def shared_intent(result: ClusterResult, keys: Iterable[Key]) -> str | None:
    """Give the reason for which the first object may go, if all of them may."""
    reasons = [intent(result, key) for key in keys]
    return reasons[0] if reasons and all(reasons) else None


def is_kept(body: Body) -> bool:
    durability = durability_of(body)
    return durability is not None and durability.is_kept


def is_precious(result: ClusterResult, body: Body) -> bool:
    """Tell whether it is a Namespace, a data owner, or a release that is annotated as kept."""
    return group_kind(body) == NAMESPACE or result.owns_data(body) or is_kept(body)


def project_of(body: Body) -> str | None:
    project = labels(body).get(PROJECT)
    return str(project) if project else None


# Naming objects and their data


def size_of(body: Body) -> str | None:
    if group_kind(body) == CLAIM:
        size = dig(body, "spec", "resources", "requests", "storage")
    elif group_kind(body) == VOLUME:
        size = dig(body, "spec", "capacity", "storage")
    else:
        size = dig(body, "spec", "storage", "size") or _size_of_only_claim(body)
    return str(size) if size and not is_ciphertext(size) else None


def _size_of_only_claim(body: Body) -> str | None:
    """A template makes a claim for each replica, so its size says too little."""
    claims = embedded_claims(body)
    if len(claims) != 1 or "template" in str(*claims).lower():
        return None
    return next(iter(claims.values()))


def its_data(body: Body) -> str:
    if group_kind(body) == NAMESPACE:
        return "everything in it"
    size = size_of(body)
    return f"its {size} of data" if size else (data_kind(body) or DataKind()).stake


def its_contents(container: Key) -> str:
    """Say what a Namespace or a CRD takes along."""
    return "every object of its kind" if container.id.group_kind == CRD else "everything in it"


def with_sizes(result: ClusterResult, keys: Iterable[Key], most: int = 5) -> str:
    """List objects of the base, each with how much it holds. CRDs are many, so they come last."""

    def described(key: Key) -> str:
        is_container = key.id.group_kind in (NAMESPACE, CRD)
        detail = f"with {its_contents(key)}" if is_container else size_of(result.base.body(key))
        return f"{key} ({detail})" if detail else str(key)

    ordered = sorted(keys, key=lambda key: (key.id.group_kind == CRD, key))
    return listed(map(described, ordered), most)


def listed(items: Iterable[object], most: int = 5) -> str:
    """Join items as a sentence does: `a, b and 3 more`."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}{'' if clause.endswith('?') else '.'}"


# Telling of a deletion


def will_be(is_certain: bool) -> str:
    return "will be" if is_certain else "may be"


def new_owner(result: ClusterResult, key: Key, loss: Loss) -> Key | None:
    """Find the applier that takes the object over from the one that deletes it."""
    owners = result.head.owners.get(key, {})
    return next((owner for owner in owners if owner != loss.chain[-2]), None)


def how_it_is_lost(result: ClusterResult, changed: ObjectResult, loss: Loss) -> str:
    """Say in one sentence who deletes an object, and what the race is if there is one."""
    deed = _who_deletes(result, loss)
    is_certain = changed.risk is not None and changed.risk.certain
    heir = new_owner(result, changed.key, loss)
    if heir and loss.cause in (Cause.PRUNED, Cause.FINALIZED):
        if changed.after and changed.after.if_not_present:
            return f"{deed}. {heir} never takes it over, since it is marked `IfNotPresent`."
        return f"{deed}, {'' if is_certain else 'possibly '}before {heir} takes it over."
    if loss.stale and not is_certain:
        return f"{deed}, if {loss.chain[0]} sees the new files before it gets its new spec."
    return f"{deed}."


def _who_deletes(result: ClusterResult, loss: Loss) -> str:
    by = loss.chain[-2]
    match loss.cause:
        case Cause.FORCED:
            reason = loss.refusal.reason if loss.refusal else "it is invalid"
            return f"The API server refuses the update ({reason}), so {by} deletes it by force"
        case Cause.COLLECTED:
            return (
                "Its `ownerReferences` name a UID, and Kubernetes deletes it if no owner has that"
            )
        case Cause.SCALED_DOWN:
            return f"{by} scales down under `whenScaled: Delete`"
        case Cause.CONTAINED:
            despite = ", although it has a prune mark" if loss.copy.spared else ""
            return f"Deleting {by} deletes it{despite}"
        case Cause.FINALIZED:
            is_certain = by in result.risks and result.risks[by].certain
            return f"{by} {'is' if is_certain else 'can be'} deleted, and deletes what it applied"
    return f"{by} no longer has it, and prunes it"
