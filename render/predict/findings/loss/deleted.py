"""`data-loss`: a data owner or a Namespace is, or may be, deleted."""

from collections.abc import Iterator

from render.flux.markers import non_text_label
from render.kube.kinds import CLAIM, CRD, HELM_RELEASE, KUSTOMIZATION, NAMESPACE, STATEFUL_SET
from render.kube.objects import Body, annotations, dig, labels, list_at
from render.predict.findings.wording import (
    finding,
    how_it_is_lost,
    its_contents,
    its_data,
    listed,
    new_owner,
    project_of,
    size_of,
    why_disposable,
)
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Cause, Loss
from render.predict.verdict import Action, Finding, FindingCode, Severity


def data_loss(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        if not (changed.risk and changed.before):
            continue
        losses = (loss for loss in changed.risk.losses if not loss.release)
        loss = next((loss for loss in losses if destroys_data(result, loss)), None)
        if loss:
            verb = "will be" if changed.risk.certain else "may be"
            what = "deleted and created again" if changed.action is Action.RECREATED else "deleted"
            yield finding(
                result,
                changed.key,
                FindingCode.DATA_LOSS,
                Severity.ERROR,
                f"{verb} {what}, with {_stake(result, changed, changed.before.body)}. "
                + how_it_is_lost(result, changed, loss),
                safe_way(result, changed, loss),
                chain=loss.chain,
                intended=why_disposable(changed.before.body),
            )


def destroys_data(result: ClusterResult, loss: Loss) -> bool:
    kind, body = loss.chain[-1].id.group_kind, loss.copy.body
    if kind == HELM_RELEASE:
        return False
    # A StatefulSet's claims outlive it, but not their Namespace.
    namespaces = (key for key in result.containers(loss.chain[-1]) if key in result.risks)
    if kind == STATEFUL_SET and sized_templates(body) and any(namespaces):
        return True
    return kind == NAMESPACE or result.owns_data(body)


def sized_templates(body: Body) -> list[str]:
    """Each of a StatefulSet's claim templates, as its name and size."""
    return [
        f"{dig(template, 'metadata', 'name')} "
        f"({dig(template, 'spec', 'resources', 'requests', 'storage') or 'no size'})"
        for template in list_at(body, "spec", "volumeClaimTemplates")
    ]


def _stake(result: ClusterResult, changed: ObjectResult, body: Body) -> str:
    kind = changed.key.id.group_kind
    if kind == STATEFUL_SET and sized_templates(body):
        return f"its Pods' PVCs from {listed(sized_templates(body))}"
    if kind not in (NAMESPACE, CRD):
        return its_data(body)
    base = result.base
    inside = [
        f"{key} ({size})" if (size := size_of(base.body(key))) else str(key)
        for key in sorted(result.contents(changed.key))
        if result.owns_data(base.body(key))
    ]
    everything = its_contents(changed.key)
    return f"{everything}, including {listed(inside)}" if inside else everything


def safe_way(result: ClusterResult, changed: ObjectResult, loss: Loss) -> str:
    """How to make the same change without the deletion."""
    by, body, mark = loss.chain[-2], loss.copy.body, loss.copy.marks.prune
    if any(link in result.base.entries for link in loss.chain[1:]):
        return "Put Flux's own manifests back into the entry: without them Flux prunes itself."
    if loss.cause is Cause.FORCED:
        way = loss.refusal.fix if loss.refusal else "correct the manifest"
        return (
            f"No mark protects against force. Remove it in a pull request of its own, then {way}."
        )
    if loss.cause is Cause.COLLECTED:
        return "Remove `metadata.ownerReferences` from the manifest: no mark protects against it."
    if loss.cause is Cause.CONTAINED:
        own = result.risks[by].losses[0] if by in result.risks else None
        if own and own.cause in (Cause.FORCED, Cause.COLLECTED):
            return f"Keep {by} from being deleted, as its own finding says: no mark helps."
        outer = (result.base.copy(by) or loss.copy).marks.prune
        also = " and to this object" if outer == mark else f" and `{mark}` to this object"
        also = "" if loss.copy.spared or changed.after else also
        return f"Keep {by}, or first add `{outer}` to it{also}, in a pull request of its own."
    if project := project_of(body):
        return _for_project(project, changed)
    first = f"first add `{mark}` to it, in a pull request of its own"
    if loss.copy.if_not_present:
        first += ", without IfNotPresent, which keeps marks from reaching the cluster"
    wrong = {**labels(body), **annotations(body)}.get(mark.key)
    hint = f"The value '{wrong}' of its prune mark protects nothing. " if wrong is not None else ""
    if mark.key in labels(body) and (name := non_text_label(body)):
        hint = f"Flux has dropped all its labels, since the value of `{name}` is not in quotes. "
    if loss.cause is Cause.FINALIZED and changed.after and by.id.group_kind == KUSTOMIZATION:
        return f"{hint}First set `deletionPolicy: Orphan` on {by}, in a pull request of its own."
    if heir := new_owner(result, changed.key, loss):
        theirs = result.head.owners[changed.key][heir].marks.prune
        how = "with the mark" if theirs == mark else f"with that mark and `{theirs}`"
        return f"{hint}While {by} still applies it, {first}. Then move it to {heir}, {how}."
    if changed.after or (
        loss.stale and changed.risk and not changed.risk.certain and by in result.head.appliers
    ):
        return f"{hint}Merge the change to {loss.chain[0]} alone first, and its files after that."
    return f"{hint}To keep it, put it back in Git. Or {first}, and remove it after that."


def _for_project(project: str, changed: ObjectResult) -> str:
    if changed.after:
        return (
            f"Keep the Kustomization that applies it: set `flux.name` in Project {project} to "
            "the name that it has now."
        )
    where = f"claim {changed.key.id.name} of " if changed.key.id.group_kind == CLAIM else ""
    return (
        f"Put it back. To delete it, first merge a change that sets `retire: <reason>` on {where}"
        f"Project {project}, then remove it."
    )
