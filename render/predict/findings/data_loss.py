"""`data-loss`: a data owner or a Namespace is, or may be, deleted."""

from collections.abc import Iterator

from render.kube.kinds import CLAIM, CRD, HELM_RELEASE, NAMESPACE, STATEFUL_SET
from render.kube.marks import PRUNE_DISABLED
from render.kube.objects import Body, annotations, dig, labels, list_at
from render.predict.findings.wording import (
    finding,
    how_it_is_lost,
    its_data,
    listed,
    new_owner,
    project_of,
    size_of,
    why_disposable,
)
from render.predict.model.normal import shown
from render.predict.model.outcome import Fate, Outcome
from render.predict.model.state import Cause, Loss
from render.predict.verdict import Action, Finding, FindingCode, Severity


def data_loss(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        if not (fate.risk and fate.before):
            continue
        loss = next((x for x in fate.risk.losses if destroys_data(outcome, x)), None)
        if loss:
            verb = "will be" if fate.risk.certain else "may be"
            what = "deleted and made anew" if fate.action is Action.RECREATED else "deleted"
            yield finding(
                outcome,
                fate.key,
                FindingCode.DATA_LOSS,
                Severity.ERROR,
                f"{verb} {what}, with {_stake(outcome, fate, fate.before.body)}. "
                + how_it_is_lost(outcome, fate, loss),
                safe_way(outcome, fate, loss),
                chain=loss.chain,
                intended=why_disposable(fate.before.body),
            )


def claims_scaled_away(outcome: Outcome) -> Iterator[Finding]:
    """Under ``whenScaled: Delete``, the StatefulSet controller deletes the last Pods' claims."""
    for fate in outcome.fates.values():
        if fate.key.id.group_kind != STATEFUL_SET or fate.action is not Action.CONFIGURED:
            continue
        old, new = outcome.plan.base.body(fate.key), outcome.settled.live[fate.key].copy.body
        was, wanted = (dig(body, "spec", "replicas") for body in (old, new))
        was = 1 if was is None else was
        policy = dig(new, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
        shrinks = isinstance(was, int) and isinstance(wanted, int) and wanted < was
        if shrinks and policy == "Delete" and claim_templates(old):
            yield finding(
                outcome,
                fate.key,
                FindingCode.DATA_LOSS,
                Severity.ERROR,
                f"scales from {shown(was)} to {shown(wanted)} under `whenScaled: Delete`, which "
                f"deletes the removed Pods' claims from {listed(claim_templates(old))}.",
                "Merge `persistentVolumeClaimRetentionPolicy.whenScaled: Retain` first.",
                intended=why_disposable(old),
            )


def destroys_data(outcome: Outcome, loss: Loss) -> bool:
    kind, body = loss.chain[-1].id.group_kind, loss.copy.body
    if kind == HELM_RELEASE:
        return False
    # A StatefulSet's claims outlive it, but not their Namespace.
    namespaces = (key for key in outcome.plan.containers(loss.chain[-1]) if key in outcome.risks)
    if kind == STATEFUL_SET and claim_templates(body) and any(namespaces):
        return True
    return kind == NAMESPACE or outcome.owns_data(body)


def claim_templates(body: Body) -> list[str]:
    """Each of a StatefulSet's claim templates, as its name and size."""
    return [
        f"{shown(dig(template, 'metadata', 'name'))} "
        f"({shown(dig(template, 'spec', 'resources', 'requests', 'storage') or 'no size')})"
        for template in list_at(body, "spec", "volumeClaimTemplates")
    ]


def _stake(outcome: Outcome, fate: Fate, body: Body) -> str:
    kind = fate.key.id.group_kind
    if kind == STATEFUL_SET and claim_templates(body):
        return f"its Pods' claims from {listed(claim_templates(body))}"
    if kind not in (NAMESPACE, CRD):
        return its_data(body)
    base = outcome.plan.base
    inside = [
        f"{key} ({size})" if (size := size_of(base.body(key))) else str(key)
        for key in sorted(outcome.plan.contents.get(fate.key, ()))
        if outcome.owns_data(base.body(key))
    ]
    everything = "everything in it" if kind == NAMESPACE else "every object of its kind"
    return f"{everything}, including {listed(inside)}" if inside else everything


def safe_way(outcome: Outcome, fate: Fate, loss: Loss) -> str:
    """How to make the same change without the deletion."""
    by, body = loss.chain[-2], loss.copy.body
    if any(link in outcome.plan.base.roots for link in loss.chain[1:]):
        return "Put Flux's own manifests back into the entry: without them Flux prunes itself."
    if loss.cause is Cause.FORCED:
        way = loss.refusal.fix if loss.refusal else "correct the manifest"
        return f"Merge the removal of force first: no mark protects against it. Then {way}."
    if loss.cause is Cause.CONTAINED:
        also = "" if loss.copy.spared or fate.after else " and on this object"
        return f"Keep {by}, or first merge `{PRUNE_DISABLED}` on it{also}, then this change."
    if project := project_of(body):
        return _for_project(project, fate)
    first = f"first merge `{PRUNE_DISABLED}` on it alone"
    if loss.copy.if_not_present:
        first += ", without IfNotPresent, under which no mark reaches the cluster"
    wrong = {**labels(body), **annotations(body)}.get(PRUNE_DISABLED.key)
    hint = (
        f"The value '{shown(wrong)}' of its prune mark protects nothing. "
        if wrong is not None
        else ""
    )
    if loss.cause is Cause.FINALIZED and fate.after:
        return f"{hint}First merge `deletionPolicy: Orphan` on {by} alone, then this change."
    if heir := new_owner(outcome, fate.key, loss):
        return f"{hint}While {by} still applies it, {first}. Then move it to {heir}, mark and all."
    if fate.after or (
        loss.stale and fate.risk and not fate.risk.certain and by in outcome.plan.head.versions
    ):
        return f"{hint}Merge the change to {loss.chain[0]} alone first, and its files after that."
    return f"{hint}To keep it, put it back in Git, or {first}, then remove it."


def _for_project(project: str, fate: Fate) -> str:
    if fate.after:
        return (
            f"Keep the Kustomization that applies it: set `flux.name` in Project {project} to "
            "the name that it has now."
        )
    where = f"claim {fate.key.id.name} of " if fate.key.id.group_kind == CLAIM else ""
    return (
        f"Put it back. To delete it, first merge `retire: <reason>` on {where}Project {project}, "
        "then remove it."
    )
