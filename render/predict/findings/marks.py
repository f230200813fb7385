"""`protection-dropped` and `mark-never-lands`: changes that make the next removal fatal."""

from collections.abc import Iterator

from render.kube.kinds import HELM_RELEASE, NAMESPACE, SECRET, STATEFUL_SET, VOLUME
from render.kube.marks import PRUNE_DISABLED, Standing, is_retired, standing_of
from render.predict.findings.wording import (
    finding,
    is_kept,
    is_precious,
    its_data,
    project_of,
    why_disposable,
)
from render.predict.model.controller import skips
from render.predict.model.helm import own_storage, values_of
from render.predict.model.outcome import Fate, Outcome
from render.predict.model.state import Copy, Key
from render.predict.verdict import Action, Finding, FindingCode, Severity


def protection_dropped(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        key, before = fate.key, fate.before
        if not (before and fate.after and is_precious(outcome, before.body)):
            continue
        old = outcome.plan.base.holders[key].values()
        if not all(copy.spared for copy in old):
            continue
        for holder, after in outcome.plan.head.holders[key].items():
            if _once_applied(outcome, holder, key, before, after).spared:
                continue
            is_namespace = key.id.group_kind == NAMESPACE
            stake = "everything in it, marked or not" if is_namespace else its_data(before.body)
            yield finding(
                outcome,
                key,
                FindingCode.PROTECTION_DROPPED,
                Severity.ERROR,
                f"loses its prune mark, since {holder} applies it without one. "
                f"The next removal would delete it, with {stake}.",
                _keep_the_mark(after),
                chain=(holder, key),
                intended="retired" if is_retired(after.body) else why_disposable(before.body),
            )
            break


def stakes_raised(outcome: Outcome) -> Iterator[Finding]:
    """Other edits after which a removal destroys more, or blocks less, than it did."""
    for fate in outcome.fates.values():
        is_edit = fate.before and fate.after and fate.action is Action.CONFIGURED
        if is_edit and (message := _raised_stakes(outcome, fate)):
            code, fix = FindingCode.PROTECTION_DROPPED, "If the data matters, undo that."
            yield finding(outcome, fate.key, code, Severity.WARNING, message, fix)


def guard_removed(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        is_policy = (
            fate.key.id.kind == "ValidatingAdmissionPolicy" and fate.action is Action.DELETED
        )
        if is_policy and fate.before and PRUNE_DISABLED.key in str(fate.before.body.get("spec")):
            yield finding(
                outcome,
                fate.key,
                FindingCode.PROTECTION_DROPPED,
                Severity.WARNING,
                "is deleted, so the API server no longer guards what carries the prune mark.",
                "Keep the policy; in a Platform, `guard: true`.",
            )


def _raised_stakes(outcome: Outcome, fate: Fate) -> str | None:
    before, after, kind = fate.before, fate.after, fate.key.id.group_kind
    if not (before and after) or why_disposable(before.body) or is_retired(after.body):
        return None
    if kind == HELM_RELEASE and before.spared and not after.spared:
        if any(own_storage(values_of(outcome.plan.base, fate.key, before.body))):
            return "loses its prune mark. The next removal would uninstall it, with its storage."
    elif not is_precious(outcome, before.body):
        if (
            kind in (VOLUME, STATEFUL_SET)
            and outcome.owns_data(after.body)
            and not is_kept(after.body)
        ):
            return "gains the policy `Delete`, so its data no longer outlives it."
    elif not is_kept(before.body) and not after.spared and (why := why_disposable(after.body)):
        return f"is now annotated as {why}, so its removal will no longer block."
    return None


def _keep_the_mark(after: Copy) -> str:
    project, standing = project_of(after.body), standing_of(after.body)
    if not project:
        return f"Keep `{PRUNE_DISABLED}` in the manifest: Flux strips a mark that Git omits."
    cause = (
        "Take `ephemeral` off the environment"
        if standing is Standing.EPHEMERAL
        else "Keep its `durability` and `createOnly` as they were"
    )
    return (
        f"{cause}. To let the data go, first merge `retire: <reason>` on Project {project} or "
        f"on the claim, then remove it."
    )


def mark_never_lands(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        if fate.before and fate.after and is_mark_lost_on_the_way(outcome, fate):
            # Retiring it was skipped too, so the live object still has its first mark.
            is_revived = fate.before.if_not_present and is_retired(fate.before.body)
            yield finding(
                outcome,
                fate.key,
                FindingCode.MARK_NEVER_LANDS,
                Severity.ERROR,
                f"gains a mark in Git that never reaches the cluster: {why_skipped(fate)}. "
                "It would look protected, and a later removal would delete it.",
                _land_the_mark(fate.after),
                intended="retired" if is_revived else None,
            )


def is_mark_lost_on_the_way(outcome: Outcome, fate: Fate) -> bool:
    key, before, after = fate.key, fate.before, fate.after
    if not (before and after) or before.spared or not after.spared or fate.risk:
        return False
    # On a stateless object, Ignore is a way to pause it rather than to protect it.
    matters = is_precious(outcome, before.body) or key.id.group_kind in (HELM_RELEASE, SECRET)
    return (after.marked or matters) and not any(
        _once_applied(outcome, holder, key, before, copy).spared
        for holder, copy in outcome.plan.head.holders[key].items()
    )


def why_skipped(fate: Fate) -> str:
    if fate.before and fate.before.excluded:
        return "Flux skips an object that is marked Ignore or `reconcile: disabled` on the cluster"
    if fate.after and fate.after.excluded:
        return "Flux skips an object that is marked Ignore or `reconcile: disabled` in Git"
    if fate.after and fate.after.if_not_present:
        return "Flux skips an IfNotPresent object that exists"
    return "its Kustomization's spec.ignore keeps the live values"


def _land_the_mark(after: Copy) -> str:
    if project_of(after.body) and standing_of(after.body):
        return (
            "First merge it without `createOnly` and with a kept `durability` (a claim's "
            "`recoverable`, with `backup: false` if need be), so that the mark is applied. "
            "Then add `createOnly`."
        )
    return (
        f"First merge `{PRUNE_DISABLED}` alone, with nothing that makes Flux skip the object or "
        "that field. Once it is applied, add the rest."
    )


def _once_applied(outcome: Outcome, holder: Key, key: Key, live: Copy, desired: Copy) -> Copy:
    """The live object once the head's spec has run, now or after whatever holds it up."""
    plan = outcome.plan
    spec = plan.specs[holder][plan.head.versions[holder].copy]
    return live if skips(live, desired) else plan.updated(spec, key, live, desired)
