"""Deletions after which the data stays, or after which we cannot tell whether any is gone."""

from collections.abc import Iterator

from render.kube.data import data_kind, holds_data, retaining_switch
from render.kube.kinds import CLAIM, STORAGE_CLASS
from render.kube.objects import Body
from render.predict.findings.loss.remedies import way_to_keep
from render.predict.findings.wording import finding, how_it_is_lost, intent, its_data, will_be
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Risk
from render.predict.verdict import Action, Finding, FindingCode, Severity

_CHECK_THE_VOLUME = (
    "A volume keeps the reclaim policy that its class had when it was made. Check it with "
    "`kubectl get persistentvolumes`, or pass `--live`."
)


def data_retained(result: ClusterResult) -> Iterator[Finding]:
    for changed, body, risk in _deleted_without_loss(result):
        if not holds_data(body) or not (retaining_switch(body) or result.stakes.retainer(body)):
            continue
        is_still_wanted = changed.after is not None or changed.action is Action.RECREATED
        if changed.key.id.group_kind == CLAIM and is_still_wanted:
            yield _volume_released(result, changed, body, risk)
        elif changed.action is Action.DELETED:
            yield _left_behind(result, changed, body, risk)


def _deleted_without_loss(result: ClusterResult) -> Iterator[tuple[ObjectResult, Body, Risk]]:
    for key, changed in result.objects.items():
        if changed.risk and changed.before and key not in result.lost_data:
            yield changed, changed.before.body, changed.risk


def _why_retained(result: ClusterResult, body: Body) -> str:
    switch = retaining_switch(body)
    return f"of `{switch.text}`" if switch else f"{result.stakes.retainer(body)} says `Retain`"


def _volume_released(
    result: ClusterResult, changed: ObjectResult, body: Body, risk: Risk
) -> Finding:
    loss = risk.losses[0]
    return finding(
        result,
        changed.key,
        FindingCode.CLAIM_REPLACED,
        Severity.ERROR,
        f"{will_be(risk.certain)} deleted. Its volume keeps {its_data(body)}, because "
        f"{_why_retained(result, body)}, but a new PVC does not get that volume. "
        + how_it_is_lost(result, changed, loss),
        way_to_keep(result, changed, loss).fix,
        "A retained volume stays Released. It binds again once you remove its `claimRef.uid`.",
        chain=loss.chain,
        intended=intent(result, changed.key),
    )


def _left_behind(result: ClusterResult, changed: ObjectResult, body: Body, risk: Risk) -> Finding:
    retainer = result.stakes.retainer(body)
    is_by_class = retainer is not None and retainer.group_kind == STORAGE_CLASS
    return finding(
        result,
        changed.key,
        FindingCode.ORPHANED,
        Severity.WARNING,
        f"{will_be(risk.certain)} deleted, and leaves behind {its_data(body)}, because "
        f"{_why_retained(result, body)}.",
        "Delete what stays by hand, once it is not needed.",
        _CHECK_THE_VOLUME if is_by_class else "",
        chain=risk.losses[0].chain,
        intended=intent(result, changed.key),
    )


def data_in_doubt(result: ClusterResult) -> Iterator[Finding]:
    for changed, body, risk in _deleted_without_loss(result):
        row, loss = data_kind(body), risk.losses[0]
        if row and row.only_if(body) and not (row.is_sure(body) or retaining_switch(body)):
            yield finding(
                result,
                changed.key,
                FindingCode.DATA_LOSS,
                Severity.WARNING,
                f"{will_be(risk.certain)} deleted, with {row.stake}, if any. "
                + how_it_is_lost(result, changed, loss),
                "Check on the cluster what goes with it.",
                chain=loss.chain,
                intended=intent(result, changed.key),
            )
