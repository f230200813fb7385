"""Deletions after which the data stays, or after which we cannot tell whether any is gone."""

from collections.abc import Iterator

from render.kube.data import data_kind, holds_data, retaining_switch
from render.kube.kinds import CLAIM, STORAGE_CLASS
from render.predict.findings.wording import finding, how_it_is_lost, its_data, why_disposable
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_CHECK_THE_VOLUME = (
    "A volume keeps the policy that its class had when it was made: check it with "
    "`kubectl get persistentvolumes`, or `--live`. "
)


def data_retained(result: ClusterResult) -> Iterator[Finding]:
    for key, changed in result.objects.items():
        if not (changed.risk and changed.before):
            continue
        body, loss = changed.before.body, changed.risk.losses[0]
        switch, retainer = retaining_switch(body), result.retainer(body)
        if result.owns_data(body) or not holds_data(body):
            continue
        why = f"of `{switch.text}`" if switch else f"{retainer} says Retain"
        verb = "is" if changed.risk.certain else "may be"
        if changed.after and key.id.group_kind == CLAIM:
            yield finding(
                result,
                key,
                FindingCode.CLAIM_REPLACED,
                Severity.ERROR,
                f"{verb} deleted. Its volume keeps {its_data(body)}, because {why}, but stays "
                "Released: a new PVC is Pending, or gets an empty volume. "
                + how_it_is_lost(result, changed, loss),
                "Keep the PVC: first add the prune mark and remove force, in a pull request of "
                "its own. Or accept this, and then remove `claimRef.uid` from the volume, so that "
                "it binds again.",
                chain=loss.chain,
                intended=why_disposable(body),
            )
        elif changed.action is Action.DELETED:
            is_by_class = not switch and retainer and retainer.group_kind == STORAGE_CLASS
            yield finding(
                result,
                key,
                FindingCode.ORPHANED,
                Severity.WARNING,
                f"{verb} deleted, and leaves behind {its_data(body)}, because {why}.",
                (_CHECK_THE_VOLUME if is_by_class else "")
                + "Nothing deletes what stays. Delete it by hand once it is not needed.",
                chain=loss.chain,
                intended=why_disposable(body),
            )


def data_in_doubt(result: ClusterResult) -> Iterator[Finding]:
    for key, changed in result.objects.items():
        if not (changed.risk and changed.before):
            continue
        body, loss = changed.before.body, changed.risk.losses[0]
        row = data_kind(body)
        if row and row.only_if(body) and not (row.is_sure(body) or retaining_switch(body)):
            yield finding(
                result,
                key,
                FindingCode.DATA_LOSS,
                Severity.WARNING,
                f"{'will' if changed.risk.certain else 'may'} be deleted, with {row.stake}, if "
                f"any. {how_it_is_lost(result, changed, loss)}",
                "Check on the cluster what goes with it.",
                chain=loss.chain,
                intended=why_disposable(body),
            )
