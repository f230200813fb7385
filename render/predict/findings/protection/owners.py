"""`two-owners` and `move-race`: objects that more than one Kustomization has a hand in."""

from collections.abc import Iterator
from itertools import pairwise

from render.kube.kinds import CLAIM, HELM_RELEASE, KUSTOMIZATION
from render.kube.objects import annotations, is_same
from render.predict.findings.loss.deleted import destroys_data
from render.predict.findings.wording import (
    ALREADY_SO,
    finding,
    how_it_is_lost,
    is_precious,
    listed,
    new_owner,
    project_of,
)
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause, Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity


def two_owners(result: ClusterResult) -> Iterator[Finding]:
    lingering: dict[Key, dict[Key, Copy]] = {}
    for changed in result.objects.values():
        if changed.action is Action.ORPHANED:
            for key, copy in result.still_applies(changed.key).items():
                lingering.setdefault(key, {})[changed.key] = copy
    for key, copies in result.head.owners.items():
        if len(copies) == 1 and key not in lingering:
            continue
        owners = _writers(copies | lingering.get(key, {}))
        if len(owners) < 2:
            continue
        before = _writers(result.base.owners.get(key, {}))
        differ, is_data = _differ(owners), is_precious(result, result.head.body(key))
        is_harmful, was_harmful = (
            _differ(copies) and (is_data or _differ_in_effect(copies))
            for copies in (owners, before)
        )
        # One more owner of what holds no data adds nothing to a fault that is there.
        is_old = len(before) >= (len(owners) if is_data else 2) and (was_harmful or not is_harmful)
        effect = "They overwrite each other in turn" if differ else "The copies agree today"
        yield finding(
            result,
            key,
            FindingCode.TWO_OWNERS,
            Severity.ERROR if is_harmful else Severity.WARNING,
            f"is applied by {listed(sorted(owners))}. {effect}, and whichever drops it may "
            "delete it.",
            "Keep it in one Kustomization. If it is live already, first add the prune mark to "
            "every copy, in a pull request of its own. Then drop the others.",
            intended=ALREADY_SO if is_old else None,
        )


def _writers(owners: dict[Key, Copy]) -> dict[Key, Copy]:
    return {owner: copy for owner, copy in owners.items() if not copy.excluded}


def _differ(owners: dict[Key, Copy]) -> bool:
    return not all(is_same(one.body, other.body) for one, other in pairwise(owners.values()))


def _differ_in_effect(owners: dict[Key, Copy]) -> bool:
    """Whether the copies differ in more than labels, such as those of `commonMetadata`."""
    first, *others = (
        (copy.spared, annotations(copy.body), {**copy.body, "metadata": None})
        for copy in owners.values()
    )
    return any(other != first for other in others)


def move_race(result: ClusterResult) -> Iterator[Finding]:
    for changed in result.objects.values():
        if not (changed.risk and changed.after) or changed.key.id.group_kind == HELM_RELEASE:
            continue
        drops = [x for x in changed.risk.losses if x.cause in (Cause.PRUNED, Cause.FINALIZED)]
        is_data = changed.key.id.group_kind == CLAIM or any(
            destroys_data(result, loss) for loss in changed.risk.losses
        )
        if not drops or is_data:
            continue
        loss = drops[0]
        old, heir = loss.chain[-2], new_owner(result, changed.key, loss)
        if loss.cause is Cause.FINALIZED and old.id.group_kind == KUSTOMIZATION:
            fix = f"First set `deletionPolicy: Orphan` on {old}, in a pull request of its own."
        elif heir:
            mark = loss.copy.marks.prune
            fix = f"First add `{mark}` to it, in its own pull request. Move it, then drop the mark."
        else:
            fix = f"Merge the change to {loss.chain[0]} first, and its files after that."
        if heir and project_of(changed.after.body) and old not in result.head.appliers:
            same = (
                f"name: {old.id.name}"
                if heir.id.name != old.id.name
                else f"namespace: {old.id.namespace}"
            )
            fix = f"Set `flux.{same}`, so that the Kustomization stays the same."
        what = "is missing for a while" if changed.risk.certain else "may be missing for a while"
        if not changed.risk.returns:
            what = f"{'is' if changed.risk.certain else 'may be'} deleted and not created again"
        along = ", and what it applied" if changed.key.id.group_kind == KUSTOMIZATION else ""
        yield finding(
            result,
            changed.key,
            FindingCode.MOVE_RACE,
            Severity.WARNING,
            f"{what}{along}. " + how_it_is_lost(result, changed, loss),
            fix,
            chain=loss.chain,
        )
