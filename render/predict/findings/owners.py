"""`two-owners` and `move-race`: objects that more than one Kustomization has a hand in."""

from collections.abc import Iterator

from render.kube.kinds import HELM_RELEASE, KUSTOMIZATION
from render.predict.findings.data_loss import destroys_data
from render.predict.findings.wording import (
    ALREADY_SO,
    finding,
    how_it_is_lost,
    listed,
    new_owner,
    project_of,
)
from render.predict.model.outcome import Outcome
from render.predict.model.state import Cause, Copy, Key
from render.predict.verdict import Action, Finding, FindingCode, Severity


def two_owners(outcome: Outcome) -> Iterator[Finding]:
    plan = outcome.plan
    lingering: dict[Key, dict[Key, Copy]] = {}
    for fate in outcome.fates.values():
        spec = outcome.spec(fate.key) if fate.action is Action.ORPHANED else None
        if spec and spec.objects and not spec.suspend:
            for key, copy in spec.objects.items():
                lingering.setdefault(key, {})[fate.key] = copy
    for key, holders in plan.head.holders.items():
        if len(holders) == 1 and key not in lingering:
            continue
        owners = _writers(holders | lingering.get(key, {}))
        if len(owners) < 2:
            continue
        before = _writers(plan.base.holders.get(key, {}))
        differ = _differ(owners)
        is_old = len(before) >= len(owners) and (_differ(before) or not differ)
        effect = "They overwrite each other in turn" if differ else "The copies agree today"
        yield finding(
            outcome,
            key,
            FindingCode.TWO_OWNERS,
            Severity.ERROR if differ else Severity.WARNING,
            f"is applied by {listed(sorted(owners))}. {effect}, and whichever drops it may "
            "delete it.",
            "Keep it in one Kustomization. If it is live already, first merge a prune mark on "
            "every copy, then drop the others.",
            intended=ALREADY_SO if is_old else None,
        )


def _writers(holders: dict[Key, Copy]) -> dict[Key, Copy]:
    return {holder: copy for holder, copy in holders.items() if not copy.excluded}


def _differ(owners: dict[Key, Copy]) -> bool:
    return len(set(owners.values())) > 1


def move_race(outcome: Outcome) -> Iterator[Finding]:
    for fate in outcome.fates.values():
        if not (fate.risk and fate.after) or fate.key.id.group_kind == HELM_RELEASE:
            continue
        drops = [x for x in fate.risk.losses if x.cause in (Cause.PRUNED, Cause.FINALIZED)]
        if not drops or any(destroys_data(outcome, loss) for loss in fate.risk.losses):
            continue
        loss = drops[0]
        old, heir = loss.chain[-2], new_owner(outcome, fate.key, loss)
        if loss.cause is Cause.FINALIZED:
            fix = f"First merge `deletionPolicy: Orphan` on {old} alone, then this change."
        elif heir:
            fix = "First merge a prune mark on it alone, then move it, and drop the mark after."
        else:
            fix = f"Merge the change to {loss.chain[0]} first, and its files after that."
        if heir and project_of(fate.after.body) and old not in outcome.plan.head.versions:
            same = (
                f"name: {old.id.name}"
                if heir.id.name != old.id.name
                else f"namespace: {old.id.namespace}"
            )
            fix = f"Set `flux.{same}`, so that the same Kustomization carries on."
        along = ", and what it applied" if fate.key.id.group_kind == KUSTOMIZATION else ""
        yield finding(
            outcome,
            fate.key,
            FindingCode.MOVE_RACE,
            Severity.WARNING,
            f"{'vanishes' if fate.risk.certain else 'may vanish'} for a while{along}. "
            + how_it_is_lost(outcome, fate, loss),
            fix,
            chain=loss.chain,
        )
