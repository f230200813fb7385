"""`two-owners` and `move-race`: objects that more than one applier has a hand in."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from render.flux.controllers import is_release
from render.kube.kinds import CLAIM, KUSTOMIZATION
from render.kube.objects import annotations, is_same
from render.predict.findings.loss.in_use import volumes_held_by_claims
from render.predict.findings.loss.remedies import way_to_keep
from render.predict.findings.wording import (
    ALREADY_SO,
    FIRST,
    finding,
    how_it_is_lost,
    is_precious,
    listed,
)
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.model.state import Cause, Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity

Owners = Mapping[Key, Copy]

_MARK_EVERY_COPY = (
    "If a shared object is on the cluster already, first add the prune mark to every copy, "
    f"{FIRST}."
)


def two_owners(result: ClusterResult) -> Iterator[Finding]:
    lingering = _applied_by_orphans(result)
    for key, copies in result.head.owners.items():
        if len(copies) == 1 and key not in lingering:
            continue
        owners = _writers(copies | lingering.get(key, {}))
        if len(owners) > 1:
            yield _shared(result, key, owners)


def _applied_by_orphans(result: ClusterResult) -> dict[Key, dict[Key, Copy]]:
    """Find what appliers go on applying after they have left Git."""
    found: dict[Key, dict[Key, Copy]] = defaultdict(dict)
    for applier, changed in result.objects.items():
        if changed.action is Action.ORPHANED:
            for key, copy in result.still_applies(applier).items():
                found[key][applier] = copy
    return found


def _shared(result: ClusterResult, key: Key, owners: Owners) -> Finding:
    before = _writers(result.base.owners.get(key, {}))
    is_data = is_precious(result, result.head.body(key))
    is_harmful = _is_harmful(owners, is_data)
    # One more owner of what holds no data adds nothing to a fault that is there.
    has_no_new_owner = len(before) >= (len(owners) if is_data else 2)
    is_old = has_no_new_owner and (_is_harmful(before, is_data) or not is_harmful)
    effect = "They overwrite each other in turn" if _differ(owners) else "The copies agree today"
    is_marked = all(copy.spared for copy in owners.values())
    if not is_marked:
        effect += ", and whichever drops it may delete it"
    return finding(
        result,
        key,
        FindingCode.TWO_OWNERS,
        Severity.ERROR if is_harmful else Severity.WARNING,
        f"is applied by {listed(sorted(owners))}. {effect}.",
        "Keep it in only one of them.",
        "" if is_marked else _MARK_EVERY_COPY,
        intended=ALREADY_SO if is_old else None,
    )


def _writers(owners: Owners) -> Owners:
    return {owner: copy for owner, copy in owners.items() if not copy.excluded}


def _differ(owners: Owners) -> bool:
    return not all(is_same(one.body, other.body) for one, other in pairwise(owners.values()))


def _is_harmful(owners: Owners, is_data: bool) -> bool:
    """Labels alone, such as those of `commonMetadata`, matter only on data."""
    if is_data:
        return _differ(owners)
    effects = [
        (copy.spared, annotations(copy.body), {**copy.body, "metadata": None})
        for copy in owners.values()
    ]
    return _differ(owners) and any(one != other for one, other in pairwise(effects))


def move_race(result: ClusterResult) -> Iterator[Finding]:
    """Warn of an object without data that is deleted although it stays in Git."""
    bound = volumes_held_by_claims(result)
    for key, changed in result.objects.items():
        if not (changed.risk and changed.after) or key in bound:
            continue
        if is_release(key.id) or key.id.group_kind == CLAIM or _loses_data(result, key):
            continue
        drops = [x for x in changed.risk.losses if x.cause in (Cause.PRUNED, Cause.FINALIZED)]
        if not drops:
            continue
        verb = "is" if changed.risk.certain else "may be"
        what = "missing for a while" if changed.risk.returns else "deleted and not created again"
        along = ", and so is what it applied" if key.id.group_kind == KUSTOMIZATION else ""
        yield finding(
            result,
            key,
            FindingCode.MOVE_RACE,
            Severity.WARNING,
            f"{verb} {what}{along}. {how_it_is_lost(result, changed, drops[0])}",
            *way_to_keep(result, changed, drops[0]),
            chain=drops[0].chain,
        )


def _loses_data(result: ClusterResult, key: Key) -> bool:
    claims = result.stateful_sets.claims_of.get(key, ())
    return any(one in result.lost_data for one in (key, *claims))
