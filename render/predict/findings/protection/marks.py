"""`protection-dropped` and `mark-never-lands`: changes that make the next removal fatal."""

from collections.abc import Iterator

from render.flux.markers import PRUNE_DISABLED
from render.kube.data import retaining_switch
from render.kube.kinds import HELM_RELEASE, NAMESPACE, SECRET
from render.kube.marks import Durability, durability_of, is_retired
from render.predict.findings.helm.unopened import release_holds_data
from render.predict.findings.wording import (
    finding,
    is_kept,
    is_precious,
    its_data,
    project_of,
    why_disposable,
)
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity


def protection_dropped(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        key, before = changed.key, changed.before
        if not (before and changed.after and is_precious(result, before.body)):
            continue
        old = result.base.owners[key].values()
        if not all(copy.spared for copy in old):
            continue
        for owner, after in result.head.owners[key].items():
            if result.once_applied(owner, key, before, after).spared:
                continue
            is_namespace = key.id.group_kind == NAMESPACE
            stake = "everything in it, marked or not" if is_namespace else its_data(before.body)
            if owner.id.group_kind == HELM_RELEASE and owner not in result.base.owners[key]:
                yield finding(
                    result,
                    key,
                    FindingCode.PROTECTION_DROPPED,
                    Severity.WARNING,
                    f"is adopted by {owner}, and Helm ignores its prune mark. An uninstall would "
                    f"delete it, with {stake}.",
                    f"Have the chart put `{after.marks.prune}` on it.",
                )
                break
            yield finding(
                result,
                key,
                FindingCode.PROTECTION_DROPPED,
                Severity.ERROR,
                f"loses its prune mark, since {owner} applies it without one. "
                f"The next removal would delete it, with {stake}.",
                _keep_the_mark(after),
                chain=(owner, key),
                intended="retired" if is_retired(after.body) else why_disposable(before.body),
            )
            break


def stakes_raised(result: ClusterResult) -> Iterator[Finding]:
    """Other edits after which a removal destroys more, or blocks less, than it did."""
    for changed in result.objects.values():
        is_edit = changed.before and changed.after and changed.action is Action.CONFIGURED
        if is_edit and (message := _raised_stakes(result, changed)):
            code, fix = FindingCode.PROTECTION_DROPPED, "If the data matters, undo that."
            yield finding(result, changed.key, code, Severity.WARNING, message, fix)


def guard_removed(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        is_policy = (
            changed.key.id.kind == "ValidatingAdmissionPolicy" and changed.action is Action.DELETED
        )
        if (
            is_policy
            and changed.before
            and PRUNE_DISABLED.key in str(changed.before.body.get("spec"))
        ):
            yield finding(
                result,
                changed.key,
                FindingCode.PROTECTION_DROPPED,
                Severity.WARNING,
                "is deleted, so the API server no longer guards what carries the prune mark.",
                "Keep the policy; in a Platform, `guard: true`.",
            )


def _raised_stakes(result: ClusterResult, changed: ObjectResult) -> str | None:
    before, after, kind = changed.before, changed.after, changed.key.id.group_kind
    if not (before and after) or why_disposable(before.body):
        return None
    if is_retired(after.body):
        # Where it loses a mark or is kept, other findings tell of that.
        is_silent = not (before.spared or is_kept(before.body)) and is_precious(result, before.body)
        return (
            "is now annotated as retired, so its removal will no longer block."
            if is_silent
            else None
        )
    if kind == HELM_RELEASE and before.spared and not after.spared:
        if release_holds_data(result, changed.key):
            return "loses its prune mark. The next removal would uninstall it, with its storage."
    elif not is_precious(result, before.body):
        if result.owns_data(after.body) and not is_kept(after.body):
            switch = retaining_switch(before.body)
            edit = f"loses `{switch.text}`" if switch else "gains a policy that deletes"
            return f"{edit}, so its data no longer outlives it."
    elif not is_kept(before.body) and not after.spared and (why := why_disposable(after.body)):
        return f"is now annotated as {why}, so its removal will no longer block."
    return None


def _keep_the_mark(after: Copy) -> str:
    project, durability = project_of(after.body), durability_of(after.body)
    if not project:
        return f"Keep `{after.marks.prune}` in the manifest: Flux strips a mark that Git omits."
    cause = (
        "Take `ephemeral` off the environment"
        if durability is Durability.EPHEMERAL
        else "Keep its `durability` and `createOnly` as they were"
    )
    return (
        f"{cause}. To let the data go, first merge a change that sets `retire: <reason>` on "
        f"Project {project} or on the claim, then remove it."
    )


def mark_never_lands(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        if changed.before and changed.after and is_mark_lost_on_the_way(result, changed):
            # Retiring it was skipped too, so the live object still has its first mark.
            is_revived = changed.before.if_not_present and is_retired(changed.before.body)
            yield finding(
                result,
                changed.key,
                FindingCode.MARK_NEVER_LANDS,
                Severity.ERROR,
                f"gains a mark in Git that never reaches the cluster: {why_skipped(changed)}. "
                "It would look protected, and a later removal would delete it.",
                _land_the_mark(changed.after),
                intended="retired" if is_revived else None,
            )


def is_mark_lost_on_the_way(result: ClusterResult, changed: ObjectResult) -> bool:
    key, before, after = changed.key, changed.before, changed.after
    if not (before and after) or before.spared or not after.spared or changed.risk:
        return False
    # On a stateless object, Ignore is a way to pause it rather than to protect it.
    matters = is_precious(result, before.body) or key.id.group_kind in (HELM_RELEASE, SECRET)
    return (after.marked or matters) and not any(
        result.once_applied(owner, key, before, copy).spared
        for owner, copy in result.head.owners[key].items()
    )


def why_skipped(changed: ObjectResult) -> str:
    if changed.before and changed.before.excluded:
        return "Flux skips an object that is marked Ignore or `reconcile: disabled` on the cluster"
    if changed.after and changed.after.excluded:
        return "Flux skips an object that is marked Ignore or `reconcile: disabled` in Git"
    if changed.after and changed.after.if_not_present:
        return "Flux skips an IfNotPresent object that exists"
    return "its Kustomization's spec.ignore keeps the live values"


def _land_the_mark(after: Copy) -> str:
    if project_of(after.body) and durability_of(after.body):
        return (
            "First merge it without `createOnly` and with a kept `durability` (a claim's "
            "`recoverable`, with `backup: false` if need be), so that the mark is applied. "
            "Then add `createOnly`."
        )
    return (
        f"First add `{PRUNE_DISABLED}` in a pull request of its own, with nothing that makes Flux "
        "skip the object or that field. Once it is applied, add the rest."
    )
