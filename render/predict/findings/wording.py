"""What the findings share: how one is made, how objects are named, and when a loss is meant."""

from collections.abc import Iterable

from render.kube.kinds import CLAIM, NAMESPACE, VOLUME
from render.kube.marks import PROJECT, is_retired, standing_of
from render.kube.objects import Body, dig, group_kind, labels
from render.predict.model.normal import shown
from render.predict.model.outcome import Fate, Outcome
from render.predict.model.state import Cause, Key, Loss
from render.predict.verdict import Finding, FindingCode, Severity

ALREADY_SO = "already so"


def finding(
    outcome: Outcome,
    key: Key,
    code: FindingCode,
    severity: Severity,
    message: str,
    fix: str,
    *,
    chain: Iterable[Key] | None = None,
    intended: str | None = None,
) -> Finding:
    """By default the chain leads from the Kustomization that applies the object."""
    plan = outcome.plan
    if chain is None:
        holders = plan.head.holders.get(key) or plan.base.holders.get(key) or {}
        chain = dict.fromkeys([*list(holders)[:1], key])
    return Finding(
        outcome.cluster_of(key),
        key.id,
        code,
        Severity.NOTE if intended else severity,
        message,
        fix,
        tuple(link.id for link in chain),
        plan.positions.get(key),
        intended,
    )


def why_disposable(body: Body) -> str | None:
    if is_retired(body):
        return "retired"
    standing = standing_of(body)
    return standing.value if standing and not standing.is_kept else None


def is_kept(body: Body) -> bool:
    standing = standing_of(body)
    return standing is not None and standing.is_kept


def is_precious(outcome: Outcome, body: Body) -> bool:
    """A Namespace, a data owner, or a release that we annotated as kept."""
    return group_kind(body) == NAMESPACE or outcome.owns_data(body) or is_kept(body)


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
    return shown(size) if size else None


def its_data(body: Body) -> str:
    size = size_of(body)
    return f"its {size} of data" if size else "its data"


def listed(items: Iterable[object], most: int = 5) -> str:
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def new_owner(outcome: Outcome, key: Key, loss: Loss) -> Key | None:
    """The Kustomization that takes the object over from the one that deletes it."""
    holders = outcome.plan.head.holders.get(key, {})
    return next((holder for holder in holders if holder != loss.chain[-2]), None)


def how_it_is_lost(outcome: Outcome, fate: Fate, loss: Loss) -> str:
    """One or two sentences on who deletes an object, and on the race if there is one."""
    by, certain = loss.chain[-2], bool(fate.risk and fate.risk.certain)
    if loss.cause is Cause.FORCED:
        reason = loss.refusal.reason if loss.refusal else "it is invalid"
        text = f"The API server refuses the update ({reason}), and {by} forces it by deleting it"
    elif loss.cause is Cause.CONTAINED:
        text = f"Deleting {by} deletes it"
        text += ", although it is marked" if loss.copy.spared else ""
    elif loss.cause is Cause.FINALIZED:
        goes = by in outcome.risks and outcome.risks[by].certain
        text = f"{by} {'is' if goes else 'can be'} deleted, and deletes what it applied"
    else:
        text = f"{by} no longer builds it, and prunes it"
    heir = new_owner(outcome, fate.key, loss)
    if heir and loss.cause in (Cause.PRUNED, Cause.FINALIZED):
        if fate.after and fate.after.if_not_present:
            return f"{text}: {heir} skips it (IfNotPresent), so never takes it over."
        return f"{text}, {'' if certain else 'possibly '}before {heir} takes it over."
    if loss.stale and not certain:
        return f"{text}, if {loss.chain[0]} sees the new files while it still has its old spec."
    return f"{text}."
