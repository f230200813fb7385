"""`protection-dropped` and `mark-never-lands`: changes that make the next removal fatal."""

from collections.abc import Iterator

from render.flux.controllers import is_release
from render.flux.markers import PRUNE_DISABLED
from render.kube.data import data_kind, retaining_switch
from render.kube.kinds import NAMESPACE, SECRET
from render.kube.marks import durability_of, is_retired
from render.predict.findings import advice
from render.predict.findings.helm.unopened import release_holds_data
from render.predict.findings.wording import (
    FIRST,
    Remedy,
    finding,
    intent,
    is_kept,
    is_precious,
    its_data,
    why_disposable,
)
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.model.state import Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity

_LAND_THE_MARK = Remedy(
    f"First add `{PRUNE_DISABLED}` without what makes Flux skip it, {FIRST}.",
    "Flux prunes by the marks on the cluster, and writes none to an object that it skips.",
)


def protection_dropped(result: ClusterResult) -> Iterator[Finding]:
    for key, changed in result.objects.items():
        before = changed.before
        if not (before and changed.after and is_precious(result, before.body)):
            continue
        if not all(copy.spared for copy in result.base.owners[key].values()):
            continue
        for owner, after in result.head.owners[key].items():
            if not result.once_applied(owner, key, before, after).spared:
                yield _mark_dropped(result, key, owner, before, after)
                break


def _mark_dropped(
    result: ClusterResult, key: Key, owner: Key, before: Copy, after: Copy
) -> Finding:
    stake = its_data(before.body) + (", marked or not" if key.id.group_kind == NAMESPACE else "")
    if is_release(owner.id) and owner not in result.base.owners[key]:
        return finding(
            result,
            key,
            FindingCode.PROTECTION_DROPPED,
            Severity.WARNING,
            f"is taken over by {owner}, and Helm ignores its prune mark. An uninstall would "
            f"delete it, with {stake}.",
            f"Have the chart put `{after.marks.prune}` on it.",
        )
    remedy = Remedy(
        f"Keep `{after.marks.prune}` in its manifest.",
        "Flux takes a mark off the cluster's object as soon as Git lacks it.",
    )
    if advice.is_rendered(after.body):
        remedy = advice.keep_the_mark(after.body)
    return finding(
        result,
        key,
        FindingCode.PROTECTION_DROPPED,
        Severity.ERROR,
        f"loses its prune mark, since {owner} applies it without one. "
        f"The next removal would delete it, with {stake}.",
        *remedy,
        chain=(owner, key),
        intended="retired" if is_retired(after.body) else intent(result, key),
    )


def stakes_raised(result: ClusterResult) -> Iterator[Finding]:
    """Warn of other edits after which a removal destroys more, or blocks less, than it did."""
    for key, changed in result.objects.items():
        before, after = changed.before, changed.after
        if not (before and after and changed.action is Action.CONFIGURED):
            continue
        if not why_disposable(before.body) and (message := _raised(result, key, before, after)):
            code, fix = FindingCode.PROTECTION_DROPPED, "If the data matters, undo that edit."
            yield finding(result, key, code, Severity.WARNING, message, fix)


def _raised(result: ClusterResult, key: Key, before: Copy, after: Copy) -> str | None:
    if is_release(key.id) and before.spared and not after.spared and not is_retired(after.body):
        if release_holds_data(result, key):
            return "loses its prune mark. The next removal would uninstall it, with its storage."
        return None
    if is_precious(result, before.body):
        return _newly_disposable(before, after)
    if is_retired(after.body) or is_kept(after.body) or not result.owns_data(after.body):
        return None
    if switch := retaining_switch(before.body):
        return f"loses `{switch.text}`, so its data no longer outlives it."
    if data_kind(before.body):
        return "gains a policy that deletes, so its data no longer outlives it."
    return None  # it had no data so far


def _newly_disposable(before: Copy, after: Copy) -> str | None:
    """Where it is kept or loses a mark, other findings tell of that."""
    reason = why_disposable(after.body)
    is_marked = before.spared if is_retired(after.body) else after.spared
    if reason and not (is_kept(before.body) or is_marked):
        return f"is now annotated as {reason}, so its removal will no longer block."
    return None


def guard_removed(result: ClusterResult) -> Iterator[Finding]:
    for key, changed in result.objects.items():
        if key.id.kind != "ValidatingAdmissionPolicy" or changed.action is not Action.DELETED:
            continue
        if PRUNE_DISABLED.key in str(result.base.body(key).get("spec")):
            yield finding(
                result,
                key,
                FindingCode.PROTECTION_DROPPED,
                Severity.WARNING,
                "is deleted, so the API server no longer guards what has a prune mark.",
                *advice.KEEP_THE_GUARD,
            )


def mark_never_lands(result: ClusterResult) -> Iterator[Finding]:
    for key, changed in result.objects.items():
        before, after = changed.before, changed.after
        if not (before and after and is_mark_lost_on_the_way(result, changed)):
            continue
        is_ours = advice.is_rendered(after.body) and durability_of(after.body)
        # Retiring it was skipped too, so the live object still has its first mark.
        is_revived = before.if_not_present and is_retired(before.body)
        yield finding(
            result,
            key,
            FindingCode.MARK_NEVER_LANDS,
            Severity.ERROR,
            f"gains a mark in Git that never reaches the cluster: {why_skipped(result, changed)}. "
            "It would look protected, and a later removal would delete it.",
            *(advice.LAND_THE_MARK if is_ours else _LAND_THE_MARK),
            intended="retired" if is_revived else None,
        )


def is_mark_lost_on_the_way(result: ClusterResult, changed: ObjectResult) -> bool:
    key, before, after = changed.key, changed.before, changed.after
    if not (before and after) or before.spared or not after.spared or changed.risk:
        return False
    # On a stateless object, Ignore is a way to pause it rather than to protect it.
    matters = is_precious(result, before.body) or is_release(key.id) or key.id.group_kind == SECRET
    if not (after.marked or matters):
        return False
    owners = result.head.owners[key].items()
    return not any(result.once_applied(owner, key, before, copy).spared for owner, copy in owners)


def why_skipped(result: ClusterResult, changed: ObjectResult) -> str:
    if changed.before and changed.before.excluded:
        return "Flux skips an object that has `ssa: Ignore` or `reconcile: disabled` on the cluster"
    if changed.after and changed.after.excluded:
        return "Flux skips an object that has `ssa: Ignore` or `reconcile: disabled` in Git"
    if changed.after and changed.after.if_not_present:
        return "Flux never updates an object that has `ssa: IfNotPresent`"
    if is_release(result.head.owner(changed.key).id):
        return (
            "Helm does not write it, as with a CRD under `crds: Skip` or a hook that does not run"
        )
    return "the `spec.ignore` of its Kustomization keeps the live values"
