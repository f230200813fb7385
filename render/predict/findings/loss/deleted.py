"""`data-loss`: a data owner or a Namespace is, or may be, deleted."""

from collections import defaultdict
from collections.abc import Iterator

from render.kube.kinds import CRD, NAMESPACE
from render.predict.findings.loss.remedies import KEEP_SCALED_CLAIMS, useless_mark, way_to_keep
from render.predict.findings.wording import (
    finding,
    how_it_is_lost,
    intent,
    its_contents,
    its_data,
    shared_intent,
    will_be,
    with_sizes,
)
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause, Loss
from render.predict.verdict import Action, Finding, FindingCode, Severity


def data_loss(result: ClusterResult) -> Iterator[Finding]:
    """Report each deletion of data. What Helm deletes is left to `release-uninstalled`."""
    losses: dict[Key, Loss] = {}
    claims_by_set: dict[Key, dict[Key, Loss]] = defaultdict(dict)
    for key, risk in result.lost_data.items():
        loss = next((loss for loss in risk.losses if not loss.release), None)
        if loss is None:
            continue
        stateful_set = result.making_set(key)
        if stateful_set:
            claims_by_set[stateful_set][key] = loss
        if not stateful_set or (result.observed and result.observed.find(key)):
            losses[key] = loss
    for key, claims in claims_by_set.items():
        yield _claims_lost(result, key, claims)
    for key, loss in losses.items():
        if key not in claims_by_set:
            is_certain = result.lost_data[key].certain
            yield _deleted(result, loss, is_certain, _stake(result, key), intent(result, key))


def _deleted(
    result: ClusterResult, loss: Loss, is_certain: bool, stake: str, intended: str | None
) -> Finding:
    changed = result.objects[loss.chain[-1]]
    what = "deleted and created again" if changed.action is Action.RECREATED else "deleted"
    how = how_it_is_lost(result, changed, loss) + useless_mark(loss)
    return finding(
        result,
        changed.key,
        FindingCode.DATA_LOSS,
        Severity.ERROR,
        f"{will_be(is_certain)} {what}, with {stake}. {how}",
        *way_to_keep(result, changed, loss),
        chain=loss.chain,
        intended=intended,
    )


def _stake(result: ClusterResult, key: Key) -> str:
    if key.id.group_kind not in (NAMESPACE, CRD):
        return its_data(result.base.body(key))
    inside = [inner for inner in result.contents(key) if inner in result.lost_data]
    including = f", including {with_sizes(result, inside)}" if inside else ""
    return its_contents(key) + including


def _claims_lost(result: ClusterResult, stateful_set: Key, claims: dict[Key, Loss]) -> Finding:
    """Tell of a set's claims in one finding on the set, which is what Git has of them."""
    loss = next(iter(claims.values()))
    is_certain = all(result.lost_data[claim].certain for claim in claims)
    named, intended = with_sizes(result, claims), shared_intent(result, claims)
    if loss.cause is not Cause.SCALED_DOWN and stateful_set in result.risks:
        return _deleted(result, _of_set(result, stateful_set, loss), is_certain, named, intended)
    message = f"scales down under `whenScaled: Delete`, so {named} {will_be(is_certain)} deleted."
    return finding(
        result,
        stateful_set,
        FindingCode.DATA_LOSS,
        Severity.ERROR,
        message,
        *KEEP_SCALED_CLAIMS,
        intended=intended,
    )


def _of_set(result: ClusterResult, stateful_set: Key, of_claim: Loss) -> Loss:
    """Find the deletion of the set that its claim goes with: its own, or that of its Namespace."""
    own = result.risks[stateful_set].losses
    if of_claim.chain[-2] == stateful_set:
        return next((loss for loss in own if loss.chain == of_claim.chain[:-1]), own[0])
    return of_claim._replace(chain=(*of_claim.chain[:-1], stateful_set), copy=own[0].copy)
