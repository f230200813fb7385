"""What the findings share: how one is made, how objects are named, and when a loss is meant."""

from collections.abc import Iterable

from render.kube.data import DataKind, data_kind
from render.kube.kinds import CLAIM, CRD, NAMESPACE, VOLUME
from render.kube.marks import PROJECT, durability_of, is_retired
from render.kube.objects import Body, dig, group_kind, labels
from render.predict.load.tree import NOBODY, Key
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Cause, Loss
from render.predict.verdict import Finding, FindingCode, Severity

ALREADY_SO = "already so"


def finding(
    result: ClusterResult,
    key: Key,
    code: FindingCode,
    severity: Severity,
    message: str,
    fix: str,
    *,
    chain: Iterable[Key] | None = None,
    intended: str | None = None,
    advice: str = "",
) -> Finding:
    """By default the chain leads from the Kustomization that applies the object."""
    if chain is None:
        owners = result.head.owners.get(key) or result.base.owners.get(key) or {}
        chain = dict.fromkeys([*[one for one in owners if one != NOBODY][:1], key])
    return Finding(
        result.cluster_of(key),
        key.id,
        code,
        Severity.NOTE if intended else severity,
        message,
        fix,
        tuple(link.id for link in chain),
        result.position(key),
        intended,
        advice,
    )


def not_analysed(
    result: ClusterResult, key: Key, message: str, fix: str, *, is_risky: bool = False
) -> Finding:
    """A note, or a warning where what was not read may cost data."""
    severity = Severity.WARNING if is_risky else Severity.NOTE
    return finding(result, key, FindingCode.NOT_ANALYSED, severity, message, fix)


def why_disposable(body: Body) -> str | None:
    if is_retired(body):
        return "retired"
    durability = durability_of(body)
    return durability.value if durability and not durability.is_kept else None


def is_kept(body: Body) -> bool:
    durability = durability_of(body)
    return durability is not None and durability.is_kept


def is_precious(result: ClusterResult, body: Body) -> bool:
    """A Namespace, a data owner, or a release that we annotated as kept."""
    return group_kind(body) == NAMESPACE or result.owns_data(body) or is_kept(body)


def project_of(body: Body) -> str | None:
    project = labels(body).get(PROJECT)
    return str(project) if project else None


def size_of(body: Body) -> str | None:
    if group_kind(body) == CLAIM:
        size = dig(body, "spec", "resources", "requests", "storage")
    elif group_kind(body) == VOLUME:
        size = dig(body, "spec", "capacity", "storage")
    else:
        size = dig(body, "spec", "storage", "size")
    return str(size) if size else None


def its_data(body: Body) -> str:
    size = size_of(body)
    return f"its {size} of data" if size else (data_kind(body) or DataKind()).stake


def its_contents(container: Key) -> str:
    """What a Namespace or a CRD takes along."""
    return "every object of its kind" if container.id.group_kind == CRD else "everything in it"


def listed(items: Iterable[object], most: int = 5) -> str:
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def new_owner(result: ClusterResult, key: Key, loss: Loss) -> Key | None:
    """The Kustomization that takes the object over from the one that deletes it."""
    owners = result.head.owners.get(key, {})
    return next((owner for owner in owners if owner != loss.chain[-2]), None)


def how_it_is_lost(result: ClusterResult, changed: ObjectResult, loss: Loss) -> str:
    """One or two sentences on who deletes an object, and on the race if there is one."""
    by, certain = loss.chain[-2], bool(changed.risk and changed.risk.certain)
    if loss.cause is Cause.FORCED:
        reason = loss.refusal.reason if loss.refusal else "it is invalid"
        text = f"The API server refuses the update ({reason}), and {by} forces it by deleting it"
    elif loss.cause is Cause.COLLECTED:
        text = (
            f"{by} applies its ownerReferences, and Kubernetes deletes an object whose owner's "
            "UID does not exist on the cluster"
        )
    elif loss.cause is Cause.CONTAINED:
        text = f"Deleting {by} deletes it"
        text += ", although it is marked" if loss.copy.spared else ""
    elif loss.cause is Cause.FINALIZED:
        goes = by in result.risks and result.risks[by].certain
        text = f"{by} {'is' if goes else 'can be'} deleted, and deletes what it applied"
    else:
        text = f"{by} no longer builds it, and prunes it"
    heir = new_owner(result, changed.key, loss)
    if heir and loss.cause in (Cause.PRUNED, Cause.FINALIZED):
        if changed.after and changed.after.if_not_present:
            return f"{text}: {heir} skips it (IfNotPresent), so never takes it over."
        return f"{text}, {'' if certain else 'possibly '}before {heir} takes it over."
    if loss.stale and not certain:
        return f"{text}, if {loss.chain[0]} sees the new files while it still has its old spec."
    return f"{text}."
